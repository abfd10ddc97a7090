package gate

import (
	"context"
	"errors"
	"math/big"
	"slices"

	"github.com/interlock/interlock/pdp/internal/audit"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/state"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// commit makes the changes of a call that passes, and spends its approval, all or nothing. A
// budget that has no room joins the ruling, which may then need another commit: an ask does.
func (c *Call) commit(ctx context.Context) {
	for c.makeClaim(); !c.claim.IsEmpty() || c.memory.IsTorn; c.makeClaim() {
		outcome, err := c.env.Commit(ctx, c, c.claim)
		switch {
		case errors.Is(err, state.ErrFull):
			c.overruled = new(tooManyApprovals(err))
		case errors.Is(err, state.ErrMemoryFull):
			c.overruled = new(memoryLimit(err.Error()))
		case err != nil:
			c.claim = state.Claim{}
			c.refuse(ctx, stateError{err})
			return
		case outcome.Stop != nil:
			c.stop = describeStop(outcome.Stop)
			c.overruled = new(stopped(c.stop))
		case outcome.Exceeded != nil:
			c.noteExcess(outcome)
		default:
			c.takeOutcome(outcome)
			return
		}
		c.memory.IsTorn = false
	}
}

func (c *Call) noteTimes(outcome state.Outcome) {
	c.commitDelay = outcome.At.Round(0).Sub(c.now)
	if len(c.claim.Spends) > 0 {
		c.budgetDelay = outcome.Clock.Round(0).Sub(c.now)
	}
}

func (c *Call) noteExcess(outcome state.Outcome) {
	c.noteTimes(outcome)
	if c.exceeded == nil {
		c.exceeded = map[state.Key]*state.Excess{}
	}
	for _, excess := range outcome.Exceeded {
		c.exceeded[excess.Key] = &excess
	}
}

func (c *Call) takeOutcome(outcome state.Outcome) {
	if outcome.At.IsZero() {
		c.claim = state.Claim{}
	} else {
		c.noteTimes(outcome)
	}
	if outcome.Created {
		c.gate.Notifier.Asked(outcome.Approval)
	}
	if outcome.Approval != nil {
		c.takeAnswer(outcome.Approval, outcome.Granted)
	}
}

// revise judges the call again, in a transaction that keeps the memory as it is.
func (c *Call) revise(ctx context.Context, reader state.Reader) (state.Claim, error) {
	c.revising = &reader
	defer func() { c.revising = nil }()
	c.judge(ctx)
	c.makeClaim()
	return c.claim, nil
}

// makeClaim settles the ruling, as far as the state has answered, and works out what that needs of the state.
// A call that is denied changes nothing, and nor does an ask that nobody can answer.
func (c *Call) makeClaim() {
	c.ruling, c.shadow = c.judged, c.judgedShadow
	spends := c.spends()
	if c.overruled != nil {
		c.ruling = *c.overruled
	}
	c.applyBatchMode()
	if c.shadow.effect < c.ruling.effect { // the rules in shadow mode would change nothing
		c.shadow = ruling{}
	}
	if c.isApprovedEarlier() {
		c.ruling = resumed(c.ruling)
	}

	c.claim = state.Claim{Notes: c.notes()}
	asks := c.ruling.effect == engine.Ask && !c.leavesToUser()
	if c.ruling.effect != engine.Deny && (!asks || c.tool.Tool != nil && c.gate.enforces() && c.env.TakesApprovals(c)) {
		c.claimChanges(spends, asks)
	}
	if c.claim.IsEmpty() && !c.memory.IsTorn {
		return
	}
	c.claim.Owner, c.claim.Read, c.claim.Revise = c.Owner(), c.memory.Stamps, c.revise
}

func (c *Call) claimChanges(spends []state.Spend, asks bool) {
	claim, t := &c.claim, &c.tool
	claim.Spends = spends
	claim.Call.ID = c.decision.Id
	claim.Writes, claim.Call.Before = c.newWrites()
	if t.Tool == nil {
		return
	}
	if asks {
		claim.Subject = t.Subject(c.Request)
		claim.Ask = c.ask()
	}
	if c.mayWait() && !isToolRequest(c.Request) {
		claim.Call.Awaited = t.Remembers
	}
	if !claim.IsEmpty() && c.gate.tracksCalls || claim.Call.Before != nil {
		claim.Call.Digest = digestOf(c.Request, t.Name, string(t.args.AppendSorted(nil)))
		claim.Call.Rounds = slices.Compact([]state.Key{c.digest(), claim.Call.Digest})
		claim.Call.Retry = c.retryKey()
	}
}

// digestOf has no server in it, since a hook and the proxy behind it may know that by different names.
func digestOf(request *pb.DecideRequest, tool, args string) state.Key {
	return state.NewKey(request.GetPrincipal().GetId(), tool, args)
}

// digest stands for a call of a tool before any obligation has changed it.
func (c *Call) digest() state.Key {
	switch t := &c.tool; {
	case isText(c.Request):
		return state.Key{}
	case t.digestOnce == nil && t.Tool != nil && t.args.Defined():
		t.digestOnce = new(digestOf(c.Request, t.Name, string(t.args.AppendSorted(nil))))
	case t.digestOnce == nil:
		t.digestOnce = new(digestOf(c.Request, c.Request.GetTool(), c.Request.GetArgsJson()))
	}
	return *c.tool.digestOnce
}

// retryKey returns nil for a call that could not be known again.
func (c *Call) retryKey() *state.Key {
	if c.Request.GetId() == "" || isText(c.Request) {
		return nil
	}
	digest := c.digest()
	return new(state.NewKey(string(digest[:]), c.Request.GetId()))
}

// hasCounted reports whether a call has passed this policy before, in an earlier round or at a hook.
func (g *Gate) hasCounted(request *pb.DecideRequest) bool {
	earlier := request.GetResumes()
	return earlier != nil && (earlier.HookRevision == "" || earlier.HookRevision == g.Policy.Revision)
}

// ClaimOf returns what a call that has passed has changed, by its record. Its arguments are not known, so a retry counts again.
func (g *Gate) ClaimOf(request *pb.DecideRequest, id string, e *audit.Evidence) state.Claim {
	claim := state.Claim{Owner: g.ownerOf(request), Writes: e.AllWrites(), Call: state.Call{ID: id}}
	for _, spent := range e.Spent {
		if amount, ok := new(big.Rat).SetString(spent.Amount); ok {
			s := g.newSpend(spent.Budget, "", "", amount, spent.Per)
			s.Limit, s.MayExceed, s.GiveBack = amount, true, spent.GiveBack
			claim.Spends = append(claim.Spends, s)
		}
	}
	if isText(request) || isToolRequest(request) || g.hasCounted(request) {
		return claim
	}
	if t, err := g.Catalog.Target(request); err == nil && t.Rate.Count > 0 {
		s := g.rateLimit(request, t).Spend
		s.MayExceed = true
		claim.Spends = append(claim.Spends, s)
	}
	return claim
}
