package gate

import (
	"cmp"
	"slices"

	"github.com/interlock/interlock/pdp/internal/audit"
)

func (g *Gate) keepsEvidence() bool {
	return g.Audit != nil && g.Policy.Audit.Enabled || g.OnDecision != nil
}

// evidence returns what it takes to decide the call again, or nil if nobody would. It copies
// what a caller may change once it has its answer.
func (c *Call) evidence(wasHeld bool) *audit.Evidence {
	g, r, t := c.gate, c.Request, &c.tool
	if !g.keepsEvidence() {
		return nil
	}
	e := &audit.Evidence{
		Source: g.Source, Home: g.Disk.Home, Cwd: cmp.Or(t.cwd, r.GetCwd(), g.Disk.Cwd), Project: cmp.Or(t.project, r.GetProject()),
		Roles: slices.Clone(r.GetPrincipal().GetRoles()), Scopes: slices.Clone(r.GetPrincipal().GetScopes()),
		CallID: r.GetId(), OnRewrite: r.GetOnRewrite(), HostTool: r.GetHostTool(), CanAskUser: r.GetCanAskUser(),
		HostDirs: slices.Clone(r.GetHostDirs()), Sandboxed: r.GetSandboxed(),
		Resumed: slices.Clone(r.GetResumes().GetApprovedRules()), Schema: r.GetInputSchemaJson(),
		Enabled: t.Enabled, Switch: t.DisabledBy, Changed: t.Changed, Labels: c.labels,
		Adds: c.addedLabels, Commit: c.commitDelay, Passed: c.passed, Held: wasHeld, Notes: c.diskNotes,
	}
	if r.GetServer() == "" {
		e.Origin = r.GetOrigin()
	}
	return e
}

// onlyLabels returns the evidence of a text. That is not kept, so only the labels that it has left can matter later.
func onlyLabels(e *audit.Evidence) *audit.Evidence {
	if e == nil || len(e.Adds) == 0 {
		return nil
	}
	return &audit.Evidence{Adds: e.Adds, Commit: e.Commit, Passed: e.Passed}
}
