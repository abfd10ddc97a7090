package analysis_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/interlock/interlock/pdp/internal/analysis"
	"github.com/interlock/interlock/pdp/internal/value"
)

const data = `{"roles": {"support": {"tools": ["refund", "note"]}, "ops": {"tools": ["deploy"]}}, "limits": {"amount": 5, "fee": 1}}`

// follow compiles a rule with this body, and its helpers.
func follow(t *testing.T, body, helpers string) (*analysis.Flow, []*ast.Rule) {
	t.Helper()
	compiled, err := ast.CompileModules(map[string]string{"a.rego": "package p\nmain if {\n" + body + "\n}\n" + helpers})
	if err != nil {
		t.Fatal(err)
	}
	document, err := value.ParseJSON(data)
	if err != nil {
		t.Fatal(err)
	}
	return analysis.NewFlow(compiled, document, nil), compiled.GetRulesExact(ast.MustParseRef("data.p.main"))
}

func describe(tools analysis.Scope) string {
	if tools == nil {
		return "any"
	}
	return strings.Join(tools, ",")
}

func TestTools(t *testing.T) {
	for _, c := range [][3]string{
		{`input.tool == "a"`, "", "a"},
		{`"a" == input.tool`, "", "a"},
		{`input.tool in {"a", "b"}; input.tool in ["b", "c"]`, "", "b"},
		{`name := input.tool; name in names`, `names := {"a", "b"}`, "a,b"},
		{`names[input.tool]`, `names := {"a", "b"}`, "a,b"},
		{`names[input.tool] > 1`, `names := {"a": 1, "b": 2}`, "a,b"},
		{`some name in ["a", "b"]; input.tool == name`, "", "a,b"},
		{`some role in input.principal.roles; input.tool in data.roles[role].tools`, "", "deploy,note,refund"},
		{`input.tool in data.roles.ops.tools`, "", "deploy"},
		{`ok`, "default ok := false\nok if input.tool == \"a\"\nok if input.tool == \"b\"", "a,b"},
		{`ok`, `ok if { input.tool == "a" } else := false`, "a"},
		{`is(input.tool)`, `is(name) if name == "a"`, "a"},
		{`is(input.tool)`, "is(\"a\")\nis(\"b\")", "a,b"},
		{`some _ in found`, `found contains 1 if input.tool == "a"`, "a"},
		{`ok with input as {"action": input.tool}`, `ok if input.action == "a"`, "a"},

		// None of these may narrow it.
		{`input.tool != "a"`, "", "any"},
		{`not input.tool == "a"`, "", "any"},
		{`not input.tool in {"a"}`, "", "any"},
		{`same := input.tool == "a"; same == false`, "", "any"},
		{`ok == false`, "default ok := false\nok if input.tool == \"a\"", "any"},
		{`ok`, "default ok := true\nok := false if input.tool == \"a\"", "any"},
		{`ok`, `ok if { input.tool == "a" } else if input.args.b`, "any"},
		{`count(found) == 0`, `found contains 1 if input.tool == "a"`, "any"},
		{`count([1 | input.tool == "a"]) == 0`, "", "any"},
		{`every x in input.args.list { x; input.tool == "a" }`, "", "any"},
		{`input.tool in split("a,b", ",")`, "", "any"},
		{`input.tool in {"a", input.args.name}`, "", "any"},
		{`input.tool in input.principal.scopes`, "", "any"},
		{`some x in [input.tool, input.server]; x == "a"`, "", "any"},
		{`names[input.tool]`, `names := {name: 1 | some name in input.principal.scopes}`, "any"},
		{`ok with input.tool as "a"`, `ok if input.tool == "a"`, "any"},
		{`ok with input as {"tool": "a"}`, `ok if input.tool == "a"`, "any"},
		{`got := names with names as {"b"}; input.tool in got`, `names := {"a"}`, "any"},
	} {
		flow, rules := follow(t, c[0], c[1])
		if got := describe(flow.Tools(rules[0])); got != c[2] {
			t.Errorf("%s\n%s\ngot %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestArguments(t *testing.T) {
	for _, c := range [][3]string{
		{`input.args.amount > 5`, "", "amount:any"},
		{`input.args.amount > 5; input.tool == "a"`, "", "amount:a"},
		{`args := input.args; args.payment.amount > 5`, "", "payment.amount:any"},
		{`some item in input.args.items; item.price > 5`, "", "items.*.price:any"},
		{`every item in input.args.items { item.price > 5 }`, "", "items.*.price:any"},
		{`sum([item.price | some item in input.args.items]) > 5`, "", "items.*.price:any"},
		{`object.get(input.args, "amount", 0) > 5`, "", "amount:any"},
		{`object.get(input, ["args", "a", "b"], 0) > 5`, "", "a.b:any"},
		{`"force" in object.keys(input.args)`, "", "force:any"},
		{`count(object.keys(input.args) & {"force"}) > 0`, "", "force:any"},
		{`some key, _ in input.args; key == "force"`, "", "force:any"},
		{`some key in {"a", "b"}; input.args[key] > 5`, "", "a:any b:any"},
		{`some key, most in data.limits; input.args[key] > most`, "", "amount:any fee:any"},
		{`{"amount": 900} == input.args`, "", "amount:any"},
		{`input.tool == "a"; not small(input.args)`, `small(call) if call.amount < 5`, "amount:a"},
		{`args.amount > 5`, `args := object.union({"amount": 0}, input.args)`, "amount:any"},
		{`some item in items; item.price > 5`, `items contains item if some item in input.args.items`, "items.*.price:any"},
		{`ok with input as {"request": input.args}`, `ok if input.request.amount > 5`, "amount:any"},

		// These names are not those of arguments.
		{`ok with input as {"args": {"amount": 1}}`, `ok if input.args.amount > 5`, ""},
		{`some url in input.facts.urls; url.host == "a"`, "", ""},
		{`some key, _ in input.args; lower(key) == "force"`, "", ""},
	} {
		flow, rules := follow(t, c[0], c[1])
		var got []string
		arguments := flow.Reads("args", rules)
		for _, a := range arguments {
			longer := func(b analysis.Argument) bool {
				return len(b.Steps) > len(a.Steps) && slices.Equal(b.Steps[:len(a.Steps)], a.Steps)
			}
			if a.Steps[len(a.Steps)-1] != analysis.Any && !slices.ContainsFunc(arguments, longer) {
				got = append(got, fmt.Sprint(strings.ReplaceAll(strings.Join(a.Steps, "."), analysis.Any, "*"), ":", describe(a.Tools)))
			}
		}
		if strings.Join(got, " ") != c[2] {
			t.Errorf("%s\n%s\ngot %q, want %q", c[0], c[1], got, c[2])
		}
	}
}
