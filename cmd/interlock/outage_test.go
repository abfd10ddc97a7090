//go:build unix

package main

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/interlock/interlock/internal/pgtest"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// ownFleet has a server of its own, which acknowledges a commit before it is written unless it is told not to.
func ownFleet(t *testing.T, settings string) (*fleet, *pgtest.Server) {
	t.Helper()
	server := pgtest.Own(t, "synchronous_commit=off", "wal_writer_delay=10s")
	state, err := server.Database()
	check(t, err)
	check(t, pgtest.Exec(state, "CHECKPOINT"))
	return startFleet(t, state, 2, settings), server
}

// A load is calls that go on until it is stopped.
type load struct {
	stop    func()
	mu      sync.Mutex
	allowed []string // their decisions' IDs
	counts  counts
}

func (f *fleet) load(tool string) *load {
	ctx, cancel := context.WithCancel(f.Context())
	var group sync.WaitGroup
	l := &load{counts: counts{}, stop: func() {
		cancel()
		group.Wait()
	}}
	for caller := range 4 {
		group.Go(func() {
			for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
				d, err := f.client.Decide(f.Context(), by(fmt.Sprint(caller), tool, 0))
				l.mu.Lock()
				l.counts[outcome(d, err)]++
				if d.GetEffect() == pb.EffectAllow {
					l.allowed = append(l.allowed, d.GetId())
				}
				l.mu.Unlock()
			}
		})
	}
	f.Cleanup(l.stop)
	return l
}

// more waits for an outcome to come again and again.
func (f *fleet) more(l *load, outcome string) {
	f.Helper()
	count := func() int {
		l.mu.Lock()
		defer l.mu.Unlock()
		return l.counts[outcome]
	}
	before := count()
	f.until("calls end in "+outcome, func() bool { return count() > before+20 })
}

// catchUp waits until every process reaches the database, and has written its records.
func (f *fleet) catchUp() {
	f.Helper()
	f.until("the fleet has recovered", func() bool {
		_, err := f.ops.ListTools(f.Context(), new(pb.ListToolsRequest))
		return err == nil && !slices.ContainsFunc(f.replicas, func(r *replica) bool {
			return f.metric(r, "interlock_audit_backlog_records") > 0 || f.metric(r, "interlock_state_up") == 0
		})
	})
}

func (f *fleet) wantOnRecord(loads ...*load) {
	f.Helper()
	recorded := f.recorded()
	for _, l := range loads {
		for _, id := range l.allowed {
			if recorded[id] != 1 {
				f.Fatalf("an allowed call is on record %d times", recorded[id])
			}
		}
	}
}

func TestDatabaseCrashesUnderLoad(t *testing.T) {
	t.Parallel()
	f, server := ownFleet(t, "tools: {echo: {}, send: {mode: ask}}\naudit: {durable: true}")
	waiting := make(chan string)
	go func() { waiting <- held(t.Context(), f.client, by("a", "send", 0)) }()
	f.until("a call waits", func() bool { return f.metric(f.replicas[0], "interlock_approvals_pending") == 1 })
	echoes := f.load("echo")
	for range 2 {
		f.more(echoes, "allow tool.auto")
		check(t, server.Crash())
		f.more(echoes, "deny audit.unavailable")
		check(t, server.Start())
	}
	f.more(echoes, "allow tool.auto")
	echoes.stop()

	f.catchUp()
	f.want(f.answer(true, "send"), 1)
	f.want(<-waiting, "allow approval.approved")
	check(t, server.Crash())
	check(t, server.Start())
	var again string
	f.until("the replicas are back", func() bool {
		again = f.decide(by("a", "send", 0))
		return again != "deny state.unavailable" && again != "deny audit.unavailable"
	})
	f.want(again, "ask tool.ask")
	f.catchUp()
	f.stop()
	f.wantOnRecord(echoes)
}

func TestDatabaseIsDownOrStalls(t *testing.T) {
	t.Parallel()
	f, server := ownFleet(t, "tools: {echo: {}, search: {rate_limit: 9999/s}, once: {rate_limit: 1/day}, off: {enabled: false}}")
	f.want(f.decide(by("a", "once", 0)), "allow tool.auto")
	echoes, searches := f.load("echo"), f.load("search")
	f.more(searches, "allow tool.auto")
	thaw, err := server.Freeze()
	check(t, err)
	defer thaw()
	// That is more than one replica's queue takes while the store works.
	f.want(race(4500, 16, func(int) string { return outcome(f.replicas[0].client.Decide(t.Context(), by("a", "echo", 0))) }), counts{"allow tool.auto": 4500})
	f.more(searches, "deny state.unavailable")
	f.want(f.decide(by("a", "off", 0)), "deny state.unavailable")
	thaw()
	f.more(searches, "allow tool.auto")
	searches.stop()
	echoes.stop()
	f.catchUp()
	f.want(len(echoes.counts), 1)
	check(t, pgtest.Exec(f.state, "CHECKPOINT"))

	check(t, server.Crash())
	during := f.load("echo")
	f.more(during, "allow tool.auto")
	f.want(f.decide(by("a", "once", 1)), "deny state.unavailable")
	check(t, server.Start())
	f.until("the limit counts again", func() bool { return f.decide(by("a", "once", 1)) == "deny rate.limit" })
	during.stop()
	f.want(len(during.counts), 1)
	f.catchUp()
	f.stop()
	f.wantOnRecord(echoes, searches, during)
}
