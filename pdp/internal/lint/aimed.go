package lint

import (
	"cmp"
	"fmt"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/policy"
)

// AimedRules says in plain words, for each tool, what the Rego rules that name it may do.
// It leaves out a rule that can hold for any tool.
func AimedRules(p *policy.Policy) (map[string][]string, error) {
	e, err := engine.New(p.Rules, engine.Options{Mode: engine.Reference})
	if err != nil {
		return nil, err
	}
	byTool, seen := map[string][]string{}, map[*ast.Rule]bool{}
	for _, r := range readRules(e.Checked()) {
		verb := setVerbs[r.set]
		if verb == "" || seen[r.entry] { // an entry comes before what it depends on
			continue
		}
		seen[r.entry] = true
		text := fmt.Sprintf("the rule %.100s %s", cmp.Or(plainField(r.entry, "rule"), "in Rego"), verb)
		if reason := plainField(r.entry, "reason"); reason != "" {
			text += fmt.Sprintf(" (%.200s)", reason)
		}
		for _, tool := range r.scope {
			byTool[tool] = append(byTool[tool], text)
		}
	}
	return byTool, nil
}

// plainField returns a field of a rule's finding, or "" unless it is written as a string.
func plainField(rule *ast.Rule, name string) string {
	if rule.Head.Key == nil || rule.Head.Key.Get(ast.StringTerm(name)) == nil {
		return ""
	}
	text, _ := rule.Head.Key.Get(ast.StringTerm(name)).Value.(ast.String)
	return string(text)
}

var setVerbs = map[string]string{"deny": "may refuse a call", "ask": "may ask a person", "allow": "may admit a call"}
