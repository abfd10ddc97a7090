//go:build unix

package main

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/interlock/interlock/internal/pgtest"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

type counts = map[string]int

func TestFleetKeepsOneLimit(t *testing.T) {
	t.Parallel()
	f := startFleet(t, pgtest.URL(t), 3, "tools: {search: {rate_limit: 100/hour}}")
	got := race(1000, 100, func(i int) string { return outcome(f.replicas[i%3].client.Decide(t.Context(), by("a", "search", i))) })
	f.want(got, counts{"allow tool.auto": 100, "deny rate.limit": 900})
	f.stop()
	f.want(len(f.recorded()), 1000)
	if out, err := exec.Command("interlock", "audit", "verify", "--state", f.state).CombinedOutput(); err != nil || !strings.Contains(string(out), "whole: 1000 records") {
		t.Errorf("%v: %s", err, out)
	}
}

func TestReplicaDiesHoldingCalls(t *testing.T) {
	t.Parallel()
	const calls = 12
	f := startFleet(t, pgtest.URL(t), 2, "tools: {send: {mode: ask}}")
	doomed, survivor, outcomes := f.replicas[0], f.replicas[1], make(chan string, 2*calls)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for i := range calls {
		go func() { outcomes <- held(ctx, f.client, by("a", "send", i)) }()
	}
	go func() { outcomes <- held(ctx, doomed.client, by("a", "send", calls)) }()
	holds := func(r *replica) int { return int(f.metric(r, "interlock_held_calls")) }
	f.until("all calls are held", func() bool { return holds(doomed)+holds(survivor) == calls+1 })
	for i := range calls {
		go func() { outcomes <- held(ctx, f.client, by("a", "send", i)) }()
	}
	f.until("their twins are held", func() bool { return holds(doomed)+holds(survivor) == 2*calls+1 })
	if holds(doomed) < 2 {
		t.Fatal("the calls were not spread")
	}

	check(t, doomed.Process.Kill())
	_ = doomed.Wait() // it was killed
	if alone := <-outcomes; !strings.Contains(alone, "Unavailable") {
		t.Errorf("a call with no other replica to go to ended with %s", alone)
	}
	f.until("the other has taken them over", func() bool { return holds(survivor) == 2*calls })
	f.want(f.answer(true, "send"), calls+1)
	f.want(race(calls, 1, func(int) string { return <-outcomes }), counts{"allow approval.approved": calls})
	f.until("the twins ask anew", func() bool { return f.metric(survivor, "interlock_approvals_pending") == calls })
	f.want(f.answer(false, "send"), calls)
	f.want(race(calls, 1, func(int) string { return <-outcomes }), counts{"deny approval.denied": calls})
	f.stop()
	f.recorded()
}

func TestFloodOfAsksAndCallers(t *testing.T) {
	t.Parallel()
	f := startFleet(t, pgtest.URL(t), 2, "tools: {send: {mode: ask}, search: {rate_limit: 1/hour}, echo: {}}")
	// These stand for the start of the flood.
	check(t, pgtest.Exec(f.state, "INSERT INTO approvals SELECT n, '', 'denied', true, 9e18, 0, 0, '' FROM generate_series(1, 4960) AS n"))
	f.want(race(200, 50, func(i int) string { return f.decide(by(fmt.Sprint(i), "send", i)) }), counts{"ask tool.ask": 40, "deny approval.limit": 160})
	f.want(f.decide(by("a", "echo", 0)), "allow tool.auto")

	flood := func(from int) {
		f.want(race(400, 50, func(i int) string { return f.decide(by(fmt.Sprint(from+i/2), "search", i)) }), counts{"allow tool.auto": 200, "deny rate.limit": 200})
	}
	flood(0)
	series := strings.Count(f.metrics(f.replicas[0]), "\ninterlock_")
	flood(1000)
	f.want(strings.Count(f.metrics(f.replicas[0]), "\ninterlock_"), series)

	check(t, pgtest.Exec(f.state, "UPDATE approvals SET open = false WHERE state = 'denied'")) // their time is up
	f.want(f.decide(by("a", "send", 0)), "ask tool.ask")
}

func TestClientThatNeverReads(t *testing.T) {
	t.Parallel()
	f := startFleet(t, pgtest.URL(t), 1, "tools: {echo: {}, search: {rate_limit: 9999/s}}\naudit: {enabled: false}")
	conn, err := grpc.NewClient(f.replicas[0].address, grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithStaticStreamWindowSize(64<<10))
	check(t, err)
	defer conn.Close()
	stream, err := pb.NewDecisionServiceClient(conn).DecideStream(t.Context())
	check(t, err)
	var sent atomic.Int64
	const endless = 1_000_000
	go func() {
		for call := by(strings.Repeat("a", 1000), "echo", 0); sent.Load() < endless && stream.Send(call) == nil; {
			sent.Add(1)
		}
	}()
	f.until("the client is made to wait", func() bool {
		before := sent.Load()
		time.Sleep(300 * time.Millisecond)
		f.want(f.decide(by("b", "search", 0)), "allow tool.auto")
		return sent.Load() == before
	})
	if n := sent.Load(); n > endless/20 {
		t.Errorf("the replica took %d calls whose answers nobody reads", n)
	}
	f.stop()
}
