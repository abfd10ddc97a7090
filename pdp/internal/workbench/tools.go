package workbench

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/interlock/interlock/pdp/internal/admin"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/value"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// ListTools adds, on request, the tools that were called. A hook's are never listed.
func (s *Service) ListTools(ctx context.Context, request *pb.ListToolsRequest) (*pb.ListToolsResponse, error) {
	if !request.GetCalled() {
		return s.Service.ListTools(ctx, request)
	}
	if _, err := s.Require(ctx, admin.Viewer); err != nil {
		return nil, err
	}
	s.Settle(ctx)
	tools, errTools := s.State.Tools(ctx)
	called, errCalled := s.Audit.Called(ctx, time.Now())
	settings, errSettings := s.soleSettings(ctx)
	if err := cmp.Or(errTools, errCalled, errSettings); err != nil {
		return nil, admin.Status(err)
	}
	for _, t := range called {
		if i := slices.IndexFunc(tools, func(listed *pb.KnownTool) bool { return listed.Tool == t.Tool && listed.Server == t.Server }); i >= 0 {
			tools[i].Counts = t.Counts
			continue
		}
		if tools, t.Enabled = append(tools, t), true; settings != nil {
			describe(t, settings)
		}
	}
	return s.WithSwitches(ctx, tools)
}

// soleSettings returns those in force, or nil if several policies may have decided a call.
func (s *Service) soleSettings(ctx context.Context) (*policy.Settings, error) {
	if s.live != nil {
		return &s.live.Point.Current().Policy().Settings, nil
	}
	all, err := s.standings.look(ctx, s.Service)
	if len(all) != 1 {
		return nil, err
	}
	return s.standings.settings(all[0].Source), nil
}

// describe says what the settings do of a tool whose schema is not known.
func describe(known *pb.KnownTool, settings *policy.Settings) {
	t := settings.Tool(known.Server, known.Tool, value.Value{}, false, false)
	if known.Enabled = !t.Disabled; t.Disabled {
		t = settings.Tool(known.Server, known.Tool, value.Value{}, true, false)
	}
	if t.Admitted {
		t.Describe(known)
	}
}
