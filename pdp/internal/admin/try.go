package admin

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/interlock/interlock/internal/calljson"
	"github.com/interlock/interlock/internal/servername"
	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/internal/audit"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/replay"
	"github.com/interlock/interlock/pdp/internal/source"
	"github.com/interlock/interlock/pdp/internal/state"
	"github.com/interlock/interlock/pdp/internal/suite"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// TryDraft is `interlock explain` for a call, in the surroundings that a real one would have.
func (s *Service) TryDraft(ctx context.Context, request *pb.TryDraftRequest) (*pb.TryDraftResponse, error) {
	return onDraft(ctx, s, request.GetDraft(), s.loads, func(files *source.Files) (*pb.TryDraftResponse, error) {
		call, err := calljson.Parse([]byte(request.GetCallJson()))
		if err != nil {
			return nil, invalid(fmt.Errorf("the call: %w", err))
		}
		assumed, errAssumed := s.surround(ctx, call, files)
		options, errOptions := s.options(ctx)
		if err := cmp.Or(errAssumed, errOptions); err != nil {
			return nil, Status(err)
		}
		x, err := replay.Explainer{Options: options, Offline: true}.Call(ctx, files, call)
		if err != nil {
			return nil, invalid(err)
		}
		return &pb.TryDraftResponse{Explanation: explanation(x), Assumed: wire.UTF8(assumed)}, nil
	})
}

// surround adds what an enforcement point would to a call, and says so.
func (s *Service) surround(ctx context.Context, call *pb.DecideRequest, files *source.Files) (string, error) {
	if call.Stage == "input" {
		return "", nil
	}
	recent, errRecent := s.recentCalls(ctx, files.Source())
	listed, errListed := s.listedTools(ctx, files.Source())
	if err := cmp.Or(errRecent, errListed, s.State.Refresh(ctx)); err != nil {
		return "", err
	}
	var said []string
	if server := serverOf(call.Tool, recent, listed); call.Server == "" && server != "" {
		call.Server = server
		said = append(said, "the server is "+server)
	}
	server, like := call.Server, likest(call, recent)
	call.Server = servername.Given(server)
	if like.Evidence != nil && like.Record.Server == server && like.Record.Tool == call.Tool {
		call.HostTool = call.HostTool || like.Evidence.HostTool
		call.InputSchemaJson = cmp.Or(call.InputSchemaJson, like.Evidence.Schema)
	}
	if call.InputSchemaJson == "" {
		schema, err := s.pinnedSchema(ctx, server, call.Tool)
		if err != nil {
			return "", err
		}
		call.InputSchemaJson = schema
	}
	if folder := locate(call, like, folderOf(server, listed), files); folder != "" {
		said = append(said, "paths start from "+folder)
	}
	if s.isHalted(call, server, listed) {
		said = append(said, "no operator has stopped it or switched it off, though one has")
	}
	if said == nil {
		return "", nil
	}
	return "Assumed: " + strings.Join(said, "; ") + ".", nil
}

// isHalted reports whether a stop or a switch denies a call now, whatever a draft says.
func (s *Service) isHalted(call *pb.DecideRequest, server string, listed []*pb.KnownTool) bool {
	subject, now := state.Subject{Caller: call.GetPrincipal().GetId(), Server: server, Tool: call.Tool}, s.State.Switches()
	if state.FindStop(now.Stops, subject, call.Session) != nil {
		return true
	}
	var aliases []string
	if i := slices.IndexFunc(listed, func(t *pb.KnownTool) bool { return t.Server == server && t.Tool == call.Tool }); i >= 0 {
		aliases = listed[i].Aliases
	}
	counting := now.Find(subject, aliases, time.Now())
	return counting != nil && !counting.Enabled && cmp.Or(call.Kind, pb.KindTool) == pb.KindTool
}

// serverOf returns the one that last had a call of a tool, or else one that lists it.
func serverOf(tool string, recent []audit.Entry, listed []*pb.KnownTool) string {
	if i := slices.IndexFunc(recent, func(e audit.Entry) bool { return e.Record.Tool == tool }); i >= 0 {
		return recent[i].Record.Server
	}
	if i := slices.IndexFunc(listed, func(t *pb.KnownTool) bool { return t.Tool == tool }); i >= 0 {
		return listed[i].Server
	}
	return ""
}

// folderOf returns the one that a server's calls start from, or "".
func folderOf(server string, listed []*pb.KnownTool) string {
	if i := slices.IndexFunc(listed, func(t *pb.KnownTool) bool { return t.Server == server && t.Cwd != "" }); i >= 0 {
		return listed[i].Cwd
	}
	return ""
}

// likest returns the last call of the same tool, or else of its server, or else the zero Entry.
func likest(call *pb.DecideRequest, recent []audit.Entry) (like audit.Entry) {
	for _, e := range recent {
		if e.Record.Server == call.Server && e.Record.Tool == call.Tool {
			return e
		}
		if e.Record.Server == call.Server && like.Record == nil {
			like = e
		}
	}
	return like
}

// locate gives a call a folder, since this process's own means nothing. It says which and why, unless the call has said.
func locate(call *pb.DecideRequest, like audit.Entry, serverFolder string, files *source.Files) string {
	switch {
	case filepath.IsAbs(call.Cwd) || strings.HasPrefix(call.Cwd, "~"):
		return ""
	case call.Cwd != "":
		call.Cwd = filepath.Join(files.Folder(), call.Cwd)
		return call.Cwd + ", as in a test"
	case like.Evidence != nil:
		call.Cwd = like.Evidence.Cwd
		call.Project = cmp.Or(call.Project, like.Evidence.Project)
		return call.Cwd + ", as in the last call of " + wire.Name(like.Record.CallKind, like.Record.Server, like.Record.Tool)
	case serverFolder != "":
		call.Cwd = serverFolder
		return call.Cwd + ", the server's root"
	}
	if p, err := policy.Check(files); err == nil {
		if call.Cwd = suite.Workplace(p, files, ""); call.Cwd != "" {
			return call.Cwd + ", the first allowed folder"
		}
	}
	call.Cwd = files.Folder()
	return call.Cwd + ", the policy's folder"
}

// recentCalls returns those of a policy that are among the log's last, newest first.
func (s *Service) recentCalls(ctx context.Context, name string) ([]audit.Entry, error) {
	s.Flush(ctx)
	entries, err := s.Audit.SearchEntries(ctx, &pb.SearchAuditRequest{Kind: audit.Decision, Stage: "tool", FirstOnly: true, PageSize: audit.MaxPage})
	return slices.DeleteFunc(entries, func(e audit.Entry) bool { return e.Evidence == nil || e.Evidence.Source != name }), err
}

// listedTools returns those that servers have listed under a policy, sorted.
func (s *Service) listedTools(ctx context.Context, name string) ([]*pb.KnownTool, error) {
	revisions, errRevisions := s.State.Revisions(ctx, name, "")
	tools, errTools := s.State.Tools(ctx)
	own := successorsOf(revisions)
	slices.SortFunc(tools, byName)
	return slices.DeleteFunc(tools, func(t *pb.KnownTool) bool { return own[t.Revision] == nil }), cmp.Or(errRevisions, errTools)
}

// ListSampleCalls leaves out the tools' schemas, which TryDraft adds.
func (s *Service) ListSampleCalls(ctx context.Context, request *pb.ListSampleCallsRequest) (*pb.ListSampleCallsResponse, error) {
	if _, err := s.require(ctx, Viewer); err != nil {
		return nil, err
	}
	if _, err := s.head(ctx, request.GetSource()); err != nil {
		return nil, err
	}
	calls, errCalls := s.recentCalls(ctx, request.GetSource())
	listed, errListed := s.listedTools(ctx, request.GetSource())
	if err := cmp.Or(errCalls, errListed); err != nil {
		return nil, Status(err)
	}
	if id := request.GetDecisionId(); id != "" {
		_, entry, err := s.Audit.Decision(ctx, id)
		if err != nil {
			return nil, Status(err)
		}
		if replay.CallOf(entry) == nil {
			return nil, status.Errorf(codes.NotFound, "the log does not hold the call of the decision %s", id)
		}
		calls = slices.Insert(calls, 0, entry)
	}
	response, seen := new(pb.ListSampleCallsResponse), map[string]bool{}
	add := func(call *pb.DecideRequest, decision string) {
		name := wire.Name(call.GetKind(), call.GetServer(), call.GetTool())
		if text, err := calljson.Format(call); err == nil && !seen[name] {
			seen[name] = true
			response.Samples = append(response.Samples, &pb.ListSampleCallsResponse_Sample{Name: name, CallJson: string(text), DecisionId: decision})
		}
	}
	for _, e := range calls {
		if call := replay.CallOf(e); call != nil {
			call.Server, call.InputSchemaJson = e.Record.Server, ""
			add(call, e.Record.Id)
		}
	}
	for _, t := range listed {
		add(&pb.DecideRequest{Server: t.Server, Tool: t.Tool, ArgsJson: "{}", Cwd: t.Cwd}, "")
	}
	return response, nil
}
