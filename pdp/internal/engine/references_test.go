package engine

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// TestVariablesInReferencesToRules looks into rules of uneven depth, in each way, under every choice of some heads.
func TestVariablesInReferencesToRules(t *testing.T) {
	heads := []string{`n.a.b`, `n.a[input.args.k]`, `n.b.b`, `n.b.a.b`, `n.b[input.args.k].a`, `n.c`, `n[1].b`}
	references := []string{"n[x]", "n[x][y]", "n[x].b", "n.b[x]", "n[x][y].b", "n[x].a[y]", "n[x][y][y]", "n[x][_]", "data[p].n[x][y]"}
	compared := 0
	for chosen := range 1 << len(heads) {
		var rules strings.Builder
		for i, head := range heads {
			if chosen>>i&1 == 1 {
				fmt.Fprintf(&rules, "%s := {\"b\": %d} if input.args.k\n", head, i)
			}
		}
		for _, reference := range references {
			source := fmt.Sprintf("package p\n%s", &rules)
			policy := module(`deny contains {"rule": "r", "reason": sprintf("%v", [v])} if { p := "p"; x := input.args.x; y := input.args.y; v := ` +
				strings.Replace("data.p."+reference, "data.p.data", "data", 1) + " }")
			policy.Modules = append(policy.Modules, File{Name: "n.rego", Text: source})
			compiled, onOPA, err := evaluators(policy, Options{Budget: time.Minute})
			if err != nil {
				continue
			}
			for _, x := range []string{`"a"`, `"b"`, `"c"`, `1`} {
				for _, y := range []string{`"a"`, `"b"`, `"k"`} {
					var got, want Verdict
					input := fmt.Sprintf(`{"args": {"x": %s, "y": %s, "k": "k"}}`, x, y)
					compiled.Evaluate(parseJSON(t, input), &got)
					onOPA.Evaluate(parseJSON(t, input), &want)
					if !slices.Equal(got.Findings, want.Findings) {
						t.Errorf("%s in\n%son %s: got %q, want %q", reference, &rules, input, got.Findings[0].Reason, want.Findings[0].Reason)
					}
					compared++
				}
			}
		}
	}
	if compared < 1000 {
		t.Errorf("only %d cases were compared", compared)
	}
}
