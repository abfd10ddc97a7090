package lint

import (
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/toollist"
	"github.com/interlock/interlock/pdp/internal/value"
)

// failsOpen warns of a deny or an ask that objects unless an argument is acceptable, or
// if it is past a bound, and so does not object if the argument is missing.
func (l *linter) failsOpen(rules []reach) {
	for _, r := range rules {
		if !r.needed || !objects(r) && r.set != "spend" {
			continue
		}
		var warned []mention
		lost := slices.Concat(r.doubted, r.compared)
		if r.set == "spend" { // it spends nothing without its key or its amount
			lost = r.needs
		}
		for _, arg := range lost {
			meant := slices.ContainsFunc(rules, func(other reach) bool {
				return other.entry == r.entry && other.needed && slices.ContainsFunc(other.tested, arg.is)
			})
			tools := r.scope
			if tools == nil {
				tools = []string{""}
			}
			passes := slices.ContainsFunc(tools, func(tool string) bool { return !l.requires(tool, arg) && !l.catches(rules, r, tool, arg) })
			if !meant && passes && !slices.ContainsFunc(warned, arg.is) {
				warned = append(warned, arg)
				l.warn("fail-open", arg.at.File, arg.at.Row, "%s fails open: if input.args.%s is missing, this condition is undefined and the call passes. "+
					"Negate a rule that says what is acceptable, or require the argument in the tool's schema", nameOf(r.entry), strings.Join(arg.steps, "."))
			}
		}
	}
}

func objects(r reach) bool { return r.set == "deny" || r.set == "ask" }

// requires reports whether a role or a schema denies a tool's calls that lack an argument.
func (l *linter) requires(name string, arg mention) bool {
	var server string
	var listed value.Value
	if l.server != nil {
		server = l.server.Name
		if at := slices.IndexFunc(l.server.Tools, func(t toollist.Tool) bool { return t.Name == name }); at >= 0 {
			listed = l.server.Tools[at].Schema
		}
	}
	if l.policy.EntryFor(server, name) == "" && server == "" { // its entry may name its server
		for _, e := range l.policy.Entries() {
			if e.Name == name {
				server = e.Server
			}
		}
	}
	tool := l.policy.Tool(server, name, listed, false, false)
	hasRole := slices.ContainsFunc(tool.Args, func(a policy.Arg) bool { return !a.Optional && startsWith(a.Steps, arg.steps) })
	return hasRole || toollist.Requires(listed, arg.steps) || toollist.Requires(tool.Schema.Document(), arg.steps)
}

func startsWith(steps, start []string) bool {
	return len(steps) >= len(start) && slices.Equal(steps[:len(start)], start)
}

// catches reports whether other rules see to a call that lacks an argument: one may
// object to that, or none would admit it. An empty name stands for any tool.
func (l *linter) catches(rules []reach, open reach, tool string, arg mention) bool {
	covers := func(m mention) bool { return startsWith(m.steps, arg.steps) }
	needs := map[*ast.Rule]bool{} // by allow rule
	for _, r := range rules {
		switch {
		case tool != "" && !r.scope.Has(tool), r.summary == open.summary, r.entry == open.entry && !r.needed:
		case objects(r) && (r.needed && slices.ContainsFunc(r.defaulted, covers) || !r.needed && slices.ContainsFunc(r.args, covers)):
			return true
		case r.set == "allow" && r.needed:
			needs[r.entry] = needs[r.entry] || slices.ContainsFunc(r.needs, covers)
		}
	}
	for _, needed := range needs {
		if !needed {
			return false
		}
	}
	return len(needs) > 0 && l.policy.Default != "allow" && tool != "" && !l.policy.Tool("", tool, value.Value{}, false, false).Admitted
}
