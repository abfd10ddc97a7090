package gate

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/interlock/interlock/pdp/internal/catalog"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/state"
	"github.com/interlock/interlock/pdp/internal/value"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// commit spends the limit and the approval that a call needs, and labels its session, all or nothing.
func (c *Call) commit(ctx context.Context) {
	if c.shadow.effect < c.ruling.effect { // the rules in shadow mode would change nothing
		c.shadow = ruling{}
	}
	if c.isApprovedEarlier() {
		c.ruling = resumed(c.ruling)
	}
	claim, isNeeded := c.claim()
	if !isNeeded {
		return
	}
	outcome, err := c.env.Commit(ctx, c, claim)
	if err == nil && outcome.Wait > 0 && c.gate.Policy.OnlyRecords(RuleRate) {
		c.shadow = rateLimited(c.tool.Tool, outcome.Wait)
		claim.Limit = nil
		outcome, err = c.env.Commit(ctx, c, claim)
	}
	if err == nil && !outcome.At.IsZero() {
		c.addedLabels = claim.Labels
		c.commitDelay = outcome.At.Round(0).Sub(c.now)
	}
	switch {
	case errors.Is(err, state.ErrFull):
		c.ruling = tooManyApprovals(err)
	case err != nil:
		c.refuse(ctx, stateError{err})
	case outcome.Wait > 0:
		c.ruling = rateLimited(c.tool.Tool, outcome.Wait)
	case outcome.Approval != nil:
		if outcome.Created {
			c.gate.Notifier.Asked(outcome.Approval)
		}
		c.takeAnswer(outcome.Approval, outcome.Granted)
	}
}

// claim returns what the call needs of the state. One that is denied needs nothing, and
// nor does an ask that nobody can answer.
func (c *Call) claim() (claim state.Claim, isNeeded bool) {
	t := c.tool.Tool // nil for a text
	asks := c.ruling.effect == engine.Ask && !c.leavesToUser()
	if c.ruling.effect == engine.Deny || asks && (t == nil || !c.gate.enforces() || !c.env.TakesApprovals(c)) {
		return claim, false
	}
	for _, label := range c.verdict.Labels {
		if !slices.Contains(c.labels, label) {
			claim.Labels = append(claim.Labels, strings.Clone(label)) // the record must not keep the call alive
		}
	}
	claim.Limit = c.gate.limit(c.Request, t, c.tool.args)
	if asks {
		claim.Ask = c.ask()
	}
	if claim.IsEmpty() {
		return claim, false
	}
	claim.Session = c.gate.sessionKey(c.Request)
	if t != nil {
		claim.Subject = t.Subject(c.Request)
	}
	return claim, true
}

// ClaimOf returns what a call that has passed, and left some labels, has spent. It is for one
// whose arguments are not known, so a retry counts again.
func (g *Gate) ClaimOf(request *pb.DecideRequest, labels []string) state.Claim {
	claim := state.Claim{Session: g.sessionKey(request), Labels: labels}
	if isText(request) {
		return claim
	}
	if t, err := g.Catalog.Target(request); err == nil {
		claim.Limit = g.limit(request, t, value.Value{})
	}
	return claim
}

func (g *Gate) sessionKey(request *pb.DecideRequest) state.Key {
	return g.key(request.GetPrincipal().GetId(), request.GetSession())
}

// hasCounted reports whether a call has passed this policy before, in an earlier round or at a hook.
func (g *Gate) hasCounted(request *pb.DecideRequest) bool {
	earlier := request.GetResumes()
	return earlier != nil && (earlier.HookRevision == "" || earlier.HookRevision == g.Policy.Revision)
}

// limit returns nil for what does not count: a text, a request for a tool, or a further round of a call.
func (g *Gate) limit(request *pb.DecideRequest, t *catalog.Tool, args value.Value) *state.Limit {
	if t == nil || t.Rate.Count == 0 || isToolRequest(request) || g.hasCounted(request) {
		return nil
	}
	caller, window := request.GetPrincipal().GetId(), t.Rate.Window.String()
	limit := &state.Limit{Key: g.key(caller, request.GetServer(), t.Name, window), Count: t.Rate.Count, Window: t.Rate.Window}
	if request.GetServer() == "" { // before format 3 of the state, all servers with no name counted under one key
		limit.Inherits = new(limit.Key)
		limit.Key = g.key(caller, "", request.GetOrigin(), t.Name, window)
	}
	if request.GetId() != "" && args.Defined() {
		limit.Retry = new(state.NewKey(string(limit.Key[:]), request.GetId(), string(args.AppendSorted(nil))))
	}
	return limit
}
