package admin

import (
	"cmp"
	"context"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/interlock/interlock/internal/servername"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/value"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// listCalled adds the tools that were called, since a hook's are never listed, and says how each stands.
func (s *Service) listCalled(ctx context.Context) (*pb.ListToolsResponse, error) {
	s.Flush(ctx)
	tools, errTools := s.State.Tools(ctx)
	called, since, errCalled := s.Audit.Called(ctx, time.Now())
	blocks, errBlocks := s.lastBlocks(ctx, &pb.SearchAuditRequest{Stage: "tool", CallKind: pb.KindTool, Since: timestamppb.New(since)})
	grants, errGrants := s.State.Grants(ctx)
	if err := cmp.Or(errTools, errCalled, errBlocks, errGrants); err != nil {
		return nil, err
	}
	for _, t := range called {
		if i := slices.IndexFunc(tools, func(listed *pb.KnownTool) bool { return listed.Tool == t.Tool && listed.Server == t.Server }); i >= 0 {
			tools[i].Counts = t.Counts
		} else {
			t.Enabled = true
			tools = append(tools, t)
		}
	}
	policies, err := s.describeInForce(ctx, tools)
	if err != nil {
		return nil, err
	}
	response, err := s.withSwitches(ctx, tools)
	if err != nil {
		return nil, err
	}
	now := operated{switches: s.State.Switches(), changes: s.State.Changes(), grants: grants, now: time.Now()}
	for _, t := range response.Tools {
		now.describe(t, policies[t])
		if i := slices.IndexFunc(blocks, func(r *pb.AuditRecord) bool { return r.Server == t.Server && r.Tool == t.Tool }); i >= 0 {
			t.LastBlock = blocks[i]
			t.LastBlock.Args = ""
		}
	}
	response.CountedSince = timestamppb.New(since)
	response.OtherGrants = slices.DeleteFunc(grants, func(g *pb.Grant) bool {
		return slices.ContainsFunc(response.Tools, func(t *pb.KnownTool) bool { return isFor(g, t) })
	})
	return response, nil
}

// describeCalled says what the settings do of a tool whose schema is not known.
func describeCalled(known *pb.KnownTool, settings *policy.Settings) {
	server := servername.Given(known.Server)
	t := settings.Tool(server, known.Tool, value.Value{}, false, false)
	known.Aliases = slices.DeleteFunc(append(settings.Aliases(server, t.Name), t.Name), func(name string) bool { return name == known.Tool })
	known.Enabled = !t.Disabled
	if t.Disabled {
		t = settings.Tool(server, known.Tool, value.Value{}, true, false)
	}
	if t.Admitted || t.Settings.Field("mode").Defined() { // any other may be a host's own tool, which is left to the host
		t.Describe(known)
	}
}
