// Package admin is the API by which people operate Interlock.
package admin

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/interlock/interlock/internal/wire"
	pb "github.com/interlock/interlock/proto/interlock/v1"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/interlock/interlock/pdp/internal/actions"
	"github.com/interlock/interlock/pdp/internal/audit"
	"github.com/interlock/interlock/pdp/internal/point"
	"github.com/interlock/interlock/pdp/internal/reload"
	"github.com/interlock/interlock/pdp/internal/state"
)

// A Service answers all of the admin API. It is safe for concurrent use.
type Service struct {
	pb.UnimplementedAdminServiceServer
	*actions.Recorder
	// operator says who is calling, or refuses the call.
	operator func(context.Context) (Operator, error)

	location       string
	live           *Live
	policyStatuses *policyStatuses
	refusals       *refusals
	inForce        *revisionsInForce
	// Each holds a slot for a call that is running.
	loads, replays chan struct{}
}

// Live is the policy that this process enforces.
type Live struct {
	Point    *point.Point
	Reloader *reload.Reloader
	// Outage says why its bundle server fails. It may be nil.
	Outage func() error
}

// New takes the state's folder or URL, which drafts must guard. With live, the only policy to work on
// is that one. With nil, it is any that the state knows. The Service answers only through [Service.For].
func New(recorder *actions.Recorder, location string, live *Live) *Service {
	const maxLoads = 2 // decisions need the other processors
	return &Service{
		Recorder: recorder, location: location, live: live, policyStatuses: new(policyStatuses), refusals: &refusals{last: map[string]refusal{}},
		inForce: &revisionsInForce{known: map[string]*revisionInForce{}},
		loads:   make(chan struct{}, maxLoads), replays: make(chan struct{}, 1),
	}
}

// For returns the API for the callers that a function names.
func (s *Service) For(operator func(context.Context) (Operator, error)) *Service {
	other := *s
	other.operator = operator
	return &other
}

const turnTime = 10 * time.Second

// turn waits for one of the slots, and returns what frees it.
func turn(ctx context.Context, slots chan struct{}) (done func(), err error) {
	select {
	case slots <- struct{}{}:
		return func() { <-slots }, nil
	case <-ctx.Done():
		return nil, Status(ctx.Err())
	case <-time.After(turnTime):
		return nil, status.Errorf(codes.ResourceExhausted, "at most %d of these run at once, and none ended within %v: try again", cap(slots), turnTime)
	}
}

// options make a policy that is only tried guard what those in force do.
func (s *Service) options(ctx context.Context) (point.Options, error) {
	private, err := s.State.PrivateFiles(ctx)
	return point.Options{
		Log: slog.New(slog.DiscardHandler), Private: append(private, state.Private(s.location)...), DataState: func() *state.Store { return s.State },
	}, Status(err)
}

func invalid(err error) error { return status.Error(codes.InvalidArgument, wire.UTF8(err.Error())) }

// Status gives an error of the state its gRPC code.
func Status(err error) error {
	if _, ok := status.FromError(err); ok {
		return err
	}
	for cause, code := range map[error]codes.Code{
		state.ErrNoApproval: codes.NotFound, state.ErrNoChange: codes.NotFound, state.ErrNoRevision: codes.NotFound,
		audit.ErrNoDecision: codes.NotFound, state.ErrNoStop: codes.NotFound, state.ErrNoMatch: codes.NotFound, state.ErrNoData: codes.NotFound,
		state.ErrNoGrant: codes.NotFound, state.ErrNoSwitch: codes.NotFound,
		state.ErrBadData:    codes.InvalidArgument,
		state.ErrNotPending: codes.FailedPrecondition, state.ErrNotAllowed: codes.PermissionDenied,
		context.Canceled: codes.Canceled,
	} {
		if errors.Is(err, cause) {
			return status.Error(code, wire.UTF8(err.Error()))
		}
	}
	return status.Error(codes.Unavailable, err.Error())
}
