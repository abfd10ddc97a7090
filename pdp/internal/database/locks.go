package database

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// The locks that have a name. Any other number is one too.
const (
	lockSchema int64 = 0x696e7465726c6b00 + iota // "interlk"
	// LockState orders all changes to the state but those of memory and budgets.
	LockState
	// LockSweep and LockTrim keep two replicas from tidying up at once.
	LockSweep
	LockTrim
	// LockActions keeps two from moving the record of one action to the log.
	LockActions
	// LockMemory is shared by those changes, unless they touch what all can see.
	LockMemory
)

// A Lock is held to the end of a transaction, alone or shared.
type Lock struct {
	ID     int64
	Shared bool
}

// Lock takes some locks, in their order, before the next statement. All that take several must take them in one order.
func (c Conn) Lock(ctx context.Context, locks ...Lock) error {
	if !c.postgres {
		return nil
	}
	for some := range slices.Chunk(locks, 100) {
		calls, ids := make([]string, len(some)), make([]any, len(some))
		for i, lock := range some {
			function := "pg_advisory_xact_lock"
			if lock.Shared {
				function += "_shared"
			}
			calls[i] = fmt.Sprintf("%s($%d)", function, i+1)
			ids[i] = lock.ID
		}
		if err := c.Exec(ctx, "SELECT "+strings.Join(calls, ", "), ids...); err != nil {
			return err
		}
	}
	return nil
}

// turnOf returns the last lock that is held alone, for which most will be waiting.
func turnOf(locks []Lock) (id int64, ok bool) {
	for _, lock := range slices.Backward(locks) {
		if !lock.Shared {
			return lock.ID, true
		}
	}
	return 0, false
}

// TryLock holds a lock to the end of the transaction, unless another has it.
func (c Conn) TryLock(ctx context.Context, lock int64) (held bool, err error) {
	if !c.postgres {
		return true, nil
	}
	err = c.QueryRow(ctx, "SELECT pg_try_advisory_xact_lock($1)", lock).Scan(&held)
	return held, err
}
