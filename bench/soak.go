package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/interlock/interlock/internal/pgtest"
)

const soakTime = 10 * time.Minute

// soak keeps two replicas busy, with a new caller for each call. Retention and the
// sweep of limits and approvals all run.
func (b *bench) soak() {
	postgres := must(pgtest.New())
	defer postgres.Close()
	f := b.startFleet(postgres, 2, "audit: {max_records: 200000}")
	tools := append(slices.Repeat([]string{"echo", "echo", "echo", "once"}, 12), "send", "launch")
	wanted := map[string]string{"echo": "tool.auto", "once": "tool.auto", "send": "tool.ask", "launch": "tool.default"}
	var calls, wrong atomic.Int64
	gauges := []string{"process_resident_memory_bytes", "go_memstats_next_gc_bytes", "go_goroutines"}
	samples := make([][]int64, len(gauges))
	const steps = 100
	for range steps {
		saturate(soakTime/steps, func(int) {
			n := int(calls.Add(1))
			if tool := tools[n%len(tools)]; f.decide(n, tool) != wanted[tool] {
				wrong.Add(1)
			}
		})
		for i, value := range f.gauges(gauges) {
			samples[i] = append(samples[i], value)
		}
	}
	f.stop()
	verify := exec.Command(b.build(interlockPackage), "audit", "verify", "--state", f.state)
	verify.Stdout = os.Stderr
	must(0, verify.Run())
	b.add(fmt.Sprintf("Wrong or failed decisions, of %d in ten minutes", calls.Load()), "", count, wrong.Load(), 0)
	median := func(values []int64) int64 { return slices.Sorted(slices.Values(values))[len(values)/2] }
	for i, name := range []string{"Resident memory", "The heap's goal", "Goroutines"} {
		b.add(name+" of both replicas, in the tenth minute", "the second", []unit{size, size, count}[i],
			median(samples[i][steps*9/10:]), median(samples[i][steps/10:steps*2/10]))
	}
}

// gauges returns the sum of some metrics over the replicas.
func (f *fleet) gauges(names []string) []int64 {
	sums := make([]int64, len(names))
	for _, url := range f.urls {
		response, err := http.Get(url + "/metrics")
		must(0, err)
		text := string(must(io.ReadAll(response.Body)))
		response.Body.Close()
		for i, name := range names {
			var value float64
			_, line, _ := strings.Cut(text, "\n"+name+" ")
			must(fmt.Sscan(line, &value))
			sums[i] += int64(value)
		}
	}
	return sums
}
