package admin

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/interlock/interlock/internal/servername"
	"github.com/interlock/interlock/pdp/internal/lint"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/value"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// listedAndCalled adds the tools that were called, since a hook's are never listed, and
// the Rego rules that name each tool.
func (s *Service) listedAndCalled(ctx context.Context) ([]*pb.KnownTool, error) {
	s.Flush(ctx)
	tools, errTools := s.State.Tools(ctx)
	called, errCalled := s.Audit.Called(ctx, time.Now())
	sole, errPolicy := s.solePolicy(ctx)
	if err := cmp.Or(errTools, errCalled, errPolicy); err != nil {
		return nil, err
	}
	for _, t := range called {
		if i := slices.IndexFunc(tools, func(listed *pb.KnownTool) bool { return listed.Tool == t.Tool && listed.Server == t.Server }); i >= 0 {
			tools[i].Counts = t.Counts
			continue
		}
		t.Enabled = true
		tools = append(tools, t)
		if sole != nil {
			describe(t, &sole.Settings)
		}
	}
	if sole != nil {
		aimed := s.aimed.of(sole)
		for _, t := range tools {
			t.Demands = append(t.Demands, aimed[t.Tool]...)
		}
	}
	return tools, nil
}

// aimedRules keeps what [lint.AimedRules] has said of the last revision.
type aimedRules struct {
	mu       sync.Mutex
	revision string
	byTool   map[string][]string
}

func (a *aimedRules) of(p *policy.Policy) map[string][]string {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.revision != p.Revision {
		a.revision = p.Revision
		a.byTool, _ = lint.AimedRules(p) // it is in force, so it has compiled
	}
	return a.byTool
}

// solePolicy returns the one in force, or nil if several policies may have decided a call.
func (s *Service) solePolicy(ctx context.Context) (*policy.Policy, error) {
	if s.live != nil {
		return s.live.Point.Current().Policy, nil
	}
	all, err := s.policyStatuses.look(ctx, s)
	if len(all) != 1 {
		return nil, err
	}
	return s.policyStatuses.policy(all[0].Source), nil
}

// describe says what the settings do of a tool whose schema is not known.
func describe(known *pb.KnownTool, settings *policy.Settings) {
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
