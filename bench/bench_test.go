package main

import (
	"slices"
	"strings"
	"testing"
)

func TestPeersDecideAlike(t *testing.T) {
	for _, w := range newBench(t.TempDir(), 0).workloads {
		for name, p := range peersOf(w) {
			if err := agree(w, name, p); err != nil {
				t.Error(err)
			}
		}
		if agree(w, "a peer that allows all", func(int) string { return "tool.auto" }) == nil {
			t.Errorf("%s: a wrong peer went unnoticed", w.name)
		}
	}
}

func TestOPADecidesUsersPoliciesAlike(t *testing.T) {
	for _, name := range slices.Concat(userPolicies, laterPolicies) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := must(userWorkload(t.TempDir(), name))
			if err := newStockOPA(w).agrees(); err != nil {
				t.Error(err)
			}
			rules := map[string]int{}
			for i := range w.calls {
				outcome := w.compiled.Evaluate(i)
				rules[outcome.Effect+" "+outcome.Rule]++
			}
			t.Log(rules)
			if len(rules) < 3 {
				t.Error("the calls are not varied")
			}
		})
	}
}

func TestRatios(t *testing.T) {
	var r report
	r.add("a", "b", nanoseconds, 1000, 49_000)
	r.add("c", "d", nanoseconds, 1300, 1000)
	var out strings.Builder
	if err := r.print(&out); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"49× less", "1.3× more"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the table lacks %q:\n%s", want, &out)
		}
	}
}

// BenchmarkEngine and BenchmarkDecide are for profiling our side alone.
func BenchmarkEngine(b *testing.B) { each(b, func(w *workload, i int) { w.compiled.Evaluate(i) }) }

func BenchmarkDecide(b *testing.B) { each(b, func(w *workload, i int) { w.compiled.Decide(i) }) }

func each(b *testing.B, operation func(*workload, int)) {
	b.Helper()
	for _, name := range slices.Concat(workloadNames[:2], userPolicies, laterPolicies) {
		b.Run(name, func(b *testing.B) {
			w := must(userWorkload(b.TempDir(), name))
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				operation(w, i%distinctCalls)
			}
		})
	}
}
