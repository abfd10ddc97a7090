package admin

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/interlock/interlock/internal/servername"
	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/internal/catalog"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/state"
	"github.com/interlock/interlock/pdp/internal/value"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// operated is what operators have put in force at one moment.
type operated struct {
	switches *state.Switches
	changes  *state.Changes
	grants   []*pb.Grant
	now      time.Time
}

// nobody is a caller or a session with no switch or stop of its own.
const nobody = "\x00"

// ruleAsk is the rule by which a tool's mode asks.
const ruleAsk = "tool.ask"

// describe says how a tool stands. Its policy is nil if that is not known.
func (o operated) describe(t *pb.KnownTool, p *policy.Policy) {
	t.Standing = o.standing(t, p, nobody)
	t.EnabledForSome = t.Enabled || t.Standing.Shadow
	for _, own := range t.Switches {
		if own.Caller == nil || o.switchFor(t, *own.Caller) != own {
			continue
		}
		exception := o.standing(t, p, *own.Caller)
		exception.Caller = own.Caller
		t.Exceptions = append(t.Exceptions, exception)
		t.EnabledForSome = t.EnabledForSome || own.Enabled && t.Policy != "hidden" || exception.Shadow
	}
	for _, g := range o.grants {
		if isFor(g, t) {
			t.Exceptions = append(t.Exceptions, o.underGrant(t, p, g))
		}
	}
}

// underGrant says how a tool stands for the caller of a grant.
func (o operated) underGrant(t *pb.KnownTool, p *policy.Policy, g *pb.Grant) *pb.Standing {
	without := o.standing(t, p, g.Caller)
	standing := &pb.Standing{State: without.State, Until: without.Until, Caller: &g.Caller, Grant: g}
	if !o.grantsHelp(t, p, g.Caller, without.State) {
		standing.Cause = fmt.Sprintf("a grant by %s has no effect now", g.Operator)
		return standing
	}
	standing.State = "granted"
	standing.Cause = fmt.Sprintf("a grant by %s answers %s", g.Operator, cmp.Or(strings.Join(g.Rules, ", "), "every rule that asks"))
	if without.Until == nil || g.Until.AsTime().Before(without.Until.AsTime()) {
		standing.Until = g.Until
	}
	return standing
}

// grantsHelp reports whether a caller's grants can let a call of a tool in some state pass.
func (o operated) grantsHelp(t *pb.KnownTool, p *policy.Policy, caller, state string) bool {
	if p != nil {
		if entry := entryOf(t, p); entry.Approvers > 1 || entry.Group != "" || p.Approval.NeverAsks() {
			return false
		}
	}
	if state != "asks" {
		return slices.Contains([]string{"runs", "by_rules", "unknown"}, state)
	}
	return slices.ContainsFunc(o.grants, func(g *pb.Grant) bool {
		return g.Caller == caller && isFor(g, t) && (g.Rules == nil || slices.Contains(g.Rules, ruleAsk))
	})
}

// entryOf returns what the settings say of a tool, whatever its schema.
func entryOf(t *pb.KnownTool, p *policy.Policy) policy.Tool {
	return p.Tool(servername.Given(t.Server), t.Tool, value.Value{}, false, false)
}

func isFor(g *pb.Grant, t *pb.KnownTool) bool {
	isOfServer := g.GetServer() == t.Server || g.Server == nil && servername.Given(t.Server) == ""
	return g.Kind == pb.KindTool && isOfServer && (g.Tool == t.Tool || slices.Contains(t.Aliases, g.Tool))
}

func (o operated) switchFor(t *pb.KnownTool, caller string) *pb.Switch {
	return o.switches.Find(state.Subject{Caller: caller, Server: t.Server, Tool: t.Tool}, t.Aliases, o.now)
}

// standing says how a tool stands for a caller, and until when.
func (o operated) standing(t *pb.KnownTool, p *policy.Policy, caller string) *pb.Standing {
	standing := o.atMoment(t, p, caller)
	for o.switchFor(t, caller).GetUntil() != nil {
		end := o.switchFor(t, caller).Until
		o.now = end.AsTime()
		if o.atMoment(t, p, caller).State != standing.State {
			standing.Until = end
			break
		}
	}
	return standing
}

// atMoment takes the causes in the order in which a call meets them.
func (o operated) atMoment(t *pb.KnownTool, p *policy.Policy, caller string) *pb.Standing {
	counting := o.switchFor(t, caller)
	stop := state.FindStop(o.switches.Stops, state.Subject{Caller: caller, Server: t.Server}, nobody)
	var standing *pb.Standing
	switch {
	case stop != nil:
		standing = &pb.Standing{State: "stopped", Cause: strings.TrimSuffix("stopped by "+stop.Operator+": "+stop.Comment, ": ")}
	case counting != nil && !counting.Enabled:
		standing = &pb.Standing{State: "off"}
	case p != nil && p.HoldChanges && !p.Shadow && o.hasChanged(t):
		standing = &pb.Standing{State: "held", Cause: "its definition has changed, and " + setting(p, "tool.changed", t) + " holds it until an admin accepts that"}
	default:
		standing = byPolicy(t, p, counting != nil)
	}
	if counting != nil {
		standing.Switch = counting
		standing.Cause = strings.TrimPrefix(standing.Cause+"; "+switchedBy(counting, t), "; ")
	}
	return standing
}

func (o operated) hasChanged(t *pb.KnownTool) bool {
	for key := range o.changes.Tools {
		if key.Tool == t.Tool && (key.Origin == "" && key.Server == t.Server || isNameOf(t.Server, key.Origin)) {
			return true
		}
	}
	return false
}

func switchedBy(s *pb.Switch, t *pb.KnownTool) string {
	text := "disabled by " + s.Operator
	if s.Enabled {
		text = "enabled by " + s.Operator
	}
	if s.Tool != t.Tool || s.Server == nil || *s.Server != t.Server {
		text += " with the switch " + wire.Name("", s.GetServer(), s.Tool)
	}
	return text
}

// byPolicy says how a tool stands that no operator keeps from running.
func byPolicy(t *pb.KnownTool, p *policy.Policy, isSwitchedOn bool) *pb.Standing {
	var state, cause, rule string
	switch isDisabled := t.Policy == "disabled" || t.Policy == "" && p != nil && entryOf(t, p).Disabled; {
	case isDisabled && !isSwitchedOn:
		state, rule = "off", catalog.RuleDisabled
	case t.Mode == "deny":
		state, rule = "refused", "tool.deny"
	case t.Policy == "hidden":
		state, cause = "hidden", "the policy would deny every call"
	case t.Mode == "ask":
		state, rule = "asks", ruleAsk
	case t.Mode == "auto":
		state = "runs"
	case p == nil && t.Policy == "":
		state = "unknown"
	default:
		state = "by_rules"
	}
	switch {
	case p == nil:
	case p.Shadow:
		return &pb.Standing{State: "runs", Cause: "the policy is in shadow mode, and blocks nothing", Shadow: true}
	case rule != "" && p.OnlyRecords(rule):
		return &pb.Standing{State: "runs", Cause: "the rule " + rule + " is in shadow mode", Shadow: true}
	case state == "asks" && p.Approval.NeverAsks():
		state, cause = "refused", "approval.profile is batch, so nobody can be asked"
	case state == "off" || state == "refused":
		cause = "by " + setting(p, rule, t)
	}
	return &pb.Standing{State: state, Cause: cause}
}

// setting names the one that a rule goes by, with its line.
func setting(p *policy.Policy, rule string, t *pb.KnownTool) string {
	key, place := p.SettingFor(rule, servername.Given(t.Server), t.Tool)
	if place == "" {
		return cmp.Or(key, "the rule "+rule)
	}
	return wire.UTF8(key + " at " + filepath.Base(place))
}
