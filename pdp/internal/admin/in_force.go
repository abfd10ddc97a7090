package admin

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/interlock/interlock/internal/servername"
	"github.com/interlock/interlock/pdp/internal/disk"
	"github.com/interlock/interlock/pdp/internal/lint"
	"github.com/interlock/interlock/pdp/internal/point"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/source"
	"github.com/interlock/interlock/pdp/internal/state"
	"github.com/interlock/interlock/pdp/internal/value"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// The state has a tool as the policy was when its server last listed it. A page needs it as the policy is now.

// revisionsInForce keeps what is slow to find out about them again.
type revisionsInForce struct {
	mu    sync.Mutex
	known map[string]*revisionInForce // by ID
}

type revisionInForce struct {
	files  *source.Files
	policy *policy.Policy // nil if it does not load here
	// aimed holds the Rego rules that name each tool, and relisted the tools that were listed under other revisions.
	aimed    map[string][]string
	relisted map[state.Subject]*pb.KnownTool
}

// describeInForce brings tools up to date, and returns the policy of each for which that is known.
func (s *Service) describeInForce(ctx context.Context, tools []*pb.KnownTool) (map[*pb.KnownTool]*policy.Policy, error) {
	revisions, err := s.State.Revisions(ctx, "", "")
	if err != nil {
		return nil, err
	}
	successors := successorsOf(revisions)
	byRevision := map[*pb.Revision][]*pb.KnownTool{}
	for _, t := range tools {
		if r := successors[t.Revision]; r != nil {
			byRevision[r] = append(byRevision[r], t)
		}
	}
	s.inForce.mu.Lock()
	defer s.inForce.mu.Unlock()
	maps.DeleteFunc(s.inForce.known, func(id string, _ *revisionInForce) bool { return successors[id].GetId() != id })
	policies := map[*pb.KnownTool]*policy.Policy{}
	for r, own := range byRevision {
		loaded, err := s.loadInForce(ctx, r)
		if err != nil {
			return nil, err
		}
		if loaded.policy == nil {
			continue
		}
		stale := slices.DeleteFunc(slices.Clone(own), func(t *pb.KnownTool) bool {
			return t.Policy == "" || t.Revision == r.Id || loaded.relisted[keyOf(t)] != nil
		})
		if err := s.relist(ctx, loaded, stale); err != nil {
			return nil, err
		}
		for _, t := range own {
			loaded.describe(t)
			policies[t] = loaded.policy
		}
	}
	return policies, nil
}

func keyOf(t *pb.KnownTool) state.Subject { return state.Subject{Server: t.Server, Tool: t.Tool} }

// successorsOf returns, for the ID of each revision, the one in force at the source that last had it.
// A revision that is still in force at some source has none but itself.
func successorsOf(revisions []*pb.Revision) map[string]*pb.Revision {
	bySource, successors := map[string]*pb.Revision{}, map[string]*pb.Revision{}
	for _, r := range revisions {
		if r.InForce {
			bySource[r.Source] = r
		}
	}
	for _, r := range revisions {
		if successors[r.Id].GetId() != r.Id {
			successors[r.Id] = bySource[r.Source]
		}
	}
	return successors
}

func (s *Service) loadInForce(ctx context.Context, r *pb.Revision) (*revisionInForce, error) {
	if known := s.inForce.known[r.Id]; known != nil {
		return known, nil
	}
	files, err := s.keptFiles(ctx, r.Source, r.Id)
	if err != nil {
		return nil, err
	}
	loaded := &revisionInForce{files: files, relisted: map[state.Subject]*pb.KnownTool{}}
	if p, err := policy.Load(files, disk.New(), nil); err == nil { // it may need another process's environment
		loaded.policy = p
		loaded.aimed, _ = lint.AimedRules(p) // it is in force, so it has compiled
	}
	s.inForce.known[r.Id] = loaded
	return loaded, nil
}

func (r *revisionInForce) describe(t *pb.KnownTool) {
	if now := r.relisted[keyOf(t)]; t.Policy == "" {
		describeCalled(t, &r.policy.Settings)
	} else if now != nil {
		t.Policy, t.Risk, t.Mode, t.Demands, t.Aliases = now.Policy, now.Risk, now.Mode, now.Demands, now.Aliases
	}
	t.Demands = slices.Concat(t.Demands, r.aimed[t.Tool])
}

// relist describes tools as a list of their pinned definitions would.
func (s *Service) relist(ctx context.Context, r *revisionInForce, tools []*pb.KnownTool) (err error) {
	if len(tools) == 0 {
		return nil
	}
	options, err := s.options(ctx)
	if err != nil {
		return err
	}
	p, err := point.Open(r.files, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, p.Close()) }()
	catalog := p.Current().Catalog
	for _, known := range tools {
		schema, err := s.pinnedSchema(ctx, known.Server, known.Tool)
		if err != nil {
			return err
		}
		request := &pb.FilterToolsRequest{Server: servername.Given(known.Server)}
		t, err := catalog.Tool(request.Server, known.Tool, schema)
		if err != nil {
			return err
		}
		r.relisted[keyOf(known)] = catalog.Describe(request, t)
	}
	return nil
}

// pinnedSchema returns a tool's inputSchema, or "".
func (s *Service) pinnedSchema(ctx context.Context, server, tool string) (string, error) {
	key := state.PinKey{ServerID: state.ServerID{Server: servername.Given(server)}, Tool: tool}
	if key.Server != server {
		origins, err := s.State.Origins(ctx)
		at := slices.IndexFunc(origins, func(origin string) bool { return isNameOf(server, origin) })
		if at < 0 {
			return "", err
		}
		key.Origin = origins[at]
	}
	pin, err := s.State.Pin(ctx, key)
	definition, _ := value.ParseJSON(pin) // then it has no schema
	if schema := definition.Field("inputSchema"); schema.Defined() {
		return string(schema.AppendJSON(nil)), err
	}
	return "", err
}

// isNameOf reports whether a server's name is derived from an origin.
func isNameOf(server, origin string) bool {
	return origin != "" && strings.HasSuffix(server, servername.Suffix(origin))
}
