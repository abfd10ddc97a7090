package state

import (
	"maps"
	"slices"

	"github.com/interlock/interlock/pdp/internal/database"
)

// A lockSet says of each lock whether it is held alone.
type lockSet map[int64]bool

// add reports whether that has changed the set.
func (set lockSet) add(others lockSet) (grew bool) {
	for lock, alone := range others {
		if held, ok := set[lock]; !ok || alone && !held {
			set[lock] = alone
			grew = true
		}
	}
	return grew
}

// ordered returns them in the order in which all take them: that of the state, that of the memory, and the rest by their numbers.
func (set lockSet) ordered() (locks []database.Lock) {
	first := []int64{database.LockState, database.LockMemory}
	rest := slices.DeleteFunc(slices.Sorted(maps.Keys(set)), func(lock int64) bool { return slices.Contains(first, lock) })
	for _, lock := range append(first, rest...) {
		if alone, ok := set[lock]; ok {
			locks = append(locks, database.Lock{ID: lock, Shared: !alone})
		}
	}
	return locks
}

// excludeClaims waits for those in progress that use memory or budgets, and keeps others out.
func (a Action) excludeClaims() error {
	return a.c.Lock(a.c.ctx, database.Lock{ID: database.LockMemory})
}
