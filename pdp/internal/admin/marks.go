package admin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/interlock/interlock/pdp/internal/audit"
	"github.com/interlock/interlock/pdp/internal/state"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// MarkDecision marks in the operator's name.
func (s *Service) MarkDecision(ctx context.Context, request *pb.MarkDecisionRequest) (*pb.MarkDecisionResponse, error) {
	operator, err := s.require(ctx, Approver)
	if err != nil {
		return nil, err
	}
	if len(request.GetComment()) > maxComment {
		return nil, errLongComment
	}
	if !request.GetWrong() {
		return new(pb.MarkDecisionResponse), Status(s.unmark(ctx, operator, request.GetId()))
	}
	s.Flush(ctx)
	r, entry, err := s.Audit.Decision(ctx, request.GetId())
	if err != nil {
		return nil, Status(err)
	}
	if !audit.IsBlock(r) {
		return nil, status.Errorf(codes.FailedPrecondition, "only a block can be marked as wrong, and this decision is %s", r.Effect)
	}
	mark := &pb.Mark{DecisionId: r.Id, Time: r.Time, Rule: audit.BlockingRule(r), Operator: operator, Comment: request.GetComment(), TestCase: testCase(r.Id, entry)}
	reason := strings.TrimSuffix("the decision "+r.Id+": "+mark.Comment, ": ")
	err = s.Act(ctx, operator, func(a state.Action) (*pb.AuditRecord, error) {
		return &pb.AuditRecord{Action: "mark", Server: r.Server, Tool: r.Tool, CallKind: r.CallKind, Reason: reason}, a.SetMark(mark)
	})
	if errors.Is(err, state.ErrMarksFull) {
		return nil, status.Error(codes.ResourceExhausted, err.Error())
	}
	return &pb.MarkDecisionResponse{Mark: mark}, Status(err)
}

// unmark needs no record, since a mark may outlast it.
func (s *Service) unmark(ctx context.Context, operator, decision string) error {
	mark, err := s.State.Mark(ctx, decision)
	if mark == nil {
		return cmp.Or(err, status.Errorf(codes.NotFound, "the decision %.40q has no mark", decision))
	}
	return s.Act(ctx, operator, func(a state.Action) (*pb.AuditRecord, error) {
		return &pb.AuditRecord{Action: "unmark", Reason: "the decision " + decision}, a.RemoveMark(decision)
	})
}

// ListMarks sends them all.
func (s *Service) ListMarks(_ *pb.ListMarksRequest, stream grpc.ServerStreamingServer[pb.ListMarksResponse]) error {
	if _, err := s.require(stream.Context(), Viewer); err != nil {
		return err
	}
	marks, err := s.State.Marks(stream.Context())
	for i := 0; i < len(marks) && err == nil; i++ {
		err = stream.Send(&pb.ListMarksResponse{Mark: marks[i]})
	}
	return Status(err)
}

const maxTestCase = 32 << 10

// testCase returns a line for `interlock test` that passes once the call is no longer denied. If
// it was a person or the clock that refused an ask, it passes once the call is allowed outright.
func testCase(id string, e audit.Entry) string {
	r, v := e.Record, e.Evidence
	if v == nil || v.Redacted || r.Stage != "tool" || r.Action != "" {
		return ""
	}
	call := map[string]any{"args": json.RawMessage(cmp.Or(r.Args, "{}"))}
	for key, text := range map[string]string{"tool": r.Tool, "server": e.GivenServer(), "cwd": v.Cwd, "project": v.Project, "input_schema_json": v.Schema} {
		if text != "" {
			call[key] = text
		}
	}
	if r.CallKind != pb.KindTool {
		call["kind"] = r.CallKind
	}
	if v.HostTool {
		call["host_tool"] = true
	}
	if r.Caller != "" || len(v.Roles)+len(v.Scopes) > 0 {
		call["principal"] = &pb.Principal{Id: r.Caller, Roles: v.Roles, Scopes: v.Scopes}
	}
	want := []string{pb.EffectAllow, pb.EffectAsk}
	if r.Effect == pb.EffectAsk {
		want = want[:1]
	}
	line, _ := json.Marshal(struct { // arguments that are not JSON give no line
		Name string         `json:"name"`
		Call map[string]any `json:"call"`
		At   string         `json:"at"`
		Want []string       `json:"want"`
	}{"false block " + id, call, r.Time.AsTime().Format(time.RFC3339), want})
	if len(line) > maxTestCase {
		return ""
	}
	return string(line)
}
