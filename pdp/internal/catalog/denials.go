package catalog

import (
	"crypto/sha256"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/internal/engine"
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

// whyAlwaysDenied says why no call of a tool by a caller can pass, and is empty in doubt.
// Such a tool is left out of that caller's lists, but its calls are decided as usual.
func (c *Catalog) whyAlwaysDenied(t *Tool, request Request) string {
	principal, _ := facts.Principal(nil, request.GetPrincipal()) // its calls are refused with the cause
	key := sha256.Sum256(principal.AppendJSON(nil))
	slot := &t.denials[int(key[0])%len(t.denials)]
	if last := slot.Load(); last != nil && last.caller == key {
		return last.reason
	}
	known := t.beforeCall(request.GetServer(), principal)
	rules := slices.Concat(c.libraryDenials(known), c.Engine.SureDenials(known))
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

// isDeniedToAll reports whether the library denies each call of a tool, even by a caller who has all that it requires.
func (c *Catalog) isDeniedToAll(t *Tool, server string) bool {
	return len(c.libraryDenials(t.beforeCall(server, t.Settings.Field("requires")))) > 0
}

func (t *Tool) beforeCall(server string, principal value.Value) value.Value {
	known := engine.BeforeCall{
		Stage: value.String("tool"), Kind: value.String(pb.KindTool), Server: value.StringIfAny(server), Tool: value.String(t.Name),
		Settings: t.Settings, Principal: principal,
	}
	return known.Input()
}

func (c *Catalog) libraryDenials(known value.Value) []string {
	if effect, rules := c.Engine.SureObjections(known, c.Policy.OnlyRecords); c.denies(effect.String()) {
		return rules
	}
	return nil
}

// denies reports whether an effect ends in a denial.
func (c *Catalog) denies(effect string) bool {
	return effect == pb.EffectDeny || effect == pb.EffectAsk && c.Policy.Approval.NeverAsks()
}
