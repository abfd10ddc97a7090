package gate

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/internal/catalog"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/state"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A budget is what one call spends under one rule, key and window.
type budget struct {
	state.Spend
	// id is its key in any realm.
	id state.Key
	// limits holds the terms that it is held against, each with its whole amount.
	limits []engine.Spend
	isRate bool
}

const maxBudgets = 100

var one = big.NewRat(1, 1)

// planBudgets spends nothing for a request for a tool, or for a further round of a call.
func (c *Call) planBudgets() error {
	r := c.Request
	if isToolRequest(r) || !isText(r) && c.gate.hasCounted(r) {
		return nil
	}
	for _, s := range c.verdict.Spends {
		c.addSpend(s)
		if len(c.budgets) > maxBudgets {
			return overLimit(fmt.Sprintf("one decision spends from at most %d budgets", maxBudgets))
		}
	}
	if t := c.tool.Tool; t != nil && t.Rate.Count > 0 {
		c.budgets = append(c.budgets, c.gate.rateLimit(r, t))
	}
	for i := range c.budgets {
		if b, id := &c.budgets[i], cmp.Or(r.GetId(), r.GetResultOf()); id != "" {
			b.Retry = new(state.NewKey(string(b.Key[:]), r.GetPrincipal().GetId(), r.GetTool(), id, c.subject.content()))
		}
	}
	return nil
}

// addSpend adds up the amounts that meet the same terms, as the items of an order do. Under
// other terms, such as a lower limit that asks, an amount is the same money again.
func (c *Call) addSpend(s engine.Spend) {
	id := state.NewKey("spend", s.Rule, s.Key, s.Per.String())
	at := slices.IndexFunc(c.budgets, func(b budget) bool { return b.id == id })
	if at < 0 {
		at = len(c.budgets)
		name := c.gate.Masker.For(c.Request).Redact(s.Key)
		c.budgets = append(c.budgets, budget{id: id, Spend: c.gate.newSpend(id, s.Rule, name, s.Amount, s.Per)})
		c.budgets[at].GiveBack = true
	}
	b := &c.budgets[at]
	b.GiveBack = b.GiveBack && s.GiveBack
	same := slices.IndexFunc(b.limits, func(other engine.Spend) bool { return other.Asks == s.Asks && other.Limit.Cmp(s.Limit) == 0 })
	if same < 0 {
		same = len(b.limits)
		b.limits = append(b.limits, s)
	} else {
		b.limits[same].Amount = new(big.Rat).Add(b.limits[same].Amount, s.Amount)
	}
	if amount := b.limits[same].Amount; amount.Cmp(b.Amount) > 0 {
		b.Amount = amount
	}
}

func (g *Gate) newSpend(id state.Key, rule, name string, amount *big.Rat, per time.Duration) state.Spend {
	return state.Spend{Key: state.InRealm(g.realm(), string(id[:])), Rule: rule, Name: name, Realm: g.realm(), Amount: amount, Per: per}
}

// rateLimit returns the budget of a caller's calls of a tool.
func (g *Gate) rateLimit(request *pb.DecideRequest, t *catalog.Tool) budget {
	subject, window := t.Subject(request), t.Rate.Window.String()
	s := state.Spend{
		Key: state.InRealm(g.realm(), subject.Caller, request.GetServer(), t.Name, window), Rule: RuleRate, Realm: g.realm(),
		Name: strings.TrimSpace(wire.Name("", subject.Server, t.Name) + " " + subject.Caller), Amount: one, Limit: big.NewRat(t.Rate.Count, 1), Per: t.Rate.Window,
	}
	if request.GetServer() == "" { // before format 3 of the state, all servers with no name counted under one key
		s.Inherits = new(s.Key)
		s.Key = state.InRealm(g.realm(), subject.Caller, "", request.GetOrigin(), t.Name, window)
	}
	return budget{Spend: s, isRate: true, limits: []engine.Spend{{Finding: engine.Finding{Rule: RuleRate}, Amount: one, Limit: s.Limit}}}
}

// spends returns the budgets, each with the lowest of its limits that it is not known to exceed.
// Each that it is known to exceed joins the ruling.
func (c *Call) spends() (spends []state.Spend) {
	for i := range c.budgets {
		b := &c.budgets[i]
		s, excess, counts := b.Spend, c.exceeded[b.Key], true
		s.Limit, s.MayExceed = b.limits[0].Limit, true
		for _, terms := range b.limits {
			if excess != nil && new(big.Rat).Add(excess.Spent, b.Amount).Cmp(terms.Limit) > 0 {
				counts = c.object(c.overBudget(b, terms, excess)) && counts
			} else if s.MayExceed || terms.Limit.Cmp(s.Limit) < 0 {
				s.Limit, s.MayExceed = terms.Limit, false
			}
		}
		if counts || !s.MayExceed {
			spends = append(spends, s)
		}
	}
	return spends
}

// object adds a finding to the ruling, and reports false if its rule only records.
func (c *Call) object(objection ruling) (isEnforced bool) {
	if c.gate.Policy.OnlyRecords(objection.findings[0].Rule) {
		c.shadow.join(objection)
		return false
	}
	c.ruling.join(objection)
	return true
}

func (c *Call) overBudget(b *budget, terms engine.Spend, excess *state.Excess) ruling {
	if b.isRate {
		return rateLimited(c.tool.Tool, excess.Wait)
	}
	return overBudget(b, terms, excess)
}
