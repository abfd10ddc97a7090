package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/interlock/interlock/internal/pgtest"
	"github.com/interlock/interlock/pdp"
	"github.com/interlock/interlock/pep"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

const fleetPolicy = `approval: {timeout_seconds: 2}
tools: {echo: {}, search: {rate_limit: 1000000/s}, once: {rate_limit: 1/s}, send: {mode: ask}}
`

// A fleet is replicas on a new database, and a client of them all.
type fleet struct {
	*pep.Client
	state    string
	replicas []server
	urls     []string
}

func (b *bench) startFleet(postgres *pgtest.Server, size int, settings string) *fleet {
	f, dir := &fleet{state: must(postgres.Database())}, must(os.MkdirTemp(b.dir, "f"))
	must(0, writeFiles(dir, map[string]string{"rules.yaml": fleetPolicy + settings}))
	var addresses []string
	for i := range size {
		socket, free := filepath.Join(dir, fmt.Sprint(i)), must(net.Listen("tcp", "127.0.0.1:0"))
		free.Close()
		f.replicas = append(f.replicas, serve(socket, b.build(interlockPackage), "serve", "--policy", filepath.Join(dir, "rules.yaml"),
			"--state", f.state, "--listen", "unix://"+socket, "--http", free.Addr().String()))
		addresses, f.urls = append(addresses, "unix://"+socket), append(f.urls, "http://"+free.Addr().String())
	}
	f.Client = must(pep.Dial(strings.Join(addresses, ",")))
	return f
}

func (f *fleet) stop() {
	f.Close()
	for _, r := range f.replicas {
		must(0, r.Process.Signal(syscall.SIGTERM))
		must(0, r.Wait())
	}
}

func (f *fleet) decide(caller int, tool string) string {
	return must(f.Decide(context.Background(), &pb.DecideRequest{
		Tool: tool, ArgsJson: `{"query":"last week's sales"}`, Principal: &pb.Principal{Id: fmt.Sprint("agent-", caller)},
	})).GetRule()
}

const fleetCallers = 16

// saturate keeps all callers busy for a time, and returns how long each call took, sorted.
func saturate(d time.Duration, call func(caller int)) []time.Duration {
	var times [fleetCallers][]time.Duration
	var group sync.WaitGroup
	end := time.Now().Add(d)
	for caller := range times {
		group.Go(func() {
			for start := time.Now(); start.Before(end); start = time.Now() {
				call(caller)
				times[caller] = append(times[caller], time.Since(start))
			}
		})
	}
	group.Wait()
	return slices.Sorted(slices.Values(slices.Concat(times[:]...)))
}

// stops times an operator's stop until each of three replicas denies.
func (b *bench) stops() {
	postgres := must(pgtest.New())
	defer postgres.Close()
	ctx, f := context.Background(), b.startFleet(postgres, 3, "")
	defer f.stop()
	admin := must(pdp.OpenAdmin(f.state, "bench"))
	defer admin.Close()
	untilAll := func(rule string) {
		for inARow := 0; inARow < len(f.replicas); { // the client asks them in turn
			if inARow++; f.decide(0, "echo") != rule {
				inARow = 0
			}
		}
	}
	var slowest time.Duration
	for range 20 {
		untilAll("tool.auto")
		start := time.Now()
		var command sync.WaitGroup // it goes on to write its record
		command.Go(func() { must(admin.Stop(ctx, new(pb.StopRequest))) })
		untilAll("operator.stop")
		slowest = max(slowest, time.Since(start))
		command.Wait()
		must(admin.Resume(ctx, new(pb.ResumeRequest)))
	}
	b.add("From a stop to its being in force on three replicas, the slowest of 20", "", nanoseconds, int64(slowest), 0)
}

// fleet compares one replica with two, on one PostgreSQL with its default settings.
func (b *bench) fleet() {
	postgres := must(pgtest.New())
	defer postgres.Close()
	fleets := [...]*fleet{b.startFleet(postgres, 1, ""), b.startFleet(postgres, 2, "")}
	for _, load := range []struct {
		name, tool string
		keys       int
	}{{"no limit", "echo", fleetCallers}, {"a limit for each caller", "search", fleetCallers}, {"one limit for all", "search", 1}} {
		var times [len(fleets)][]time.Duration
		var spent time.Duration
		const rounds = 3
		for round := range rounds + 1 {
			for i, f := range fleets {
				before := postgres.ProcessorTime()
				took := saturate(2*b.each, func(caller int) {
					if rule := f.decide(caller%load.keys, load.tool); rule != "tool.auto" {
						panic("a call was decided by " + rule)
					}
				})
				time.Sleep(200 * time.Millisecond) // for the last records
				if round > 0 {                     // the first warms up
					times[i], spent = append(times[i], took...), spent+postgres.ProcessorTime()-before
				}
			}
		}
		rate := func(i int) int64 { return int64(float64(len(times[i])) / (rounds * 2 * b.each).Seconds()) }
		p99 := func(i int) int64 { return int64(slices.Sorted(slices.Values(times[i]))[len(times[i])*99/100]) }
		b.add("Two replicas, "+load.name+": decisions a second", "one replica", count, rate(1), rate(0))
		b.add("Two replicas, "+load.name+": p99", "one replica", nanoseconds, p99(1), p99(0))
		b.add("PostgreSQL's processor time for each of those", "", nanoseconds, int64(spent)/int64(len(times[0])+len(times[1])), 0)
	}
	for _, f := range fleets {
		f.stop()
	}
	b.add("The audit log on PostgreSQL, a record with its indexes", "", size,
		must(pgtest.Number(fleets[0].state, "SELECT pg_total_relation_size('audit') / count(*) FROM audit")), 0)
}
