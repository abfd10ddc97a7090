package admin

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/interlock/interlock/internal/switches"
	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/internal/disk"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/source"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

const (
	maxPendingIDs = 100
	maxPolicies   = 20
	// lookTime is how long a look at other processes' policies stays good.
	lookTime = time.Second
)

// GetStatus is asked every second by each open console.
func (s *Service) GetStatus(ctx context.Context, _ *pb.GetStatusRequest) (*pb.GetStatusResponse, error) {
	operator, err := s.operator(ctx)
	if err != nil {
		return nil, err
	}
	pending, errPending := s.State.ApprovalIDs(ctx, false)
	policies, errPolicies := s.policies(ctx)
	if err := cmp.Or(errPending, errPolicies, s.State.Refresh(ctx)); err != nil {
		return nil, Status(err)
	}
	return &pb.GetStatusResponse{
		Operator: operator.Name, Role: operator.Role.String(), Groups: operator.Groups, Time: timestamppb.Now(), Policies: policies,
		PendingApprovals: int32(len(pending)), PendingApprovalIds: pending[:min(len(pending), maxPendingIDs)],
		ChangedTools: int32(len(s.State.Changes().Tools)), Stops: described(s.State.Switches().Stops),
	}, nil
}

func described(stops []*pb.Stop) (copies []*pb.Stop) {
	for _, stop := range stops {
		stop = proto.CloneOf(stop)
		stop.Description = switches.DescribeStop(stop)
		copies = append(copies, stop)
	}
	return copies
}

func (s *Service) policies(ctx context.Context) ([]*pb.PolicyStatus, error) {
	if s.live == nil {
		return s.policyStatuses.look(ctx, s)
	}
	g, fault := s.live.Point.Current(), s.live.Reloader.Fault()
	if fault == nil && s.live.Outage != nil {
		fault = s.live.Outage()
	}
	own := &pb.PolicyStatus{Source: wire.UTF8(g.Files.Source()), Revision: g.ID(), Shadow: g.Policy.Shadow, ShadowRules: g.Policy.ShadowRules}
	own.AuditOff = !g.Policy.Audit.Enabled
	if fault != nil {
		own.Fault = wire.UTF8(fault.Error())
	}
	kept, err := s.State.Revisions(ctx, g.Files.Source(), g.ID())
	own.RolledBack = len(kept) == 1 && kept[0].InForce && !kept[0].Newest
	return []*pb.PolicyStatus{own}, err
}

// policyStatuses finds how the policies of other processes stand, from the state and the disk.
type policyStatuses struct {
	mu     sync.Mutex
	looked time.Time
	last   []*pb.PolicyStatus
	known  map[string]*loadedPolicy // by source
}

// A loadedPolicy keeps what is slow to find out again.
type loadedPolicy struct {
	revision string
	policy   *policy.Policy // nil if it does not load here
}

func (all *policyStatuses) look(ctx context.Context, s *Service) (found []*pb.PolicyStatus, err error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if time.Since(all.looked) < lookTime {
		return all.last, nil
	}
	revisions, err := s.State.Revisions(ctx, "", "")
	if err != nil {
		return nil, err
	}
	known := map[string]*loadedPolicy{}
	for _, r := range slices.Backward(revisions) {
		if !r.Newest || len(found) == maxPolicies {
			continue
		}
		status := &pb.PolicyStatus{Source: r.Source}
		if fault := s.catchUp(ctx, r.Source); fault != nil {
			status.Fault = wire.UTF8(fault.Error())
		}
		now, err := s.State.SourceState(ctx, r.Source)
		if err != nil {
			return nil, err
		}
		if now == nil {
			continue
		}
		status.Revision, status.RolledBack = now.InForce(), now.InForce() != now.Revision
		one := all.known[r.Source]
		if one == nil || one.revision != status.Revision {
			files, err := s.keptFiles(ctx, r.Source, status.Revision)
			if err != nil {
				return nil, err
			}
			one = &loadedPolicy{revision: status.Revision}
			if p, err := policy.Load(files, disk.New(), nil); err == nil { // it may need another process's environment
				one.policy = p
			}
		}
		known[r.Source] = one
		found = append(found, status)
		if one.policy != nil {
			status.Shadow, status.ShadowRules = one.policy.Shadow, one.policy.ShadowRules
			status.AuditOff = !one.policy.Audit.Enabled
		}
	}
	all.looked, all.last, all.known = time.Now(), found, known
	return found, nil
}

// policy returns that of a source at the last look, or nil.
func (all *policyStatuses) policy(source string) *policy.Policy {
	all.mu.Lock()
	defer all.mu.Unlock()
	if one := all.known[source]; one != nil {
		return one.policy
	}
	return nil
}

// stale makes the next look a new one.
func (all *policyStatuses) stale() {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.looked = time.Time{}
}

func (s *Service) keptFiles(ctx context.Context, name, revision string) (*source.Files, error) {
	_, kept, err := s.State.Revision(ctx, name, revision)
	if err != nil {
		return nil, err
	}
	return source.Decode(kept)
}
