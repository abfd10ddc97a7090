package lint

import (
	"cmp"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/interlock/interlock/internal/suggest"
	"github.com/interlock/interlock/pdp/internal/analysis"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/toollist"
	"github.com/interlock/interlock/pdp/internal/value"
)

// unremembered warns of a name that rules read in the memory, and none remembers.
func (l *linter) unremembered() {
	compiled, _ := l.engine.Checked()
	remembered := l.engine.Remembered()
	if compiled == nil || slices.Contains(remembered, analysis.Any) {
		return
	}
	if l.policy.Memory.Provenance {
		remembered = append(remembered, policy.ProvenanceNames...)
	}
	for _, p := range l.policy.Memory.Prerequisites {
		remembered = append(remembered, p.Name())
	}
	for _, rule := range analysis.Rules(compiled) {
		if analysis.IsTest(rule) {
			continue
		}
		for _, name := range l.engine.NamesRead(rule) {
			if at := mentionOf(rule, name); at != nil && !slices.Contains(remembered, name) {
				l.warn("never-remembered", at.File, at.Row, "no rule remembers %q, so there is never anything under that name%s", name, suggest.DidYouMean(name, remembered))
			}
		}
	}
}

// mentionOf returns where a rule itself has a name, or nil.
func mentionOf(rule *ast.Rule, name string) (at *ast.Location) {
	ast.WalkTerms(rule, func(term *ast.Term) bool {
		if at == nil && term.Equal(ast.StringTerm(name)) {
			at = cmp.Or(term.Location, rule.Location)
		}
		return false
	})
	return at
}

// unmet warns of a prerequisite that none of the tools could meet, or whose arguments they lack.
func (l *linter) unmet() {
	for _, tool := range l.server.Tools {
		t := l.policy.Tool(l.server.Name, tool.Name, tool.Schema, false, false)
		for _, p := range t.After {
			isMet := func(other toollist.Tool) bool { return p.IsMetBy(l.server.Name, other.Name) }
			if !strings.Contains(p.Tool, "/") && !slices.ContainsFunc(l.server.Tools, isMet) {
				l.warn("unknown-tool", l.settings, p.Line, "%q is to come after %q, which is none of these tools", tool.Name, p.Tool)
			}
		}
		for _, steps := range t.Compared {
			if properties := tool.Schema.Field("properties"); properties.Len() > 0 && !properties.Field(steps[0]).Defined() {
				names := value.Array(properties.Keys()...).Texts()
				l.warn("unknown-argument", l.settings, l.policy.LineOf("tools", tool.Name), "a prerequisite or a budget goes by the argument %q, which the tool %q lacks%s",
					steps[0], tool.Name, suggest.DidYouMean(steps[0], names))
			}
		}
	}
}
