package main

import (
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

func TestTargets(t *testing.T) {
	var r report
	r.add("a", "b", nanoseconds, 1000, 49_000, faster(50))
	r.add("c", "d", nanoseconds, 1300, 1000, within(1.3))
	var out strings.Builder
	if err := r.print(&out); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"49× less", "50× less: **missed**", "1.3× more", "within 1.3×: met"} {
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
	for _, w := range newBench(b.TempDir(), 0).workloads {
		b.Run(w.name, func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				operation(w, i%distinctCalls)
			}
		})
	}
}
