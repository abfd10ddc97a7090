package engine

import (
	"testing"
	"time"
)

func TestAFunctionHasOneResultWhateverIsWanted(t *testing.T) {
	const helpers = `
ordered(x) := 1 if x else := 2
default filled(_) := 2
filled(x) := 1 if x
partial(x) := 1 if x == 1 else := 2 if x == 2
outer(x) := ordered(x)
later(x) := 0 if not x else := 1 if ordered(x, 2)
of_ordered contains ordered(input.args.yes)
of_filled contains filled(input.args.yes)`
	for condition, want := range map[string]bool{
		"of_ordered[2]": false, "of_ordered[1]": true, "of_filled[2]": false, "of_filled[1]": true,
		"ordered(input.args.yes, 2)": false, "ordered(input.args.no, 2)": true, "outer(input.args.yes, 2)": false,
		"y := 2; filled(input.args.yes, y)": false, "[1 | ordered(input.args.yes, 2)] == []": true,
		"later(input.args.yes)": false, "{1 | ordered(input.args.yes, 2)} == set()": true, "{1: 1 | ordered(input.args.yes, 2)} == {}": true,
		"not ordered(input.args.yes, 2)": true, "not ordered(input.args.yes, 1)": false, "not partial(input.args.yes, 2)": true,
		"ordered(input.args.yes, _)": true, "every x in [input.args.yes] { ordered(x, 2) }": false,
		"ordered(input.args.yes, 2) with input.args.yes as false": true, "not of_ordered[2] with input.args.yes as false": false,
		"not ordered(input.args.yes, 2) with input.args.yes as false": false,
	} {
		compiled, reference, err := evaluators(module(`deny contains {"rule": "own"} if { `+condition+" }"+helpers), Options{Budget: time.Minute})
		if err != nil {
			t.Fatal(err)
		}
		for name, rules := range map[string]*Evaluator{"compiled": compiled, "OPA": reference} {
			var got Verdict
			rules.Evaluate(parseJSON(t, `{"args": {"yes": true, "no": false}}`), &got)
			if holds := got.Findings[0].Rule == "own"; holds != want || !holds && got.Findings[0].Reason != errUndecided.Error() {
				t.Errorf("%s, %s: got %v", condition, name, got.Findings)
			}
		}
	}
}
