package hook

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/adapter"
	"github.com/interlock/interlock/pep/internal/ticket"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A verdict is what a host is to do with a call.
type verdict struct {
	// effect is ask only for a host that can.
	effect string
	// reason goes to the user for an ask, and to the agent for a deny.
	reason string
	// input, if set, takes the place of the call's own.
	input jsontext.Value
}

func (h Host) checkCall(ctx context.Context, open func() (pep.Decider, error), e *event) (any, error) {
	uses, err := h.translate(e)
	if err != nil {
		return nil, err
	}
	decider, err := open()
	if err != nil {
		return nil, err
	}
	calls := decideAll(ctx, e.guard(decider), uses)
	at := strictest(calls)
	if calls[at].Rule == pep.RuleUnavailable {
		return nil, errors.New(calls[at].Reason)
	}
	v := e.verdictOn(uses[at], calls[at].Decision)
	if v.effect == pb.EffectDeny {
		for i := range calls {
			calls[i].End(context.WithoutCancel(ctx), pep.OutcomeCancelled)
		}
	} else {
		_ = e.leaveTickets(v, calls) // without them no outcome is recorded, and a proxy asks again
	}
	if v.effect == pb.EffectAllow && v.input == nil {
		return nil, nil
	}
	return h.before(e, v), nil
}

// decideAll holds the files of a patch side by side, so that a person sees all its questions at once.
// If any is refused, nobody is kept waiting for the others.
func decideAll(ctx context.Context, guard *pep.Guard, uses []use) []adapter.Call {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	calls := make([]adapter.Call, len(uses))
	var undecided, running sync.WaitGroup
	undecided.Add(len(uses))
	for i, u := range uses {
		decided := sync.OnceFunc(undecided.Done)
		u.Held = func(context.Context, pep.Hold) { decided() }
		running.Go(func() {
			calls[i] = adapter.Begin(ctx, guard.With(pep.WithServer(u.server)), u.Call)
			decided()
			if !calls[i].Allowed && !calls[i].AskUser {
				undecided.Wait()
				cancel()
			}
		})
	}
	running.Wait()
	return calls
}

// strictest returns the index of the call that speaks for all.
func strictest(calls []adapter.Call) int {
	for _, holds := range []func(adapter.Call) bool{
		func(c adapter.Call) bool { return !c.Allowed && !c.AskUser && c.Rule != pep.RuleCancelled },
		func(c adapter.Call) bool { return !c.Allowed && !c.AskUser },
		func(c adapter.Call) bool { return !c.Allowed },
	} {
		if at := slices.IndexFunc(calls, holds); at >= 0 {
			return at
		}
	}
	return 0
}

func (e *event) verdictOn(u use, d pep.Decision) verdict {
	if !d.Allowed && !d.AskUser {
		v := verdict{effect: pb.EffectDeny, reason: d.Message}
		if d.Rule == "approval.timeout" {
			v.reason += " To always allow it, they can run `interlock allow " + d.ID + "`."
		}
		return v
	}
	v := verdict{effect: pb.EffectAllow}
	if d.Rewritten != "" {
		v.input = u.restore(jsontext.Value(d.Rewritten))
	}
	switch {
	case d.AskUser:
		v.effect = pb.EffectAsk
		v.reason = wire.Visible(fmt.Sprintf("Interlock asks: %s. To always allow it, run `interlock allow %s` (rule %s).", d.Reason, d.ID, strings.Join(d.Rules, ", ")))
	case v.input != nil && d.Approval != "" && !e.TrustRewrites && e.canAskUser:
		// An approval also answers call.rewrite, but does not make the host apply the change.
		v.effect = pb.EffectAsk
		v.reason = "Interlock asks: the call was approved with these arguments."
	}
	return v
}

// leaveTickets tells the hook after the tool which decisions it ends, and a proxy what was settled here.
func (e *event) leaveTickets(v verdict, calls []adapter.Call) error {
	if v.input != nil {
		e.input = v.input
	}
	var decisions []string
	for _, c := range calls {
		decisions = append(decisions, c.ID)
	}
	err := e.tickets().Put(decisions, e.key()...)
	if e.server == "" {
		return err
	}
	call := ticket.Call{Host: e.process().ID, Caller: e.Principal.GetId(), Server: e.server, Tool: e.tool, Args: e.input}
	return errors.Join(err, e.tickets().Pass(call, calls[0].Revision, calls[0].ApprovedRules))
}

// key is the same before and after a tool.
func (e *event) key() []string {
	if e.id != "" {
		return []string{"decisions", e.session, e.id}
	}
	input := e.input.Clone()
	_ = input.Canonicalize() // what cannot be read is denied
	return []string{"decisions", e.session, e.server, e.tool, string(input)}
}
