package database

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	redialTime = 250 * time.Millisecond
	// checkTime is how often the server is asked the time, which also shows that it answers, and takes writes.
	checkTime = time.Second
)

// Notify reaches every [DB.Listen] when the transaction commits.
func (c Conn) Notify(ctx context.Context) error {
	if !c.postgres {
		return nil
	}
	return c.Exec(ctx, "NOTIFY interlock")
}

// Listen calls heard for each [Conn.Notify] until ctx ends, and each time that it has
// connected, since it has heard nothing meanwhile. On SQLite it returns at once.
//
// It also keeps [DB.Now] true, and while it cannot reach the server, queries fail without a wait.
func (db *DB) Listen(ctx context.Context, heard func()) {
	for s := db.server; s != nil && ctx.Err() == nil; {
		// A connection that has worked and is cut says nothing of the server.
		if worked, err := s.listen(ctx, heard); ctx.Err() == nil && (!worked || errors.Is(err, context.DeadlineExceeded)) {
			s.down.Store(new(fmt.Errorf("PostgreSQL does not answer: %w", err)))
			heard()
			select {
			case <-ctx.Done():
			case <-time.After(redialTime):
			}
		}
	}
}

func within(ctx context.Context, d time.Duration, do func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, d)
	defer cancel()
	return do(ctx)
}

func (s *server) listen(ctx context.Context, heard func()) (worked bool, err error) {
	conn, err := pgx.ConnectConfig(ctx, s.config)
	if err != nil {
		return false, err
	}
	defer func() { _ = within(ctx, redialTime, conn.Close) }() // it is given up either way
	err = within(ctx, postgresTimeout, func(ctx context.Context) error {
		_, err := conn.Exec(ctx, "LISTEN interlock")
		return err
	})
	if err != nil {
		return false, err
	}
	s.down.Store(nil)
	for heard(); err == nil; {
		_ = within(ctx, checkTime, func(ctx context.Context) error { // the check finds what has gone wrong
			for ; ; heard() {
				if _, err := conn.WaitForNotification(ctx); err != nil {
					return err
				}
			}
		})
		err = within(ctx, postgresTimeout, func(ctx context.Context) error {
			return s.check(func(query string) Row { return conn.QueryRow(ctx, query) })
		})
	}
	return true, err
}

// check fails if the host has become read-only. It also moves this process's idea of the
// server's time, no further than the answer requires.
func (s *server) check(ask func(query string) Row) error {
	var theirs time.Time
	var readOnly bool
	before := time.Now()
	if err := ask("SELECT clock_timestamp(), current_setting('transaction_read_only')::boolean").Scan(&theirs, &readOnly); err != nil {
		return err
	}
	if readOnly {
		s.failovers.Add(1)
		return pgconn.ErrReadOnlyConnection
	}
	s.skew.Store(max(int64(time.Until(theirs)), min(s.skew.Load(), int64(theirs.Sub(before)+time.Microsecond))))
	return nil
}

// Now is the time by the server's clock, so that replicas agree on it.
func (db *DB) Now() time.Time {
	if db.server == nil {
		return time.Now()
	}
	return time.Now().Add(time.Duration(db.server.skew.Load()))
}

// err is why not to try the server, which may be nil.
func (s *server) err() error {
	if s != nil {
		if down := s.down.Load(); down != nil {
			return *down
		}
	}
	return nil
}
