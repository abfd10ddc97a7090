package gate

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/interlock/interlock/pdp/internal/state"
	"github.com/interlock/interlock/pdp/internal/telemetry"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// ErrStopping ends a wait that another replica can take over.
var ErrStopping = errors.New("the decision point is stopping")

// A Wait is a call that is held for an approval.
type Wait struct {
	Approval string
	Call     *pb.DecideRequest
	// Limit, if it is positive, shortens the policy's hold.
	Limit time.Duration
	// Serving, if set, ends the wait with ErrStopping, and leaves the approval as it is.
	Serving context.Context
}

// Await waits for the answer to an approval, and then decides its call again,
// under the revision that is in force by then. If ctx ends first, the approval is withdrawn.
func (g *Gate) Await(ctx context.Context, w Wait) (*pb.DecideResponse, error) {
	if g.State.Shared == nil {
		return nil, state.ErrNoApproval
	}
	began := time.Now()
	done := g.Metrics.Hold()
	d, err := g.await(ctx, w)
	outcome := waitOutcome(d, err)
	done(outcome)
	if g.Tracer != nil {
		telemetry.TraceHold(ctx, g.Tracer, w.Call, w.Approval, outcome, began)
	}
	return d, err
}

func waitOutcome(d *pb.DecideResponse, err error) string {
	switch {
	case errors.Is(err, ErrStopping):
		return "moved"
	case errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded):
		return "cancelled"
	case err != nil:
		return "failed"
	case d.Rule == RuleTimeout:
		return "timeout"
	case d.Effect == pb.EffectAllow:
		return "allowed"
	case d.Effect == pb.EffectDeny:
		return "denied"
	default:
		return "pending"
	}
}

func (g *Gate) await(ctx context.Context, w Wait) (*pb.DecideResponse, error) {
	id, call, serving := w.Approval, w.Call, cmp.Or(w.Serving, context.Background())
	held, cancel := context.WithTimeout(ctx, min(g.Policy.Approval.Hold, cmp.Or(max(w.Limit, 0), g.Policy.Approval.Hold)))
	defer cancel()
	defer context.AfterFunc(serving, cancel)()
	for {
		a, err := g.State.Shared.Await(held, id)
		if serving.Err() != nil {
			return nil, ErrStopping
		}
		if err != nil && held.Err() != nil && ctx.Err() == nil {
			a, err = g.State.Shared.Approval(ctx, id)
		}
		if ctx.Err() != nil {
			return nil, errors.Join(ctx.Err(), g.withdraw(context.WithoutCancel(ctx), id, call))
		}
		if a.GetState() == pb.ApprovalDenied {
			err = g.State.Shared.Dismiss(ctx, id)
		}
		if err != nil {
			return nil, err
		}
		inForce := g.InForce()
		switch a.State {
		case pb.ApprovalPending, pb.ApprovalDenied, pb.ApprovalTimeout:
			return inForce.record(ctx, call, inForce.unapproved(ctx, call, a), time.Now(), nil), nil
		}
		// An equal call may have used the approval, or withdrawn it. Then this one asks anew.
		d := inForce.serve(ctx, Live{wasHeld: true}, call)
		if err := g.withdrawUnused(ctx, id, d); err != nil || d.Effect != pb.EffectAsk || d.ApprovalId == "" {
			return d, err
		}
		id = d.ApprovalId
	}
}

func (g *Gate) withdraw(ctx context.Context, id string, call *pb.DecideRequest) error {
	d := g.denial(call, cancelled())
	d.ApprovalId = id
	g.record(ctx, call, d, time.Now(), nil)
	return g.State.Shared.Conclude(ctx, id, d)
}

// withdrawUnused keeps an approval from outliving a call that was refused after all, or that needs another or none.
func (g *Gate) withdrawUnused(ctx context.Context, id string, d *pb.DecideResponse) error {
	if d.Effect == pb.EffectDeny || d.ApprovalId != id && (d.Effect == pb.EffectAllow || d.ApprovalId != "") {
		return g.State.Shared.Conclude(context.WithoutCancel(ctx), id, d)
	}
	return nil
}

// unapproved returns the decision on a call whose wait has ended with no yes.
func (g *Gate) unapproved(ctx context.Context, request *pb.DecideRequest, a *pb.Approval) *pb.DecideResponse {
	c := g.begin(Live{wasHeld: true}, request)
	if a.State == pb.ApprovalDenied && g.keepsRecent { // it counts among the session's denials
		c.fault = refusal{answered(stillPending(a), a, false)}
		c.judge(ctx)
		c.commit(ctx)
	}
	c.ruling = stillPending(a)
	c.tool.gathered.Risk = a.Risk
	c.takeAnswer(a, false)
	return c.respond()
}
