package catalog

import (
	"crypto/sha256"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/internal/facts"
	"github.com/interlock/interlock/pdp/internal/value"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A denialCache remembers a few callers in fixed slots, since callers choose who they are.
type denialCache [8]atomic.Pointer[callerDenial]

type callerDenial struct {
	caller [sha256.Size]byte
	reason string
}

var beforeCallShape = value.NewShape("tool", "settings", "principal", "stage", "kind", "server")

// whyAlwaysDenied says why no call of a tool by a caller can pass, and is empty in doubt.
// Such a tool is left out of that caller's lists, but its calls are decided as usual.
func (c *Catalog) whyAlwaysDenied(t *Tool, request Request) string {
	principal := facts.Principal(request.GetPrincipal())
	key := sha256.Sum256(principal.AppendJSON(nil))
	slot := &t.denials[int(key[0])%len(t.denials)]
	if last := slot.Load(); last != nil && last.caller == key {
		return last.reason
	}
	known := beforeCallShape.Object(value.String(t.Name), t.Settings, principal, value.String("tool"), value.String(pb.KindTool), value.StringIfAny(request.GetServer()))
	rules := slices.Concat(c.deniedToAll(t), lacks(request.GetPrincipal(), t.Settings.Field("requires")), c.Engine.SureDenials(known))
	if !t.Admitted && c.denies(c.Policy.Default) && !c.Engine.CouldAdmit(known) {
		rules = append(rules, ruleDefault)
	}
	denial := &callerDenial{caller: key}
	if rules = slices.DeleteFunc(rules, c.Policy.OnlyRecords); len(rules) > 0 {
		denial.reason = "each call by this caller would be denied, by " + wire.UTF8(strings.Join(rules, ", "))
	}
	slot.Store(denial)
	return denial.reason
}

// deniedToAll returns the rules under which the tool's mode denies its calls.
func (c *Catalog) deniedToAll(t *Tool) []string {
	if t.Settings.Field("conflict").Defined() {
		return []string{"tool.conflict"}
	}
	if mode := t.Settings.Field("mode").Str(); c.denies(mode) {
		return []string{"tool." + mode}
	}
	return nil
}

// denies reports whether a mode or an effect ends in a denial.
func (c *Catalog) denies(effect string) bool {
	return effect == pb.EffectDeny || effect == pb.EffectAsk && c.Policy.Approval.NeverAsks()
}

// lacks returns the rules of the library's access family that deny a caller.
func lacks(caller *pb.Principal, requires value.Value) (rules []string) {
	hasRole := func(role value.Value) bool { return slices.Contains(caller.GetRoles(), role.Str()) }
	if roles := requires.Field("roles").Values(); len(roles) > 0 && !slices.ContainsFunc(roles, hasRole) {
		rules = append(rules, "caller.role")
	}
	lacksScope := func(scope value.Value) bool { return !slices.Contains(caller.GetScopes(), scope.Str()) }
	if slices.ContainsFunc(requires.Field("scopes").Values(), lacksScope) {
		rules = append(rules, "caller.scope")
	}
	return rules
}
