package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/interlock/interlock/internal/timing"
	"github.com/interlock/interlock/pdp"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// scaled is a policy with that many tools, each with a rule of its own, that many
// folders, and that many hosts. Calls are spread over all of them.
func (b *bench) scaled(tools, hosts int) *workload {
	var settings, rules, allowed, forbidden strings.Builder
	files := map[string]string{}
	settings.WriteString("tools:\n")
	rules.WriteString("package interlock\n")
	for i := range tools {
		fmt.Fprintf(&settings, "  tool_%d: {args: {url: url, path: write}}\n", i)
		fmt.Fprintf(&rules, `
deny contains {"rule": "limit.%[1]d", "reason": "over the limit"} if {
	input.tool == "tool_%[1]d"
	input.args.amount > %[2]d
}
`, i, 800+i%100)
		fmt.Fprintf(&allowed, "  - ./projects/%d\n", i)
		fmt.Fprintf(&forbidden, "  - ./projects/%d/private\n", i)
		files[fmt.Sprintf("projects/%d/keep", i)] = ""
	}
	fmt.Fprintf(&settings, "allowed_dirs:\n%sforbidden_dirs:\n%sallowed_hosts:\n", &allowed, &forbidden)
	for i := range hosts {
		fmt.Fprintf(&settings, "  - \"%s.host-%d.example.com\"\n", [2]string{"api", "*"}[i%2], i)
	}
	files["rules.yaml"], files["limits.rego"] = settings.String(), rules.String()
	dir := must(os.MkdirTemp(b.dir, "scale"))
	must(0, writeFiles(dir, files))
	return must(openWorkload("scale", dir, 1000, func(r *rand.Rand, dir string, i int) *pb.DecideRequest {
		return request(fmt.Sprintf("tool_%d", i%tools), map[string]any{
			"amount": r.IntN(1000),
			"url":    fmt.Sprintf("https://api.host-%d.example.com/items", r.IntN(hosts*11/10)),
			"path":   fmt.Sprintf("%s/projects/%d/report-%d.txt", dir, r.IntN(tools*11/10), i),
		})
	}))
}

// load returns the time to open a policy and decide each tool's first call, and
// the memory that it then holds. Both are the least of three tries.
func load(w *workload, tools int) (nanos, bytes int64) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // the first only ages what pools hold
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	nanos, bytes = 1<<62, 1<<62
	for range 3 {
		before, start := heap(), time.Now()
		p := must(pdp.Open(w.policy, pdp.WithMemoryState(), pdp.WithoutReload()))
		for _, call := range w.calls[:tools] {
			must(p.Decide(context.Background(), call))
		}
		nanos = min(nanos, time.Since(start).Nanoseconds())
		bytes = min(bytes, heap()-before)
		must(0, p.Close())
	}
	return nanos, bytes
}

func (b *bench) scale() {
	const name = "1,000 tools, 10,000 hosts, 1,000 folders: "
	large, medium, small := b.scaled(1000, 10_000), b.scaled(100, 1000), b.scaled(10, 10)
	for _, w := range []*workload{large, small} {
		must(0, agree(w, nameOPA, func(i int) string { return w.opa.Evaluate(i).Rule }))
		w.opa = nil
	}
	times := timing.Compare(len(large.calls), b.each,
		func(i int) { large.compiled.Evaluate(i) }, func(i int) { small.compiled.Evaluate(i) },
		func(i int) { large.compiled.Decide(i) }, func(i int) { small.compiled.Decide(i) })
	b.add(name+"engine, mean", "10 of each", nanoseconds, times[0].Mean, times[1].Mean)
	b.add(name+"Decide, p50", "10 of each", nanoseconds, times[2].P50, times[3].P50)
	largeTime, largeSize := load(large, 1000)
	mediumTime, mediumSize := load(medium, 100)
	smallTime, smallSize := load(small, 10)
	b.add(name+"load", "10 of each", nanoseconds, largeTime, smallTime)
	b.add(name+"load", "a tenth of each", nanoseconds, largeTime, mediumTime)
	b.add(name+"memory", "10 of each", size, largeSize, smallSize)
	b.add(name+"memory", "a tenth of each", size, largeSize, mediumSize)
}
