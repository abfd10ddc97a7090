package gate

import (
	"cmp"
	"slices"

	"github.com/interlock/interlock/pdp/internal/audit"
	"github.com/interlock/interlock/pdp/internal/state"
	"github.com/interlock/interlock/pdp/internal/value"
)

func (g *Gate) keepsEvidence() bool {
	return g.Audit != nil && g.Policy.Audit.Enabled || g.OnDecision != nil
}

// evidence returns what it takes to decide the call again, or nil if nobody would. It copies
// what a caller may change once it has its answer.
func (c *Call) evidence() *audit.Evidence {
	g, r, t := c.gate, c.Request, &c.tool
	if !g.keepsEvidence() {
		return nil
	}
	e := &audit.Evidence{
		Source: g.Source, Home: g.Disk.Home, Cwd: cmp.Or(t.cwd, r.GetCwd(), g.Disk.Cwd), Project: cmp.Or(t.project, r.GetProject()),
		Roles: slices.Clone(r.GetPrincipal().GetRoles()), Scopes: slices.Clone(r.GetPrincipal().GetScopes()),
		Claims: jsonIfAny(c.principal.Field("claims")), Context: jsonIfAny(c.context),
		CallID: r.GetId(), OnRewrite: r.GetOnRewrite(), HostTool: r.GetHostTool(), CanAskUser: r.GetCanAskUser(),
		HostDirs: slices.Clone(r.GetHostDirs()), Sandboxed: r.GetSandboxed(),
		Resumed: slices.Clone(r.GetResumes().GetApprovedRules()), Schema: r.GetInputSchemaJson(),
		Enabled: t.Enabled, Switch: t.DisabledBy, Changed: t.Changed, Stop: c.stop,
		Labels: c.labels, Memory: c.memory.Seen(), Recent: c.recent, Data: c.data.Seen(),
		Commit: c.commitDelay, Balanced: c.budgetDelay, Passed: c.passed, Held: c.env.WasHeld(), Failed: c.failed, Notes: c.diskNotes,
	}
	if r.GetServer() == "" {
		e.Origin = r.GetOrigin()
	}
	if c.passed {
		c.addChanges(e)
	}
	for _, b := range c.budgets {
		if excess := c.exceeded[b.Key]; excess != nil {
			e.Exceeded = append(e.Exceeded, audit.Exceeded{Key: b.Key, Spent: value.Decimal(excess.Spent), Wait: excess.Wait})
		}
	}
	return e
}

func jsonIfAny(object value.Value) string {
	if object.Len() == 0 {
		return ""
	}
	return string(object.AppendJSON(nil))
}

func (c *Call) addChanges(e *audit.Evidence) {
	for _, write := range c.claim.Writes {
		if write.Name == state.Labels {
			e.Adds = append(e.Adds, write.Key)
		} else {
			e.Writes = append(e.Writes, write)
		}
	}
	for _, b := range c.budgets {
		if !b.isRate && slices.ContainsFunc(c.claim.Spends, func(s state.Spend) bool { return s.Key == b.Key }) {
			e.Spent = append(e.Spent, audit.Spent{Budget: b.id, Amount: value.Decimal(b.Amount), Per: b.Per, GiveBack: b.GiveBack})
		}
	}
}

// onlyChanges returns the evidence of a text. That is not kept, so only what it has changed can matter later.
func onlyChanges(e *audit.Evidence) *audit.Evidence {
	if e == nil || len(e.Adds)+len(e.Writes)+len(e.Spent) == 0 && e.Failed == nil {
		return nil
	}
	return &audit.Evidence{Roles: e.Roles, Adds: e.Adds, Writes: e.Writes, Spent: e.Spent, Failed: e.Failed, Commit: e.Commit, Balanced: e.Balanced, Passed: e.Passed}
}
