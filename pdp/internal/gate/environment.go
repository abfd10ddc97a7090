package gate

import (
	"context"
	"time"

	"github.com/interlock/interlock/pdp/internal/catalog"
	"github.com/interlock/interlock/pdp/internal/disk"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/state"
	"github.com/interlock/interlock/pdp/internal/value"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// An Environment is all that a decision reads or changes beside its request and the policy.
// [Live] is the real one, [DryRun] leaves no record, and package replay has one for recorded calls.
type Environment interface {
	Now() time.Time
	// Disk returns the files that the call sees, and its home folder.
	Disk(*Call) (view disk.View, home string)
	// ToolStatus says what operators have made of a tool.
	ToolStatus(context.Context, *Call, *catalog.Tool) (catalog.Status, error)
	// Labels returns those of the call's session.
	Labels(context.Context, *Call) ([]string, error)
	Evaluate(c *Call, rules *engine.Evaluator, input value.Value, out *engine.Verdict)
	// UsesJudge says whether a text may be shown to the policy's judge.
	UsesJudge() bool
	// TakesApprovals says whether Commit can do anything with an ask.
	TakesApprovals(*Call) bool
	// Commit spends all of a claim, or nothing. A zero Outcome says that it has left the state alone.
	Commit(context.Context, *Call, state.Claim) (state.Outcome, error)
	// Record returns the decision to hand out.
	Record(context.Context, *Call, *pb.DecideResponse) *pb.DecideResponse
}

// Live is the Environment of a call that is being made.
type Live struct {
	wasHeld bool // the call has waited for a person
}

// Now implements [Environment].
func (Live) Now() time.Time { return time.Now() }

// Disk implements [Environment].
func (Live) Disk(c *Call) (disk.View, string) {
	view := disk.View{Disk: c.gate.Disk}
	if c.gate.keepsEvidence() {
		view.Notes = &c.diskNotes
	}
	return view, c.gate.Disk.Home
}

// ToolStatus implements [Environment].
func (Live) ToolStatus(ctx context.Context, c *Call, t *catalog.Tool) (catalog.Status, error) {
	return c.gate.Catalog.Status(ctx, t, c.Request, c.now)
}

// Labels implements [Environment].
func (Live) Labels(ctx context.Context, c *Call) ([]string, error) {
	labels, err := c.gate.State.Labels(ctx, c.gate.sessionKey(c.Request))
	if labels == nil && err == nil {
		labels = []string{} // the record tells none from unread
	}
	return labels, err
}

// Evaluate implements [Environment].
func (Live) Evaluate(c *Call, rules *engine.Evaluator, input value.Value, out *engine.Verdict) {
	rules.Evaluate(input, out)
	if out.OnOPA {
		c.gate.Metrics.Fallback()
	}
}

// UsesJudge implements [Environment].
func (Live) UsesJudge() bool { return true }

// TakesApprovals implements [Environment].
func (Live) TakesApprovals(c *Call) bool { return c.gate.State.Shared != nil }

// Commit implements [Environment].
func (Live) Commit(ctx context.Context, c *Call, claim state.Claim) (state.Outcome, error) {
	return c.gate.State.Commit(ctx, claim)
}

// Record implements [Environment].
func (l Live) Record(ctx context.Context, c *Call, d *pb.DecideResponse) *pb.DecideResponse {
	return c.gate.record(ctx, c.Request, d, c.now, c.evidence(l.wasHeld))
}

// An Observer is shown the input that the rules are about to get. It must not keep it.
type Observer func(*engine.Evaluator, value.Value)

// A DryRun is the Environment of a call that is only tried, on a Gate whose state is in memory.
type DryRun struct {
	Live
	At time.Time
	// Observe may be nil.
	Observe Observer
	// Offline asks no judge, whose answers vary.
	Offline bool
}

// Now implements [Environment].
func (r *DryRun) Now() time.Time { return r.At }

// Evaluate implements [Environment].
func (r *DryRun) Evaluate(_ *Call, rules *engine.Evaluator, input value.Value, out *engine.Verdict) {
	if r.Observe != nil {
		r.Observe(rules, input)
	}
	rules.Evaluate(input, out)
}

// UsesJudge implements [Environment].
func (r *DryRun) UsesJudge() bool { return !r.Offline }

// Record implements [Environment].
func (*DryRun) Record(_ context.Context, _ *Call, d *pb.DecideResponse) *pb.DecideResponse { return d }
