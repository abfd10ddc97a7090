// Package state is what the decision point remembers between calls: approvals,
// grants, tool switches, pinned definitions, memory, budgets, stops, live data and revisions. All
// processes that open one location share it.
package state

import (
	"context"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/interlock/interlock/pdp/internal/cache"
	"github.com/interlock/interlock/pdp/internal/database"
	"github.com/interlock/interlock/pdp/internal/tick"
)

// A Store is one process's access to the state. It is safe for concurrent use.
type Store struct {
	db     *database.DB
	log    *slog.Logger
	now    func() time.Time
	outage atomic.Pointer[outage]
	// usedUp is until when some budget has been found used up, by the first byte of its key.
	usedUp [256]atomic.Int64
	// queues holds the claims that wait, by the first byte of their budget's or their session's key.
	queues [256]queue
	// touched is when this process last used each session's memory.
	touched cache.Map[Key, time.Time]
	feed
}

// Open opens or creates the state in a location that [Locate] has returned, or in memory if that is empty.
func Open(location string, log *slog.Logger) (*Store, error) { return OpenAt(location, log, nil) }

// OpenAt is Open with another clock, unless that is nil.
func OpenAt(location string, log *slog.Logger, now func() time.Time) (*Store, error) {
	s, err := OpenStill(location)
	if err != nil {
		return nil, err
	}
	s.log = log
	if now != nil {
		s.now = now
	}
	if err := s.startFeed(tick.Idle); err != nil {
		_ = s.db.Close()
		return nil, err
	}
	return s, nil
}

// OpenStill opens the state to be read. It neither follows changes nor tidies up.
func OpenStill(location string) (*Store, error) {
	db, err := database.Open(context.Background(), location, Schema)
	if err != nil {
		return nil, err
	}
	s := &Store{db: db, now: db.Now}
	s.touched.Limit = 10_000
	return s, nil
}

// Close releases the store. Waits end with an error.
func (s *Store) Close() error {
	if s.stop != nil {
		s.stop()
		s.running.Wait()
	}
	return s.db.Close()
}

// A Subject is a caller's use of a tool.
type Subject struct{ Caller, Server, Tool string }

// A change is a transaction in progress. On PostgreSQL its first error is the cause
// of all that follow.
type change struct {
	database.Conn
	ctx context.Context
	// now is in order across processes under the state's lock. Memory and budgets take one that is from before their locks.
	now time.Time
	// announces says that the feed has something new to find.
	announces bool
}

// rowsAtOnce bounds a transaction that takes statements for each of its rows. It must end
// in time on a distant server, and others wait for its lock.
const rowsAtOnce = 100

// write runs a transaction that excludes all others, but those of memory and budgets.
func (s *Store) write(ctx context.Context, durable bool, do func(*change) error) error {
	return s.writeWith(ctx, durable, []database.Lock{{ID: database.LockState}}, do)
}

func (s *Store) writeWith(ctx context.Context, durable bool, locks []database.Lock, do func(*change) error) error {
	var c change
	err := s.db.Write(ctx, durable, locks, func(ctx context.Context, tx database.Conn) error {
		if slices.Contains(locks, database.Lock{ID: database.LockState}) {
			if err := tx.Flush(ctx); err != nil {
				return err
			}
		}
		c = change{Conn: tx, ctx: ctx, now: s.now()}
		if err := do(&c); err != nil || !c.announces {
			return err
		}
		return tx.Notify(ctx)
	})
	if err == nil && c.announces {
		s.poke()
	}
	return err
}

func (c *change) exec(query string, args ...any) error { return c.Exec(c.ctx, query, args...) }

// announce counts a change in a column of the versions.
func (c *change) announce(kind string) error {
	c.announces = true
	return c.exec("UPDATE versions SET " + kind + " = " + kind + " + 1")
}
