package main

import (
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/interlock/interlock/internal/timing"
	"github.com/interlock/interlock/pdp"
	"github.com/interlock/interlock/pdp/authoring"
)

// userPolicies holds the folders of Rego as users write it, which the engine is tuned on.
var userPolicies = []string{
	"airline", "builds", "calendar", "clinic", "cloud", "deployments", "expenses", "firewall", "kubernetes", "mail", "payments",
	"refunds", "repository", "roles", "support", "tenants", "terraform", "trading", "warehouse",
}

// laterPolicies holds some that it is not tuned on. They show what to expect of a new policy.
var laterPolicies = []string{"browser", "containers", "hiring", "storage"}

// userWorkload takes its calls from calls.tmpl, after those of earlier.tmpl, and its data from data.json.tmpl.
func userWorkload(parent, name string) (w *workload, err error) {
	if generate := generators[name]; generate != nil {
		return newWorkload(parent, name, distinctCalls, generate)
	}
	w = &workload{name: name, calls: requestsFrom(expand(name, "calls.tmpl", distinctCalls))}
	if w.dir, err = copyPolicy(parent, name); err != nil {
		return nil, err
	}
	for _, data := range expand(name, "data.json.tmpl", 1) {
		if err := os.WriteFile(filepath.Join(w.dir, "data.json"), data, 0o600); err != nil {
			return nil, err
		}
	}
	earlier := requestsFrom(expand(name, "earlier.tmpl", distinctCalls))
	w.policy, w.hasState = w.dir, earlier != nil
	w.compiled, err = authoring.NewWorkloadAfter(w.policy, pdp.EngineCompiled, earlier, w.calls)
	return w, err
}

// users compares Interlock, with its rule library, and OPA on the user's Rego alone.
func (b *bench) users() {
	b.compareWithOPA("the tuned policies", userPolicies)
	b.compareWithOPA("the later policies", laterPolicies)
}

func (b *bench) compareWithOPA(title string, names []string) {
	var engines, decisions [][2]int64
	for _, name := range names {
		w := must(userWorkload(b.dir, name))
		opa := newStockOPA(w)
		must(0, opa.agrees())

		times := timing.Compare(len(w.calls), b.each, func(i int) { w.compiled.Evaluate(i) }, opa.onParsed)
		b.addMeanAndP99("Engine, "+name, nameStock, times)
		b.Users = append(b.Users, userTimes{name, times[0].Mean, times[1].Mean})
		engines = append(engines, [2]int64{times[0].Mean, times[1].Mean})
		if w.hasState { // Decide would read and write it, and OPA would not
			continue
		}
		times = timing.Compare(len(w.calls), b.each, func(i int) { w.compiled.Decide(i) }, opa.onJSON)
		b.addMeanAndP99("Decide, "+name, nameStock+", from JSON", times)
		b.add("Decide, "+name+", p99", "its p50", nanoseconds, times[0].P99, times[0].P50)
		decisions = append(decisions, [2]int64{times[0].Mean, times[1].Mean})
	}
	b.add("Engine, geometric mean of "+title, nameStock, nanoseconds, geometricMean(engines, 0), geometricMean(engines, 1))
	b.add("Decide, geometric mean of "+title, nameStock+", from JSON", nanoseconds, geometricMean(decisions, 0), geometricMean(decisions, 1))
}

func (b *bench) addMeanAndP99(measure, against string, times []timing.Summary) {
	b.add(measure+", mean", against, nanoseconds, times[0].Mean, times[1].Mean)
	b.add(measure+", p99", against, nanoseconds, times[0].P99, times[1].P99)
}

func geometricMean(pairs [][2]int64, side int) int64 {
	var logarithm float64
	for _, pair := range pairs {
		logarithm += math.Log(float64(pair[side])) / float64(len(pairs))
	}
	return int64(math.Round(math.Exp(logarithm)))
}

// dataSize measures all that a policy with large data keeps on the heap, once it has decided some calls.
func (b *bench) dataSize() {
	w := must(userWorkload(b.dir, "tenants"))
	w.compiled = nil
	text := must(os.ReadFile(filepath.Join(w.dir, "data.json")))
	load := func() *authoring.Workload {
		return must(authoring.NewWorkload(w.policy, pdp.EngineCompiled, slices.Clip(w.calls[:16])))
	}
	times := timing.Compare(1, 0, func(int) { load() }, func(int) { parseInput(text) })
	b.add("Loading the tenants policy, p50", "OPA's parsing of its data", nanoseconds, times[0].P50, times[1].P50)

	length := int64(len(text))
	before := liveHeap()
	loaded := load()
	b.add("Memory for the tenants policy", "its data as JSON", size, liveHeap()-before, length)
	runtime.KeepAlive(loaded)
}
