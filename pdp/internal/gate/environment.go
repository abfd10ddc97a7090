package gate

import (
	"cmp"
	"context"
	"time"

	"github.com/interlock/interlock/pdp/internal/catalog"
	"github.com/interlock/interlock/pdp/internal/disk"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/recall"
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
	// Stop describes the operator's that halts a call, or is empty.
	Stop(context.Context, *Call) (string, error)
	// Recall reads the memory of the call's owner, and Touch only counts as a use of it.
	Recall(context.Context, *Call, state.Query) (state.Reading, error)
	Touch(context.Context, *Call)
	// Recent returns what rules see, given what the memory says.
	Recent(recall.Counts) recall.Counts
	Data(context.Context, *Call, state.DataPlace) (state.Document, error)
	// Evaluated is told of each verdict, and of the input that gave it. It must not keep those.
	Evaluated(c *Call, rules *engine.Evaluator, input value.Value, verdict *engine.Verdict)
	// WasHeld says that the call has waited for a person.
	WasHeld() bool
	// HasNeighbours says that other calls may be in progress.
	HasNeighbours() bool
	// UsesJudge says whether a text may be shown to the policy's judge.
	UsesJudge() bool
	// TakesApprovals says whether Commit can do anything with an ask.
	TakesApprovals(*Call) bool
	// Commit spends all of a claim, or nothing. A zero Outcome says that it has left the state alone.
	Commit(context.Context, *Call, state.Claim) (state.Outcome, error)
	// End closes the call that a result is of.
	End(context.Context, *Call, state.End) error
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

// Recall implements [Environment].
func (Live) Recall(ctx context.Context, c *Call, q state.Query) (state.Reading, error) {
	reader, err := c.Reader()
	if err != nil {
		return state.Reading{}, err
	}
	return reader.Read(ctx, c.Owner(), q)
}

// Touch implements [Environment].
func (Live) Touch(ctx context.Context, c *Call) {
	if store, err := c.gate.State.Store(); err == nil {
		store.Touch(ctx, c.Owner())
	}
}

// Recent implements [Environment].
func (Live) Recent(counts recall.Counts) recall.Counts { return counts }

// Data implements [Environment].
func (Live) Data(ctx context.Context, c *Call, place state.DataPlace) (state.Document, error) {
	store, errStore := c.gate.State.Store()
	reader, errReader := c.Reader()
	if err := cmp.Or(errStore, errReader); err != nil {
		return state.Document{}, err
	}
	if c.gate.DataState != nil && c.gate.DataState() != nil {
		store = c.gate.DataState()
		reader = store.Reader()
		if err := store.Fresh(ctx, time.Now()); err != nil {
			return state.Document{}, err
		}
	}
	if c.live == nil {
		c.live = store.LiveData()
	}
	return c.live.Read(ctx, reader, place)
}

// Evaluated implements [Environment].
func (Live) Evaluated(c *Call, _ *engine.Evaluator, _ value.Value, verdict *engine.Verdict) {
	if verdict.OnOPA {
		c.gate.Metrics.Fallback()
	}
}

// WasHeld implements [Environment].
func (l Live) WasHeld() bool { return l.wasHeld }

// HasNeighbours implements [Environment].
func (Live) HasNeighbours() bool { return true }

// UsesJudge implements [Environment].
func (Live) UsesJudge() bool { return true }

// TakesApprovals implements [Environment].
func (Live) TakesApprovals(c *Call) bool { return c.gate.State.Shared != nil }

// Commit implements [Environment].
func (Live) Commit(ctx context.Context, c *Call, claim state.Claim) (state.Outcome, error) {
	return c.gate.State.Commit(ctx, claim)
}

// End implements [Environment].
func (Live) End(ctx context.Context, c *Call, end state.End) error { return c.gate.State.End(ctx, end) }

// Record implements [Environment].
func (Live) Record(ctx context.Context, c *Call, d *pb.DecideResponse) *pb.DecideResponse {
	return c.gate.record(ctx, c.Request, d, c.now, c.evidence())
}

// An Observer is shown the input that the rules have got, and their data if some is live. It must not keep those.
type Observer func(rules *engine.Evaluator, input, data value.Value)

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

// Evaluated implements [Environment].
func (r *DryRun) Evaluated(_ *Call, rules *engine.Evaluator, input value.Value, verdict *engine.Verdict) {
	if r.Observe != nil {
		r.Observe(rules, input, verdict.Data)
	}
}

// HasNeighbours implements [Environment].
func (*DryRun) HasNeighbours() bool { return false }

// UsesJudge implements [Environment].
func (r *DryRun) UsesJudge() bool { return !r.Offline }

// Record implements [Environment].
func (*DryRun) Record(_ context.Context, _ *Call, d *pb.DecideResponse) *pb.DecideResponse { return d }
