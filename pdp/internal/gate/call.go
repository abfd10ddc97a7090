package gate

import (
	"cmp"
	"context"
	"errors"
	"runtime/debug"
	"sync"
	"time"

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/internal/disk"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/facts"
	"github.com/interlock/interlock/pdp/internal/secrets"
	"github.com/interlock/interlock/pdp/internal/state"
	"github.com/interlock/interlock/pdp/internal/value"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A Call is one request on its way through [Gate.Decide]. It must not be kept.
type Call struct {
	Request *pb.DecideRequest

	gate *Gate
	env  Environment
	now  time.Time
	// arena holds the arguments, the facts and the input, until the call ends.
	arena *value.Arena

	subject            subject // tool or text
	tool               toolCall
	text               textCall
	principal, context value.Value
	owner              *state.Owner // made on first use
	masksOnce          *secrets.Masks
	// fault is why there are no facts, and stop describes the operator's that halts the call.
	fault error
	stop  string

	reading
	verdict *engine.Verdict
	// judged is what the rules make of the call, and judgedShadow what they would but for shadow_rules.
	judged, judgedShadow ruling
	changes

	// These are what the state has answered, and what is asked of it next.
	exceeded  map[state.Key]*state.Excess
	overruled *ruling
	claim     state.Claim
	revising  *state.Reader

	// ruling and shadow are what the call gets.
	ruling, shadow ruling
	decision       *pb.DecideResponse
	hasArrived     bool

	// The rest is for the record.
	diskNotes   disk.Notes
	failed      *state.End
	commitDelay time.Duration
	budgetDelay time.Duration
	passed      bool // but for shadow mode
}

// A subject is what a gate checks: a use of a tool, or a text.
type subject interface {
	// gatherFacts reads the request, and all that rules may know of it.
	gatherFacts(context.Context) error
	// needs says what its rules may read of the state, and newInput returns what they see, as far as that has been read.
	needs() needs
	newInput() value.Value
	// evaluate makes the call's ruling. It may be called again.
	evaluate(context.Context) error
	// meetObligations makes the changes that the rules have asked for. If it cannot, it
	// denies, since the rules let the call pass on that condition.
	meetObligations()
	// content returns the arguments or the text, by which a retry is told from another call with its ID.
	content() string
	// complete adds to a decision what is particular to the gate, such as what to forward.
	complete(*pb.DecideResponse)
}

var calls = sync.Pool{New: func() any { return &Call{arena: new(value.Arena), verdict: new(engine.Verdict)} }}

// An answer is a decision with room for its one rule, as most have.
type answer struct {
	pb.DecideResponse
	room [1]string
}

func (g *Gate) begin(env Environment, request *pb.DecideRequest) *Call {
	c := calls.Get().(*Call)
	c.Request = request
	c.gate = g
	c.env = env
	c.now = env.Now()
	answer := new(answer)
	answer.Id, answer.Revision, answer.Rules = wire.NewID(c.now), g.Policy.Revision, answer.room[:0]
	c.decision = &answer.DecideResponse
	c.verdict.Shadows = g.onlyRecords
	if isText(request) {
		c.text.Call = c
		c.subject = &c.text
	} else {
		c.tool.Call = c
		c.subject = &c.tool
	}
	return c
}

func (c *Call) masks() *secrets.Masks {
	if c.masksOnce == nil {
		c.masksOnce = c.gate.Masker.For(c.Request)
	}
	return c.masksOnce
}

func isText(request *pb.DecideRequest) bool {
	return request.GetStage() == "input" || request.GetStage() == "output"
}

// end must be deferred.
func (c *Call) end(ctx context.Context, decision **pb.DecideResponse) {
	if cause := recover(); cause != nil {
		d := c.gate.denial(c.Request, panicked(cause))
		c.gate.Log.Error("panic while deciding", "decision", d.Id, "cause", cause, "stack", string(debug.Stack()))
		c.passed = false
		*decision = c.env.Record(ctx, c, d)
	}
	c.leave()
	c.verdict.Shadows, c.verdict.Data = nil, value.Value{} // or else the pool would keep a revision alive
	c.arena.Reset()
	arena, verdict := c.arena, c.verdict
	*c = Call{}
	c.arena, c.verdict = arena, verdict
	calls.Put(c)
}

func (c *Call) gatherFacts(ctx context.Context) error {
	r := c.Request
	var errClaims, errContext error
	c.principal, errClaims = facts.Principal(c.arena, r.GetPrincipal())
	c.context, errContext = facts.Attributes(c.arena, "context", r.GetContext(), r.GetContextJson())
	if err := cmp.Or(c.checkStop(ctx), errClaims, errContext); err != nil {
		return err
	}
	return c.subject.gatherFacts(ctx)
}

// judge has the rules decide, on the state as it is now, and works out what they would change.
func (c *Call) judge(ctx context.Context) {
	c.verdict.Clear()
	c.shadow = ruling{}
	if err := c.applyRules(ctx); err != nil {
		c.changes = changes{}
		c.refuse(ctx, err)
	}
	c.judged, c.judgedShadow = c.ruling, c.shadow
}

func (c *Call) applyRules(ctx context.Context) error {
	if _, isOfState := errors.AsType[stateError](c.fault); isOfState || c.stop != "" {
		return c.fault
	}
	if err := cmp.Or(c.readSession(ctx), c.fault); err != nil { // a call that cannot be read counts among the denials
		return err
	}
	if err := c.subject.evaluate(ctx); err != nil {
		return err
	}
	c.subject.meetObligations()
	if c.gate.UsesMemory && c.memory.Stamps == nil && c.revising == nil {
		c.env.Touch(ctx, c)
	}
	return c.planChanges(ctx)
}

// A refusal is an error that has its ruling.
type refusal struct{ ruling }

func (r refusal) Error() string { return r.findings[0].Reason }

func overLimit(reason string) error { return refusal{memoryLimit(reason)} }

// A stateError is a failure of the state, which is no fault of the call.
type stateError struct{ error }

// refuse denies a call whose facts could not be gathered, or whose claim could not be committed.
func (c *Call) refuse(ctx context.Context, err error) {
	if known, ok := errors.AsType[refusal](err); ok {
		c.ruling = known.ruling
		return
	}
	if _, ok := errors.AsType[stateError](err); !ok {
		c.ruling = invalidCall(c.masks().Redact(wire.UTF8(err.Error())))
		return
	}
	c.ruling = stateFailed(err)
	c.reading = reading{} // nothing more is asked of it
	if ctx.Err() == nil {
		c.gate.Log.Error("the state failed", "decision", c.decision.Id, "cause", err)
	}
}

// takeVerdict makes the engine's verdict the ruling.
func (c *Call) takeVerdict() {
	c.ruling = ruling{effect: c.verdict.Effect, findings: c.verdict.Findings}
	c.shadow = ruling{effect: c.verdict.ShadowEffect, findings: c.verdict.Shadow}
}
