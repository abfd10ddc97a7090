package state

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/interlock/interlock/internal/pgtest"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// The old primary stays up and keeps its connections, but takes no more writes.
func TestFailover(t *testing.T) {
	t.Parallel()
	old := pgtest.Own(t)
	place, err := old.Database()
	if err != nil {
		t.Fatal(err)
	}
	first := newFixture(t, place)
	first.commit(limited("a"))
	next := old.Standby(t)

	// No process goes to a standby, wherever the URL names it.
	f := newFixture(t, pgtest.On(place, old, next))
	idle, standbyFirst := f.replica(), newFixture(t, pgtest.On(place, next, old))
	standbyFirst.commit(limited("b"))
	f.commit(limited("c"))
	f.eventually("the standby has caught up", func() bool {
		n, _ := pgtest.Number(pgtest.On(place, next), "SELECT count(*) FROM spends")
		return n == 3
	})

	f.must(next.Exec("SELECT pg_promote()"))
	f.must(old.Exec("ALTER SYSTEM SET default_transaction_read_only = on"))
	f.must(old.Exec("SELECT pg_reload_conf()"))
	f.eventually("the old primary is read-only", func() bool { return pgtest.Exec(place, "DELETE FROM memory") != nil })

	if f.commit(limited("c")).wait() == 0 || f.commit(limited("d")).wait() > 0 {
		t.Error("the limits are not as they were")
	}
	f.do(func(a Action) error { return a.Switch(&pb.Switch{Tool: "send"}) })
	f.eventually("a replica that only reads has moved too", func() bool { return len(idle.Switches().All) == 1 })
	f.eventually("one that knows no other host says why it fails", func() bool {
		return first.Err() != nil && strings.Contains(first.Err().Error(), "read only")
	})
}

func limited(key string) Claim {
	return Claim{Spends: counted(key, 1)}
}

func TestSessionPooling(t *testing.T) {
	t.Parallel()
	f := newFixture(t, pgtest.Pooled(t, pgtest.URL(t), "pool_mode = session")+"&synchronous_commit=off")
	var settings string
	f.must(f.db.Reader.QueryRow(t.Context(), "SELECT concat_ws(' ', current_schema(), current_setting('synchronous_commit'), "+
		"current_setting('idle_in_transaction_session_timeout'))").Scan(&settings))
	if settings != "interlock off 5s" {
		t.Errorf("the session has %s", settings)
	}
	listener, err := OpenStill(f.place)
	f.must(err)
	defer listener.Close()
	listener.log = f.log
	f.must(listener.startFeed(100 * 365 * 24 * time.Hour))
	for n := range 2 { // by the second, it has its connection
		f.do(func(a Action) error { return a.Switch(&pb.Switch{Tool: strings.Repeat("x", n+1)}) })
		f.eventually("NOTIFY has come through", func() bool { return len(listener.Switches().All) == n+1 })
	}
}

func TestOtherPoolingIsRefused(t *testing.T) {
	t.Parallel()
	place := pgtest.URL(t)
	for _, settings := range [][]string{
		{"pool_mode = transaction"}, {"pool_mode = statement"}, {"pool_mode = transaction", "server_round_robin = 1", "min_pool_size = 3"},
	} {
		if _, err := Open(pgtest.Pooled(t, place, settings...), slog.Default()); err == nil || !strings.Contains(err.Error(), "pool_mode=session") {
			t.Errorf("%s: got %v", settings, err)
		}
	}
}
