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

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/internal/audit"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/gate"
	"github.com/interlock/interlock/pdp/internal/point"
	"github.com/interlock/interlock/pdp/internal/source"
	"github.com/interlock/interlock/pdp/internal/state"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A replayer is a policy with memory and budgets of its own, which go by the calls' times.
type replayer struct {
	point *point.Point
	clock atomic.Int64
	calls int
}

func newReplayer(files *source.Files, options point.Options) (*replayer, error) {
	r := new(replayer)
	options.Private = slices.Concat(options.Private, state.Private(options.State))
	options.State = ""
	options.Clock = func() time.Time { return time.Unix(0, r.clock.Load()) }
	var err error
	r.point, err = point.Open(files, options)
	return r, err
}

// moment is when a call took its turn at the state.
func moment(e audit.Entry) int64 { return e.Record.Time.AsTime().Add(e.Evidence.Commit).UnixNano() }

// setClock goes back only for a call with budgets, whose windows must end where they did.
func (r *replayer) setClock(e audit.Entry) {
	if e.Evidence.Balanced != 0 {
		r.clock.Store(e.Record.Time.AsTime().Add(e.Evidence.Balanced).UnixNano())
		return
	}
	r.clock.Store(max(r.clock.Load(), moment(e)))
}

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
var answered = []string{gate.RuleApproved, gate.RuleGranted, gate.RuleDenied, gate.RuleTimeout, gate.RuleApprovalLimit}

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
	Redacted    = "their arguments were masked or cut"
	Approximate = "they come out differently, but what their rules saw was masked or cut"
	Ungathered  = "the new policy needs facts that were never gathered"
	Failed      = "the decision point failed at the time"
)

// sweepAfter is how many calls pass between sweeps of the state.
const sweepAfter = 10_000

// decide returns why it cannot, and then takes the call as it went. It returns neither
// for what is no call of its own, such as the end of a wait.
func (r *replayer) decide(ctx context.Context, call *recordedCall, wanted bool) (d *pb.DecideResponse, unjudged string, err error) {
	r.setClock(call.entry)
	r.calls++
	if r.calls%sweepAfter == 0 {
		if err := r.point.State.Sweep(ctx); err != nil {
			return nil, "", err
		}
	}
	revision := r.point.Current()
	switch rule := strings.Join(call.entry.Record.Rules, " "); {
	case !wanted:
	case rule == gate.RuleStateUnavailable || rule == engine.RuleBudget:
		unjudged = Failed
	case call.entry.Evidence.Redacted:
		unjudged = Redacted
	default:
		d = call.decide(ctx, revision)
		err = call.keepOriginal(ctx, revision)
		if call.entry.Evidence.Approximate && recorded(call.entry.Record).Differs(decided(d)) {
			return nil, Approximate, err
		}
		if call.lacks() != "" || call.unknown != nil || rule == wire.RuleInvalid && decided(d).Rule != rule { // not all that is invalid can be recorded
			d, unjudged = nil, Ungathered
		}
	}
	if d == nil && err == nil {
		err = call.spendAsRecorded(ctx, revision)
	}
	if call.entry.Evidence.Held {
		return nil, "", err
	}
	return d, unjudged, err
}
