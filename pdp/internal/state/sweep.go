package state

import (
	"context"
	"fmt"
	"time"

	"github.com/interlock/interlock/pdp/internal/database"
	"github.com/interlock/interlock/pdp/internal/tick"
)

const (
	sweepTime = 10 * time.Second
	// keep is how long an approval that has ended can still be looked up.
	keep = 24 * time.Hour
	// keepChanges bounds them in a flood: one goes after so many changes of others. Each approval has two or more.
	keepChanges = 8 * maxOpen
)

func (s *Store) tidy(ctx context.Context) {
	for wait := time.Second; ; wait = tick.Until(sweepTime) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		if err := s.Sweep(ctx); err != nil && ctx.Err() == nil && s.Err() == nil {
			s.log.Warn("the state cannot be tidied", "cause", err)
		}
	}
}

// Sweep deletes what has stopped counting, a bounded part in each transaction.
func (s *Store) Sweep(ctx context.Context) error {
	now := s.now().UnixNano()
	for _, one := range []struct {
		table, key, due string
		bound           int64
		lock            int64
	}{
		{"budgets", "key", "ends < $1", now, database.LockSweep},
		{"spends", "key, ends, id", "kept < $1", now, database.LockSweep},
		{"memory", "scope, name, digest", "ends < $1", now, database.LockSweep},
		{"scopes", "key", "ends < $1", now, database.LockSweep},
		{"open_calls", "id", "ends < $1", now, database.LockSweep},
		{"repeats", "key", "ends < $1", now, database.LockSweep},
		{"approvals", "id", "open = false AND ends < $1", now - keep.Nanoseconds(), database.LockState},
		{"approvals", "id", "NOT open AND version <= (SELECT approvals FROM versions) - $1", keepChanges, database.LockState},
		{"grants", "caller, tool", "ends < $1", now, database.LockState},
		{"switches", "id", "ends < $1", now, database.LockState},
		{"tools", "server, tool", "ends < $1", now, database.LockState},
	} {
		some := fmt.Sprintf("SELECT %s FROM %s WHERE %s", one.key, one.table, one.due)
		for {
			var due bool
			err := s.db.Reader.QueryRow(ctx, "SELECT EXISTS ("+some+")", one.bound).Scan(&due)
			if due {
				err = s.writeWith(ctx, false, []database.Lock{{ID: one.lock}}, func(c *change) error {
					// To wait for an entry that a call is renewing could be a deadlock.
					return c.exec(fmt.Sprintf("DELETE FROM %s WHERE %s AND (%s) IN (%s LIMIT 1000%s)",
						one.table, one.due, one.key, some, c.Either("", " FOR UPDATE SKIP LOCKED")), one.bound)
				})
			}
			if err != nil {
				return err
			}
			if !due {
				break
			}
		}
	}
	return nil
}
