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
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// operated is what operators have put in force at one moment.
type operated struct {
	switches *state.Switches
	changes  *state.Changes
	grants   []*pb.Grant
}

// nobody is a caller or a session with no switch or stop of its own.
const nobody = "\x00"

// describe says how a tool stands. Its policy is nil if that is not known.
func (o operated) describe(t *pb.KnownTool, p *policy.Policy) {
	t.Standing = o.standing(t, p, nobody)
	t.EnabledForSome = t.Enabled
	for _, own := range t.Switches {
		if own.Caller == nil || o.switchFor(t, *own.Caller) != own {
			continue
		}
		exception := o.standing(t, p, *own.Caller)
		exception.Caller = own.Caller
		t.Exceptions = append(t.Exceptions, exception)
		t.EnabledForSome = t.EnabledForSome || own.Enabled && t.Policy != "hidden"
	}
	for _, g := range o.grants {
		if !isFor(g, t) {
			continue
		}
		exception := &pb.Standing{State: o.standing(t, p, g.Caller).State, Caller: &g.Caller, Until: g.Until, Grant: g}
		exception.Cause = fmt.Sprintf("a grant by %s answers %s", g.Operator, cmp.Or(strings.Join(g.Rules, ", "), "every rule that asks"))
		if slices.Contains([]string{"runs", "asks", "by_rules", "unknown"}, exception.State) {
			exception.State = "granted"
		}
		t.Exceptions = append(t.Exceptions, exception)
	}
}

func isFor(g *pb.Grant, t *pb.KnownTool) bool {
	isOfServer := g.GetServer() == t.Server || g.Server == nil && servername.Given(t.Server) == ""
	return g.Kind == pb.KindTool && isOfServer && (g.Tool == t.Tool || slices.Contains(t.Aliases, g.Tool))
}

func (o operated) switchFor(t *pb.KnownTool, caller string) *pb.Switch {
	return o.switches.Find(state.Subject{Caller: caller, Server: t.Server, Tool: t.Tool}, t.Aliases, time.Now())
}

// standing takes the causes in the order in which a call meets them.
func (o operated) standing(t *pb.KnownTool, p *policy.Policy, caller string) *pb.Standing {
	counting := o.switchFor(t, caller)
	standing := &pb.Standing{Switch: counting, Until: counting.GetUntil()}
	stop := state.FindStop(o.switches.Stops, state.Subject{Caller: caller, Server: t.Server}, nobody)
	switch {
	case stop != nil:
		return &pb.Standing{State: "stopped", Cause: strings.TrimSuffix("stopped by "+stop.Operator+": "+stop.Comment, ": ")}
	case counting != nil && !counting.Enabled:
		standing.State = "off"
	case p != nil && p.HoldChanges && !p.Shadow && o.hasChanged(t):
		return &pb.Standing{State: "held", Cause: "its definition has changed, and " + setting(p, "tool.changed", t) + " holds it until an admin accepts that"}
	default:
		standing.State, standing.Cause = byPolicy(t, p, counting != nil)
	}
	if counting != nil {
		standing.Cause = strings.TrimSuffix(switchedBy(counting, t)+"; "+standing.Cause, "; ")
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

// byPolicy returns the state of a tool that no operator keeps from running, and any cause.
func byPolicy(t *pb.KnownTool, p *policy.Policy, isSwitchedOn bool) (state, cause string) {
	var rule string
	switch isDisabled := t.Policy == "disabled" || t.Policy == "" && !t.Enabled; {
	case isDisabled && !isSwitchedOn:
		state, rule = "off", catalog.RuleDisabled
	case t.Mode == "deny":
		state, rule = "refused", "tool.deny"
	case t.Policy == "hidden":
		state, cause = "hidden", "the policy would deny every call"
	case t.Mode == "ask":
		state, rule = "asks", "tool.ask"
	case t.Mode == "auto":
		state = "runs"
	case p == nil && t.Policy == "":
		state = "unknown"
	default:
		state = "by_rules"
	}
	switch {
	case p == nil:
		return state, cause
	case p.Shadow:
		return "runs", "the policy is in shadow mode, and blocks nothing"
	case rule != "" && p.OnlyRecords(rule):
		return "runs", "the rule " + rule + " is in shadow mode"
	case state == "asks" && p.Approval.NeverAsks():
		return "refused", "approval.profile is batch, so nobody can be asked"
	case state == "off" || state == "refused":
		return state, "by " + setting(p, rule, t)
	default:
		return state, cause
	}
}

// setting names the one that a rule goes by, with its line.
func setting(p *policy.Policy, rule string, t *pb.KnownTool) string {
	key, place := p.SettingFor(rule, servername.Given(t.Server), t.Tool)
	if place == "" {
		return cmp.Or(key, "the rule "+rule)
	}
	return wire.UTF8(key + " at " + filepath.Base(place))
}
