package gate

import (
	"context"
	"errors"
	"runtime/debug"
	"sync"
	"time"

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/internal/disk"
	"github.com/interlock/interlock/pdp/internal/engine"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A Call is one request on its way through [Gate.Decide]. It must not be kept.
type Call struct {
	Request *pb.DecideRequest

	gate *Gate
	env  Environment
	now  time.Time

	subject subject // tool or text
	tool    toolCall
	text    textCall
	labels  []string // the session's; nil if they were not read

	verdict *engine.Verdict
	// ruling is what the call gets, and shadow what it would get but for shadow_rules.
	ruling, shadow ruling
	decision       *pb.DecideResponse

	// The rest is for the record.
	diskNotes   disk.Notes
	addedLabels []string
	commitDelay time.Duration
	passed      bool // but for shadow mode
}

// A subject is what a gate checks: a use of a tool, or a text.
type subject interface {
	// gatherFacts reads the request, and all that rules may know of it.
	gatherFacts(context.Context) error
	// evaluate makes the call's ruling.
	evaluate(context.Context)
	// meetObligations makes the changes that the rules have asked for. If it cannot, it
	// denies, since the rules let the call pass on that condition.
	meetObligations()
	// complete adds to a decision what is particular to the gate, such as what to forward.
	complete(*pb.DecideResponse)
}

var calls = sync.Pool{New: func() any { return &Call{verdict: new(engine.Verdict)} }}

func (g *Gate) begin(env Environment, request *pb.DecideRequest) *Call {
	c := calls.Get().(*Call)
	c.Request = request
	c.gate = g
	c.env = env
	c.now = env.Now()
	c.decision = &pb.DecideResponse{Id: wire.NewID(c.now), Revision: g.Policy.Revision}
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
	c.verdict.Shadows = nil // or else the pool would keep a revision alive
	*c = Call{verdict: c.verdict}
	calls.Put(c)
}

// A stateError is a failure of the state, which is no fault of the call.
type stateError struct{ error }

// refuse denies a call whose facts could not be gathered, or whose claim could not be committed.
func (c *Call) refuse(ctx context.Context, err error) {
	if _, ok := errors.AsType[stateError](err); !ok {
		c.ruling = invalidCall(c.gate.Masker.For(c.Request).Redact(wire.UTF8(err.Error())))
		return
	}
	c.ruling = stateFailed(err)
	if ctx.Err() == nil {
		c.gate.Log.Error("the state failed", "decision", c.decision.Id, "cause", err)
	}
}

// takeVerdict makes the engine's verdict the ruling.
func (c *Call) takeVerdict() {
	c.ruling = ruling{effect: c.verdict.Effect, findings: c.verdict.Findings}
	c.shadow = ruling{effect: c.verdict.ShadowEffect, findings: c.verdict.Shadow}
}

// readLabels reads those of the call's session, if any rule does.
func (c *Call) readLabels(ctx context.Context) (err error) {
	if c.gate.ReadsLabels {
		c.labels, err = c.env.Labels(ctx, c)
	}
	return err
}
