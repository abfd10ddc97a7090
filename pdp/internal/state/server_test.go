package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/interlock/interlock/internal/pgtest"
	"github.com/interlock/interlock/pdp/internal/database"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func TestAnswerIsHeardWithoutAsking(t *testing.T) {
	f := newFixture(t, pgtest.URL(t))
	role := "holder_" + databaseOf(f.place)
	f.must(pgtest.Exec(f.place, "CREATE ROLE "+role+" SUPERUSER LOGIN"))
	holder, err := OpenStill(strings.Replace(f.place, "test@", role+"@", 1))
	f.must(err)
	holder.now, holder.log = f.now, slog.New(slog.DiscardHandler)
	f.must(holder.startFeed(24 * time.Hour))
	defer holder.Close()
	for _, cut := range []bool{false, true} {
		id := f.commit(ask("a")).Approval.Id
		f.eventually("the holder knows of the approval", func() bool {
			known := f.known.Load()
			return known.approvals%3 == 1 && *holder.known.Load() == *known
		})
		signals, stop := holder.subscribe(id)
		if cut { // and it stays cut until the answer has been announced
			f.must(pgtest.Exec(f.place, "ALTER ROLE "+role+" NOLOGIN"))
			f.must(pgtest.Exec(f.place, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = '"+role+"'"))
			f.eventually("the holder has lost the server", func() bool { return holder.Err() != nil })
		}
		f.answer(Answer{ID: id, Approve: true})
		f.must(pgtest.Exec(f.place, "ALTER ROLE "+role+" LOGIN"))
		select {
		case <-signals:
		case <-time.After(time.Minute):
			t.Fatalf("with the connection cut: %v, the answer was never heard", cut)
		}
		stop()
		if state := f.commit(ask("a")).Approval.State; state != pb.ApprovalUsed {
			t.Fatal(state)
		}
	}
}

func TestFrozenTransactionLosesItsLock(t *testing.T) {
	t.Parallel()
	f, holds, thawed := newFixture(t, pgtest.URL(t)), make(chan bool), make(chan bool)
	frozen, ended := f.replica(), make(chan error)
	go func() {
		// A view has no time limit, just as no timer fires in a frozen process.
		ended <- frozen.db.View(t.Context(), func(tx database.Conn) error {
			held, err := tx.TryLock(t.Context(), database.LockState)
			holds <- held
			<-thawed
			return cmp.Or(err, tx.Exec(t.Context(), "SELECT 1"))
		})
	}()
	if !<-holds {
		t.Fatal("the lock was not free")
	}
	f.eventually("another replica can ask", func() bool {
		_, err := f.Commit(t.Context(), ask("a"))
		return err == nil
	})
	close(thawed)
	if <-ended == nil {
		t.Error("the transaction went on without its lock")
	}
}

func TestCutConnectionsFailNoCall(t *testing.T) {
	f := newFixture(t, pgtest.URL(t))
	for range 5 {
		f.commit(Claim{Owner: session(""), Writes: labelling("a")})
		f.must(pgtest.Exec(f.place, "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = current_database() "+
			"AND application_name = 'interlock' AND query NOT IN ('', 'LISTEN interlock') AND query NOT LIKE 'SELECT clock_timestamp()%'"))
		_, err := f.labels(session(""))
		f.must(err)
	}
}

func databaseOf(place string) string {
	return place[strings.Index(place, "@/")+2 : strings.Index(place, "?")]
}

func TestLongOutageIsStale(t *testing.T) {
	t.Parallel()
	server := pgtest.Own(t)
	place, err := server.Database()
	if err != nil {
		t.Fatal(err)
	}
	f := newFixture(t, place)
	id, answered := f.commit(ask("a")).Approval.Id, make(chan *pb.Approval)
	f.must(server.Crash())
	f.eventually("the outage is noticed", func() bool { return f.Err() != nil })
	go func() {
		a, _ := f.Await(context.WithoutCancel(t.Context()), id)
		answered <- a
	}()
	f.must(f.Stale())
	f.pass(maxOutage + time.Second)
	if f.Stale() == nil {
		t.Error("old switches still count")
	}
	f.must(server.Start())
	f.eventually("the outage is over", func() bool { return f.Err() == nil && f.Stale() == nil })
	if a := <-answered; a.GetState() != pb.ApprovalTimeout {
		t.Errorf("a wait through the outage ended with %v", a)
	}
}

func TestURLIsNeverQuoted(t *testing.T) {
	t.Chdir(t.TempDir())
	none := "host=" + t.TempDir()
	for place, want := range map[string]string{
		"postgres://u:s3cret@/db?" + none:                               "failed to connect",
		"postgres:///db?password=s3cret&" + none:                        "failed to connect",
		"postgres://u:1/s3cret@/db?" + none:                             "malformed",
		"postgres://u:a@s3cret@/db?" + none:                             "malformed",
		"postgres://u:a?s3cret@/db?" + none:                             "failed to connect",
		"postgres://u:s3cret%zz@/db?" + none:                            "malformed",
		"postgres://u:s3cret@/db?sslmode=sometimes&" + none + "&port=x": "malformed",
		"postgres://u:s3cret@/db?pool_max_conns=0&" + none:              "pool_max_conns",
		"postgres://?password=s3cret@/db?" + none:                       "malformed",
		"user=u password=s3cret dbname=db":                              "starts with postgres://",
		"mysql://u:s3cret@localhost/db":                                 "starts with postgres://",
	} {
		located, err := Locate(place)
		if err == nil {
			_, err = Open(located, slog.Default())
		}
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%s: got %v, want %q", place, err, want)
		}
	}
}

func TestLaterFormatIsRefused(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.must(f.write(t.Context(), false, func(c *change) error {
			return c.exec(c.Either("PRAGMA user_version = 99", "UPDATE formats SET version = 99"))
		}))
		if _, err := Open(f.place, slog.Default()); err == nil || !strings.Contains(err.Error(), "a later Interlock") {
			t.Errorf("got %v", err)
		}
	})
}

func TestMuchWorkOnADistantServer(t *testing.T) {
	t.Parallel()
	const n = 300
	tools, definitions := make([]*pb.KnownTool, n), make([]Definition, n)
	for i := range n {
		tools[i], definitions[i] = &pb.KnownTool{Tool: fmt.Sprint(i)}, Definition{Tool: fmt.Sprint(i), Text: func() string { return "{}" }}
	}
	slow := func(statement string) *fixture { // as if each row took two round trips of 9 ms
		f := newFixture(t, pgtest.URL(t))
		f.must(f.write(t.Context(), false, func(c *change) (err error) {
			for i := 0; i < n && err == nil && statement == "UPDATE ON approvals"; i++ {
				_, err = c.create(ask(fmt.Sprint(i)).Ask)
			}
			return err
		}))
		f.must(pgtest.Exec(f.place, `CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(0.018); RETURN NULL; END';
			CREATE TRIGGER slow AFTER `+statement+" EXECUTE FUNCTION slow()"))
		return f
	}
	lapsing, remembering, pinning := slow("UPDATE ON approvals"), slow("INSERT ON tools"), slow("INSERT ON definitions")
	var errs [3]error
	var group sync.WaitGroup
	lapsing.pass(time.Hour)
	group.Go(func() { errs[0] = lapsing.write(t.Context(), false, (*change).closeLapsed) })
	group.Go(func() { errs[1] = remembering.Remember(t.Context(), tools) })
	group.Go(func() { _, errs[2] = pinning.Compare(t.Context(), ServerID{}, definitions) })
	group.Wait()
	if errs != [3]error{} {
		t.Error(errs)
	}
}

func TestWatchOutlastsARestore(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		count := func(n int64) {
			f.must(f.write(t.Context(), false, func(c *change) error { return c.exec("UPDATE versions SET approvals = $1", n) }))
			f.must(f.Refresh(t.Context()))
		}
		count(100)
		ctx, found := context.WithTimeout(t.Context(), 10*time.Second)
		defer found()
		var id string
		err := f.WatchApprovals(ctx, func() error {
			count(5)
			id = f.commit(ask("a")).Approval.Id
			return nil
		}, func(ids []string) error {
			if slices.Contains(ids, id) {
				found()
			}
			return nil
		})
		if !errors.Is(err, context.Canceled) {
			t.Errorf("the new approval was not seen: %v", err)
		}
	})
}
