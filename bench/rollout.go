package main

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/interlock/interlock/pdp"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

var quiet = pdp.WithLogger(slog.New(slog.DiscardHandler))

// numbered writes a policy whose settings and Rego each show its number: the first in the
// row limit of a query, and the second in the rule that allows it.
func numbered(dir string, n int) {
	must(0, writeFiles(dir, map[string]string{
		"rules.yaml": fmt.Sprintf("sql: {max_rows: %d}", n),
		"own.rego":   fmt.Sprintf("package interlock\nallow contains {\"rule\": \"a.%d\", \"reason\": \"\"} if input.tool == \"query\"", n),
	}))
}

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // for the pools
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// reload swaps the policy under two callers that never rest, with the audit log on.
func (b *bench) reload() {
	ctx, dir := context.Background(), must(os.MkdirTemp(b.dir, "reload"))
	numbered(dir, 1)
	p := must(pdp.Open(dir, pdp.WithState(filepath.Join(dir, ".state")), pdp.WithoutReload(), quiet))
	query := request("query", map[string]any{"sql": "SELECT a FROM t"})
	var calls, wrong atomic.Int64
	swap := func(from, to int) int64 {
		var over atomic.Bool
		var callers sync.WaitGroup
		for range 2 {
			callers.Go(func() {
				for last := new(pb.DecideResponse); !over.Load(); calls.Add(1) {
					d := must(p.Decide(ctx, query))
					if d.GetEffect() != pb.EffectAllow || d.GetArgsJson() != `{"sql":"SELECT a FROM t LIMIT `+d.GetRule()[2:]+`"}` ||
						(d.GetRevision() == last.GetRevision()) != (d.GetRule() == last.GetRule()) {
						wrong.Add(1)
					}
					last = d
				}
			})
		}
		for n := from; n <= to; n++ {
			numbered(dir, n)
			must(0, p.Reload(ctx))
		}
		over.Store(true)
		callers.Wait()
		time.Sleep(time.Second) // for the audit log's queue
		return liveHeap()
	}
	before, after := swap(2, 101), swap(102, 1101)
	b.add(fmt.Sprintf("Of %d calls in 1,100 reloads, those that failed or mixed revisions", calls.Load()), "", count, wrong.Load(), 0)
	b.add("The live heap after 1,000 reloads", "before them", size, after, before)
	must(0, p.Close())

	p = must(pdp.Open(dir, pdp.WithMemoryState(), quiet))
	var slowest time.Duration
	for n := range 10 {
		must(p.Decide(ctx, query))
		numbered(dir, n+1)
		start := time.Now()
		for old := p.Revision(); p.Revision() == old; {
			time.Sleep(time.Millisecond)
		}
		slowest = max(slowest, time.Since(start))
	}
	b.add("From a saved file to its being in force, the slowest of 10", "", nanoseconds, int64(slowest), 0)
	must(0, p.Close())
}

// replay records file writes, and one call in ten with a rate limit and a label.
func (b *bench) replay() {
	ctx, dir := context.Background(), must(os.MkdirTemp(b.dir, "replay"))
	const settings = "allowed_dirs: [.]\naudit: {max_records: 2000000}\ntools: {write_file: {}, send: {rate_limit: 100/s, labels: [private]}}\n"
	must(0, writeFiles(dir, map[string]string{"old.yaml": settings, "new.yaml": settings + "read_only_dirs: [7]"}))
	state, done := filepath.Join(dir, "state"), 0
	measure := func(records int) (nanos, peak int64) {
		p := must(pdp.Open(filepath.Join(dir, "old.yaml"), pdp.WithState(state), quiet))
		for ; done < records; done++ {
			call := write(filepath.Join(dir, strconv.Itoa(done%10), strconv.Itoa(done)), 20)
			if done%10 == 0 {
				call = &pb.DecideRequest{Tool: "send", Session: strconv.Itoa(done / 1000)}
			}
			must(p.Decide(ctx, call))
		}
		must(0, p.Close())

		var out bytes.Buffer
		cmd := exec.Command(b.build(interlockPackage), "replay", "--json", "--policy", filepath.Join(dir, "new.yaml"), "--state", state)
		start := time.Now()
		cmd.Stdout, cmd.Stderr = &out, os.Stderr
		must(0, cmd.Start())
		for now := int64(1); now > 0; time.Sleep(10 * time.Millisecond) {
			now = memory(cmd.Process.Pid, "VmHWM")
			peak = max(peak, now)
		}
		must(0, cmd.Wait())
		if want := fmt.Sprintf(`{"total":%d,"changed":%d,"unjudged":0}`, records, records/10); !bytes.Contains(out.Bytes(), []byte(want)) {
			panic(fmt.Errorf("replay printed %s, not %s", &out, want))
		}
		return int64(time.Since(start)), peak
	}
	tenthTime, tenthPeak := measure(100_000)
	nanos, peak := measure(1_000_000)
	b.add("Replaying a million records", "a tenth of them", nanoseconds, nanos, tenthTime)
	b.add("The same, peak resident memory", "a tenth of them", size, peak, tenthPeak)
}
