package lint

import (
	"fmt"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/interlock/interlock/pdp/internal/analysis"
	"github.com/interlock/interlock/pdp/internal/value"
)

// unused warns of the rules that no decision depends on, once for each name.
func (l *linter) unused() {
	var seen []string
	for _, rule := range l.engine.Unreachable() {
		if path := analysis.Path(rule).String(); !slices.Contains(seen, path) {
			seen = append(seen, path)
			l.warn("unused", rule.Location.File, rule.Location.Row, "no deny, ask or allow rule uses %s, so it never runs", path)
		}
	}
}

// allowRules returns those of the user's that do nothing but admit calls.
func (l *linter) allowRules() []*ast.Rule {
	compiled, _ := l.engine.Checked()
	if compiled == nil {
		return nil
	}
	objections := slices.Concat(compiled.GetRulesExact(setRef("deny")), compiled.GetRulesExact(setRef("ask")))
	used := analysis.Reachable(compiled, objections)
	return slices.DeleteFunc(slices.Clone(compiled.GetRulesExact(setRef("allow"))), func(rule *ast.Rule) bool { return used[rule] })
}

// deadAllows warns of an allow rule whose conditions decide nothing, for a tool that it names.
func (l *linter) deadAllows() {
	_, flow := l.engine.Checked()
	const anyTool = "\x00" // it fits only the entries for all tools
	patterned := append(l.patternedTools(anyTool), anyTool)
	for _, rule := range l.allowRules() {
		tools := flow.Tools(rule)
		if tools == nil {
			tools = patterned
		}
		for _, tool := range tools {
			if cause := l.preempts(tool); cause != "" {
				subject := fmt.Sprintf(" for %q", tool)
				if tool == anyTool {
					subject = ""
				}
				l.warn("dead-allow", rule.Location.File, rule.Location.Row, "%s decides nothing%s: %s", nameOf(rule), subject, cause)
				break
			}
		}
	}
}

// patternedTools returns the listed tools that allow rules pick out by a prefix or the like.
func (l *linter) patternedTools(anyTool string) (tools []string) {
	_, flow := l.engine.Checked()
	rules := l.allowRules()
	for _, e := range l.policy.Entries() {
		isNamed := func(rule *ast.Rule) bool { return slices.Contains(flow.Tools(rule), e.Name) }
		if !e.IsGlob && !slices.ContainsFunc(rules, isNamed) && l.policy.Governs(e.Server, e.Name) && !l.policy.Governs(e.Server, anyTool) {
			tools = append(tools, e.Name)
		}
	}
	return tools
}

// preempts says which setting decides a tool's calls whatever the allow rules say, or is empty.
func (l *linter) preempts(name string) string {
	if l.policy.Default == "allow" {
		return "default: allow admits every call"
	}
	for _, server := range l.servers() {
		tool, entries := l.policy.Tool(server, name, value.Value{}, false, false), l.policy.EntriesFor(server, name)
		switch {
		case tool.Disabled || !l.policy.Governs(server, name):
		case server == "" && tool.Settings.Field("mode").Is("deny"):
			return "its mode is deny, which no allow lifts"
		case tool.Admitted:
			for _, e := range entries {
				if e.AdmitsAll {
					return fmt.Sprintf("the entry %q (%s:%d) admits every call. Remove the entry, or give it restrictions and no mode: auto", e.Key, l.settings, e.Line)
				}
			}
			return "admit: profiled admits every call. List the profiled tools that anyone may call, in its place"
		}
	}
	return ""
}

// servers returns no name, and then those in the entries' keys.
func (l *linter) servers() []string {
	servers := []string{""}
	for _, e := range l.policy.Entries() {
		if !slices.Contains(servers, e.Server) {
			servers = append(servers, e.Server)
		}
	}
	return servers
}

// unshadowable warns of a rule under shadow_rules that cannot be shadowed.
func (l *linter) unshadowable() {
	for _, rule := range l.policy.ShadowRules {
		if !l.policy.CanShadow(rule) {
			l.warn("no-effect", l.settings, l.policy.LineOf("shadow_rules"), "%s guards Interlock itself, and still blocks", rule)
		}
	}
}
