// Package replay decides calls again under another policy: those in the audit log, or
// those that are being made.
package replay

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/interlock/interlock/pdp/internal/audit"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/gate"
	"github.com/interlock/interlock/pdp/internal/source"
	"github.com/interlock/interlock/pdp/internal/state"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A judge is a policy with limits and labels of its own, which go by the calls' times.
type judge struct {
	point *gate.Point
	clock atomic.Int64
	calls int
}

func newJudge(files *source.Files, options gate.Options) (*judge, error) {
	j := new(judge)
	options.Private, options.State = slices.Concat(options.Private, state.Private(options.State)), ""
	options.Clock = func() time.Time { return time.Unix(0, j.clock.Load()) }
	g, err := gate.OpenFiles(files, options)
	if err != nil {
		return nil, err
	}
	j.point = g.Point
	return j, nil
}

// moment is when a call took its turn at the state.
func moment(e audit.Entry) int64 { return e.Record.Time.AsTime().Add(e.Evidence.Commit).UnixNano() }

// An Outcome is what a policy made of a call, before any person did.
type Outcome struct {
	Effect string
	// Shadow is the effect but for shadow mode, if that is another.
	Shadow string
	Rule   string
}

// Differs ignores which rule it was.
func (o Outcome) Differs(other Outcome) bool {
	return o.Effect != other.Effect || o.Shadow != other.Shadow
}

// answered holds the rules that follow from an ask.
var answered = []string{"approval.approved", "approval.granted", "approval.denied", "approval.timeout", "approval.limit"}

func outcome(effect, shadow string, rules []string) Outcome {
	if slices.ContainsFunc(rules, func(rule string) bool { return slices.Contains(answered, rule) }) {
		effect = pb.EffectAsk
	}
	if shadow == effect {
		shadow = ""
	}
	return Outcome{effect, shadow, cmp.Or(rules...)}
}

func recorded(r *pb.AuditRecord) Outcome { return outcome(r.Effect, r.Shadow, r.Rules) }

func decided(d *pb.DecideResponse) Outcome {
	return outcome(d.Effect, d.Shadow.GetEffect(), cmp.Or(d.Shadow, d).Rules)
}

// Why a call cannot be judged.
const (
	Redacted   = "their arguments were masked or cut"
	Ungathered = "the new policy needs facts that were never gathered"
	Failed     = "the decision point failed at the time"
)

// forgetAfter is how many calls pass between sweeps of the state.
const forgetAfter = 10_000

// decide returns why it cannot, and then takes the call as it went. It returns neither
// for what is no call of its own, such as the end of a wait.
func (j *judge) decide(ctx context.Context, p *gate.Past, wanted bool) (d *pb.DecideResponse, unjudged string, err error) {
	j.clock.Store(max(j.clock.Load(), moment(p.Entry)))
	if j.calls++; j.calls%forgetAfter == 0 {
		if err := j.point.Forget(ctx); err != nil {
			return nil, "", err
		}
	}
	g := j.point.Current()
	switch rule := strings.Join(p.Record.Rules, " "); {
	case !wanted:
	case rule == "state.unavailable" || rule == engine.RuleBudget:
		unjudged = Failed
	case p.Evidence.Redacted:
		unjudged = Redacted
	default:
		if d, err = g.Recall(ctx, p); p.Lacks() != "" || rule == "call.invalid" && decided(d).Rule != rule { // not all that is invalid can be recorded
			d, unjudged = nil, Ungathered
		}
	}
	if d == nil && err == nil {
		err = g.Assume(ctx, p)
	}
	if p.Evidence.Held {
		return nil, "", err
	}
	return d, unjudged, err
}
