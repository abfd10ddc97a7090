package admin

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/interlock/interlock/internal/wire"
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
	mark := &pb.Mark{DecisionId: r.Id, Time: r.Time, Rule: audit.BlockingRule(r), Operator: operator, Comment: request.GetComment()}
	done, err := turn(ctx, s.loads)
	if err != nil {
		return nil, err
	}
	defer done()
	if mark.TestCase, err = s.testCase(ctx, r, entry); ctx.Err() != nil {
		return nil, Status(ctx.Err())
	} else if err != nil {
		mark.WhyNoTest = wire.UTF8(err.Error())
	}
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
