package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/interlock/interlock/internal/leaktest"
	"github.com/interlock/interlock/internal/pgtest"
)

func TestMain(m *testing.M) { leaktest.Main(m, pgtest.Stop) }

const table = "CREATE TABLE numbers (n bigint PRIMARY KEY)"

var numbers = Schema{Name: "numbers", Migrations: []Migration{{SQLite: table, Postgres: table}}}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, place string) *DB {
	t.Helper()
	db, err := Open(t.Context(), place, numbers)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

func add(ctx context.Context, tx Conn, all ...int) (err error) {
	for _, n := range all {
		err = cmp.Or(err, tx.Exec(ctx, "INSERT INTO numbers VALUES ($1)", n))
	}
	return err
}

func TestAFailedTransactionLeavesNothing(t *testing.T) {
	pgtest.Stores(t, func(t *testing.T, place string) {
		db := open(t, place)
		cancelled, cancel := context.WithCancel(t.Context())
		defer cancel()
		for name, change := range map[string]func(context.Context, Conn) error{
			"a statement fails": func(ctx context.Context, tx Conn) error { return add(ctx, tx, 1, 2, 1, 3) },
			"a later one fails": func(ctx context.Context, tx Conn) error {
				return cmp.Or(add(ctx, tx, 1), tx.Flush(ctx), add(ctx, tx, 1))
			},
			"the change fails": func(ctx context.Context, tx Conn) error {
				return cmp.Or(add(ctx, tx, 1), tx.Flush(ctx), errors.New("no"))
			},
		} {
			if db.Write(t.Context(), true, nil, change) == nil {
				t.Errorf("%s, and it is committed", name)
			}
		}
		err := db.Write(cancelled, false, nil, func(ctx context.Context, tx Conn) error {
			defer cancel()
			return cmp.Or(add(ctx, tx, 1), tx.Flush(ctx))
		})
		if !errors.Is(err, context.Canceled) {
			t.Errorf("after a cancellation: %v", err)
		}
		must(t, db.Write(t.Context(), false, nil, func(ctx context.Context, tx Conn) error { return add(ctx, tx, 7) }))
		if all, err := Collect(t.Context(), db.Reader, Column[int], "SELECT n FROM numbers"); !slices.Equal(all, []int{7}) {
			t.Errorf("the table has %v (%v)", all, err)
		}
	})
}

func TestAPreparedQueryCanRunInsideItself(t *testing.T) {
	const query = "SELECT n FROM numbers WHERE n >= $1 ORDER BY n"
	var got []string
	must(t, open(t, t.TempDir()).Write(t.Context(), false, nil, func(ctx context.Context, tx Conn) error {
		must(t, add(ctx, tx, 1, 2, 3))
		for range 2 {
			for row := range tx.Rows(ctx, query, 2) {
				n := 0
				must(t, row.Scan(&n))
				inner, err := Collect(ctx, tx, Column[int], query, n)
				must(t, err)
				for i := range maxPrepared {
					must(t, tx.Exec(ctx, fmt.Sprint("SELECT ", i)))
				}
				got = append(got, fmt.Sprint(inner))
			}
		}
		return nil
	}))
	if fmt.Sprint(got) != "[[2 3] [3] [2 3] [3]]" {
		t.Errorf("got %v", got)
	}
}

type countingConn struct {
	net.Conn
	writes *atomic.Int32
}

func (c countingConn) Write(data []byte) (int, error) {
	c.writes.Add(1)
	return c.Conn.Write(data)
}

func TestLockingReadingAndWritingTakeTwoRoundTrips(t *testing.T) {
	db, writes := open(t, pgtest.URL(t)), new(atomic.Int32)
	must(t, db.writers.Close())
	db.server.config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		return countingConn{conn, writes}, err
	}
	db.writers = db.server.pool(1)
	fewest := int32(100) // the first prepares its statements, and one after a pause pings
	for range 5 {
		writes.Store(0)
		must(t, db.Write(t.Context(), true, []Lock{{ID: 1}, {ID: 2, Shared: true}}, func(ctx context.Context, tx Conn) error {
			var count int
			must(t, tx.QueryRow(ctx, "SELECT count(*) FROM numbers").Scan(&count))
			return add(ctx, tx, count, count+1)
		}))
		fewest = min(fewest, writes.Load())
	}
	if fewest != 2 {
		t.Errorf("it takes %d", fewest)
	}
}
