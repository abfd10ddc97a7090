package main

import (
	"path/filepath"
	"testing"

	"github.com/interlock/interlock/pdp"
)

// BenchmarkState is for profiling calls on SQLite.
func BenchmarkState(b *testing.B) {
	dir := b.TempDir()
	must(0, writeFiles(dir, stateful))
	p := must(pdp.Open(dir, pdp.WithState(filepath.Join(dir, ".state")), quiet))
	defer p.Close()
	for n, operation := range statefulCalls(p) {
		b.Run(statefulTools[n].name, func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				operation(i % distinctCalls)
			}
		})
	}
}
