package main

import (
	"context"
	"encoding/json"
	"runtime"
	"sync"
	"testing"

	"github.com/interlock/interlock/internal/timing"
	"github.com/interlock/interlock/pdp"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// The peers of the engine, in the order of the chart.
const (
	nameOurs    = "Interlock"
	namePlain   = "plain Go"
	nameCEL     = "cel-go"
	nameCedar   = "cedar-go"
	nameMinimal = "OPA, minimal rules"
	namePartial = "OPA, partial evaluation"
	nameOPA     = "OPA prepared query"
)

var peerNames = []string{namePlain, nameOurs, nameCEL, nameCedar, nameMinimal, namePartial, nameOPA}

func peersOf(w *workload) map[string]peer {
	return map[string]peer{
		nameOurs:  func(i int) string { return w.compiled.Evaluate(i).Rule },
		nameOPA:   func(i int) string { return w.opa.Evaluate(i).Rule },
		namePlain: plainPeer(w), nameCEL: celPeer(w), nameCedar: cedarPeer(w), nameMinimal: minimalPeer(w), namePartial: partialPeer(w),
	}
}

// engines times the rules alone. It compares means, since a reading of the clock
// would be a large part of one call to the fastest.
func (b *bench) engines() {
	for _, w := range b.workloads {
		peers := peersOf(w)
		var operations []func(int)
		for _, name := range peerNames {
			p := peers[name]
			must(0, agree(w, name, p))
			operations = append(operations, func(i int) { p(i) })
		}
		means := map[string]int64{}
		for i, summary := range timing.Compare(len(w.calls), b.each, operations...) {
			means[peerNames[i]] = summary.Mean
		}
		b.Engines[w.name] = means
		for _, name := range peerNames {
			if name != nameOurs {
				b.add("Engine, "+w.name+", mean", name, nanoseconds, means[nameOurs], means[name])
			}
		}
		b.add("Engine, "+w.name+", most allocations on an allow", "", count, allocations(w), 0)
	}
}

func allocations(w *workload) (most int64) {
	for i := range w.calls {
		if w.compiled.Evaluate(i).Effect == pb.EffectAllow {
			most = max(most, int64(testing.AllocsPerRun(10, func() { w.compiled.Evaluate(i) })))
		}
	}
	return most
}

// writes is one pass over more inputs than the processor's cache holds.
func (b *bench) writes() {
	const name = "5,000 allowed and 5,000 forbidden writes"
	w := must(newWorkload(b.dir, "files", 10_000, allowedOrForbidden))
	must(0, agree(w, nameOPA, func(i int) string { return w.opa.Evaluate(i).Rule }))
	must(0, agree(w, "the generator", func(i int) string { return [2]string{"tool.auto", "path.forbidden"}[i%2] }))
	times := timing.Compare(len(w.calls), b.each,
		func(i int) { w.compiled.Evaluate(i) }, func(i int) { w.opa.Evaluate(i) }, func(i int) { w.compiled.Decide(i) })
	b.add(name+": engine, p50", nameOPA, nanoseconds, times[0].P50, times[1].P50)
	b.add(name+": Decide, p50", "", nanoseconds, times[2].P50, 0)
	b.add(name+": Decide, p99", "", nanoseconds, times[2].P99, 0)
}

// decide times the whole path in this process.
func (b *bench) decide() {
	for _, w := range b.workloads {
		must(0, agree(w, nameOPA, func(i int) string { return w.opa.Decide(i).GetRule() }))
		times := timing.Compare(len(w.calls), b.each, func(i int) { w.compiled.Decide(i) }, func(i int) { w.opa.Decide(i) })
		b.add("Decide, "+w.name+", p50", "the same on OPA", nanoseconds, times[0].P50, times[1].P50)
		b.add("Decide, "+w.name+", p99", "the same on OPA", nanoseconds, times[0].P99, times[1].P99)
		b.add("Decide, "+w.name+", p99", "its p50", nanoseconds, times[0].P99, times[0].P50)
	}
	b.answerAlone()
}

// answerAlone shows how much of a p99 is Go's allocator: it adds to some steady work nothing but an empty answer.
func (b *bench) answerAlone() {
	w := b.workloads[len(b.workloads)-1]
	steady := func(i int) {
		for call := range 8 {
			w.compiled.Evaluate((i + call) % len(w.calls))
		}
	}
	var answer *pb.DecideResponse
	times := timing.Compare(len(w.calls), b.each, steady, func(i int) {
		steady(i)
		answer = new(pb.DecideResponse)
	})
	runtime.KeepAlive(answer)
	b.add("Eight runs of the engine, p99", "their p50", nanoseconds, times[0].P99, times[0].P50)
	b.add("The same and an empty answer, p99", "their p50", nanoseconds, times[1].P99, times[1].P50)
}

// cores compares two callers on two cores with one caller on one.
func (b *bench) cores() {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, w := range b.workloads {
		p := must(pdp.Open(w.policy, pdp.WithMemoryState(), pdp.WithoutReload()))
		b.onCores("Decide on two cores, "+w.name, func(i int) { must(p.Decide(context.Background(), w.calls[i%len(w.calls)])) })
	}
	text := b.workloads[0].compiled.Input(0)
	b.onCores("Work that shares nothing on two cores", func(int) { json.Valid(text) })
}

func (b *bench) onCores(name string, operation func(int)) {
	const calls = 100 * distinctCalls
	on := func(cores int) func(int) {
		return func(int) {
			runtime.GOMAXPROCS(cores)
			var callers sync.WaitGroup
			for range cores {
				callers.Go(func() {
					for i := range calls / cores {
						operation(i)
					}
				})
			}
			callers.Wait()
		}
	}
	times := timing.Compare(1, b.each, on(2), on(1))
	b.add(name+", time a call", "one core", nanoseconds, times[0].P50/calls, times[1].P50/calls)
}
