package authoring_test

import (
	"testing"

	"github.com/interlock/interlock/pdp/authoring"
)

const supportRefunds = `allow contains {"rule": "ok"} if { input.tool == "refund"; "support" in input.principal.roles }`

func TestDeadAllowRules(t *testing.T) {
	const dead = `2 dead-allow the rule "ok" decides nothing for "refund": `
	for settings, cause := range map[string]string{
		"tools: {refund: {}}":                                   `the entry "refund"`,
		"tools: {refund: {mode: auto, rate_limit: 1/min}}":      `the entry "refund"`,
		`tools: {"*": {mode: auto}, refund: {rate_limit: 1/s}}`: `the entry "*"`,
		"tools: {shop/refund: {}}":                              `the entry "shop/refund"`,
		"tools: {refund: {mode: deny}}":                         "its mode is deny",
		"default: allow":                                        "default: allow",
	} {
		wantProblems(t, settings, supportRefunds, nil, dead+cause)
	}
	wantProblems(t, "tools: {refund: {}}", `allow contains {"rule": "ok"} if { startswith(input.tool, "re"); input.principal.id == "a" }`, nil, dead)
	wantProblems(t, "admit: profiled", `allow contains {"rule": "ok"} if { input.tool == "query"; input.principal.id == "a" }`, nil,
		`2 dead-allow the rule "ok" decides nothing for "query": admit: profiled`)

	for _, settings := range []string{"", "tools: {refund: {rate_limit: 1/min}}", "tools: {refund: {mode: ask}, search: {}}", "admit: profiled"} {
		wantProblems(t, settings, supportRefunds, nil)
	}
	wantProblems(t, "tools: {search: {}}", `allow contains {"rule": "ok"} if "admin" in input.principal.roles`, nil)
}

func TestUnusedRules(t *testing.T) {
	wantProblems(t, "", supportRefunds+"\nis_large if input.args.n > 5\nis_large if input.args.m > 5\ntest_it if is_large", nil,
		"3 unused no deny, ask or allow rule uses data.interlock.is_large")
}

func TestNamesThatAreNeverRemembered(t *testing.T) {
	const remembers = `remember contains {"name": "orders", "key": "k", "value": 1}` + "\n"
	wantProblems(t, "", remembers+deny(`input.state.memory.order.k`), nil, `3 never-remembered no rule remembers "order", so there is never anything under that name (did you mean "orders"?)`)
	wantProblems(t, "", remembers+deny(`input.state.memory.orders.k`), nil)
	wantProblems(t, "", `remember contains {"name": input.tool, "key": "k", "value": 1}`+"\n"+deny(`input.state.memory.any.k`), nil)
}

func TestPrerequisitesAndBudgetsAgainstTools(t *testing.T) {
	wantProblems(t, `tools: {"*": {}, mail: {after: bash, budget: {by: to, limit: 1}}}`, "", shop)
	wantProblems(t, `tools: {"*": {}, mail: {after: bahs}}`, "", shop, `1 unknown-tool "mail" is to come after "bahs"`)
	wantProblems(t, `tools: {"*": {}, mail: {budget: {by: too, limit: 1}}}`, "", shop, `1 unknown-argument a prerequisite or a budget goes by the argument "too"`)
}

func TestShadowOfAGuardHasNoEffect(t *testing.T) {
	wantProblems(t, "debug: true\nshadow_rules: [path.protected, path.outside, 'shell.*']", "", nil, "2 no-effect path.protected")
}

func TestConflictingEntries(t *testing.T) {
	mail := []authoring.ToolList{{JSON: []byte(`[{"name": "mail"}]`)}}
	wantProblems(t, `tools: {"ma*": {rate_limit: 1/s}, "*il": {rate_limit: 2/s}}`, "", mail, `1 conflict each call of "mail" is denied`)
}
