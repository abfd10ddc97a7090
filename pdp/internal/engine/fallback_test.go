package engine

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

// evaluators returns the user's rules compiled, and on OPA alone.
func evaluators(policy Policy, options Options) (compiled, reference *Evaluator, err error) {
	user, err := compileUser(policy, Options{})
	if err != nil {
		return nil, nil, err
	}
	e, rules := &Engine{options: options}, newRuleset(user.compiled, user.entries[Tool], user.data, Options{Budget: time.Minute})
	return &Evaluator{runners: []runner{e.compile(rules, nil)}}, &Evaluator{runners: []runner{{ruleset: rules}}}, nil
}

func module(rules string) Policy {
	return Policy{Modules: []File{{Name: "p.rego", Text: "package interlock\n" + rules}}}
}

func TestFallbacksAreDetected(t *testing.T) {
	exploding := "f0(x) := count(x)\n"
	for i := range 40 {
		exploding += fmt.Sprintf(`f%d(x) := f%[2]d(concat("", [x, "a"])) + f%[2]d(concat("", [x, "b"]))`+"\n", i+1, i)
	}
	for _, test := range []struct{ body, helpers, reason, want string }{
		{`not {input.args.a: 1} == {"a": 1, "b": 2}`, "", "p.rego:2: a comparison of two literals", "own"},
		{`not {x | x := to_number(input.args.a)}`, "", "p.rego:2: a comprehension that stands alone", RuleError},
		{`k := input.args.a; not input.args.o == {k: 1, "b": 2}`, "", "p.rego:2: a comparison with an object", "own"},
		{`not costly`, exploding + `costly if { input.args.b; f40("") > 0 }`, "out of time", "own"},
	} {
		var reason error
		options := Options{Budget: 200 * time.Millisecond, OnFallback: func(err error) { reason = err }}
		rules, _, err := evaluators(module(`deny contains {"rule": "own"} if { `+test.body+" }\n"+test.helpers), options)
		if err != nil {
			t.Fatal(err)
		}
		var got Verdict
		rules.Evaluate(parseJSON(t, `{"args": {"a": "x", "o": {}}}`), &got)
		if !strings.Contains(fmt.Sprint(reason), test.reason) || !got.OnOPA || got.Findings[0].Rule != test.want {
			t.Errorf("%s: got %v for the reason %v, want %s for %q", test.body, got.Findings, reason, test.want, test.reason)
		}
	}
}

func TestLiteralWithEqualMembers(t *testing.T) {
	for _, literal := range []string{`{input.args.a, "x"}`, `{data.a, "x"}`, `{input.args.a: 1, "x": 1}`} {
		policy := module(`deny contains {"rule": sprintf("%v", [[1 | some _ in ` + literal + `]])}`)
		policy.Data = parseJSON(t, `{"a": "x"}`)
		compiled, reference, err := evaluators(policy, Options{Budget: time.Minute})
		if err != nil {
			t.Fatal(err)
		}
		var got, want Verdict
		compiled.Evaluate(parseJSON(t, `{"args": {"a": "x"}}`), &got)
		reference.Evaluate(parseJSON(t, `{"args": {"a": "x"}}`), &want)
		if got.Findings[0] != want.Findings[0] {
			t.Errorf("%s: got %v, want %v", literal, got.Findings, want.Findings)
		}
	}
}

// OPA's partial evaluation or its rule index changes the answer of each of these.
func TestErrorsAreNotOptimisedAway(t *testing.T) {
	for _, body := range []string{
		"conflict",
		"not count(input.args.text) == data.text; to_number(input.args.text)",
		"to_number(input.args.text) > 1; data.off",
		`startswith(input.args.n, "/x")`,
		`endswith(input.args.n, "x")`,
		`glob.match("a*", ["/"], input.args.n)`,
		`strings.any_prefix_match(input.args.n, ["/x"])`,
	} {
		policy := module(`allow contains {"rule": "own"} if { ` + body + " }\nconflict := 1 if input.args.n\nconflict := 2 if input.args.text")
		policy.Data = parseJSON(t, `{"off": false, "text": "a"}`)
		compiled, reference, err := evaluators(policy, Options{Budget: time.Minute})
		if err != nil {
			t.Fatal(err)
		}
		for _, rules := range []*Evaluator{compiled, reference} {
			var got Verdict
			rules.Evaluate(parseJSON(t, `{"args": {"n": 1, "text": "abc"}}`), &got)
			if !strings.Contains(got.Findings[0].Reason, "eval_") {
				t.Errorf("%s: got %v, want an error of evaluation", body, got.Findings)
			}
		}
	}
}

// TestOrderAndSpellingAgree has cases in which OPA's answer follows from how it evaluates.
func TestOrderAndSpellingAgree(t *testing.T) {
	for _, c := range []struct {
		term, want string
		onOPA      bool
	}{
		{`[v | some v in {input.args.s: 1, "b": 2}]`, "[2, 1]", true},
		{`[v | some v in {input.args.n, 7}]`, "[7, 1]", true},
		{`[v | some v in {[data.n], [7]}]`, "[[7], [1]]", true},
		{`[v | n := 1; s := "a"; some v in {n, 7, s, "b"}]`, `[7, "b", 1, "a"]`, true},
		{`[v | some v in {[7], 2, {"a": null}}]`, `[2, [7], {"a": null}]`, false},
		{`[1 | input.args.n == 1.0]`, "[1]", false},
		{`{v | some v in {input.args.n, 7}}`, "{1, 7}", false},
		{`[1 | every v in {input.args.n, 7} { v > 1 }]`, "[]", false},
		{`[wrap(v) | some v in [input.args.n, 1.0, [1], [1.0]]]`, "[[1], [1.0], [[1]], [[1.0]]]", false},
	} {
		source := "package interlock\nwrap(x) := [x]\ndeny contains {\"rule\": \"r\", \"reason\": sprintf(\"%v\", [" + c.term + "])}"
		compiled, reference, err := evaluators(Policy{Modules: []File{{Name: "p.rego", Text: source}}, Data: parseJSON(t, `{"n": 1}`)}, Options{Budget: time.Minute})
		if err != nil {
			t.Fatal(err)
		}
		var got, want Verdict
		compiled.Evaluate(parseJSON(t, `{"args": {"s": "a", "n": 1}}`), &got)
		reference.Evaluate(parseJSON(t, `{"args": {"s": "a", "n": 1}}`), &want)
		if got.Findings[0].Reason != c.want || want.Findings[0].Reason != c.want || got.OnOPA != c.onOPA {
			t.Errorf("%s: got %s (on OPA: %v), and OPA %s, want %s", c.term, got.Findings[0].Reason, got.OnOPA, want.Findings[0].Reason, c.want)
		}
	}
}
