package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/interlock/interlock/internal/abridge"
	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/internal/database"
)

const (
	// idleLife is how long the entries of a scope that is not in use are kept, unless they have a lifetime.
	idleLife = 24 * time.Hour
	// renewal is how often a use extends that.
	renewal = time.Hour
)

// The limits of one scope.
const (
	MaxEntries = 50_000
	MaxBytes   = 64 << 20
)

// ErrMemoryFull refuses a write past those.
var ErrMemoryFull = errors.New("the memory is full")

// maxShown is the most bytes that are kept of a name which only operators read.
const maxShown = 512

func shown(text string) string { return wire.UTF8(abridge.Text(text, maxShown)) }

func (c *change) isDue(renewed int64) bool { return renewed < c.now.Add(-renewal).UnixNano() }

// lock returns what a writer of a scope holds alone. All who use memory or budgets share that of the global one.
func (o *Owner) lock(scope Scope) int64 {
	if scope == Global {
		return database.LockMemory
	}
	return o.Keys[scope].lock()
}

func (s *Store) renew(ctx context.Context, owner *Owner, due []Scope) error {
	for _, scope := range due {
		locks := lockSet{database.LockMemory: false}
		locks[owner.lock(scope)] = true
		err := s.writeWith(database.Briefly(ctx), false, locks.ordered(), func(c *change) error { return c.renew(owner.Keys[scope]) })
		if err != nil && !errors.Is(err, database.ErrLocked) { // the entries hold for now, and the next call renews them
			return err
		}
	}
	return nil
}

func (c *change) renew(scope Key) error {
	now, ends := c.now.UnixNano(), c.now.Add(idleLife).UnixNano()
	return cmp.Or(
		c.exec("UPDATE memory SET ends = $3 WHERE scope = $1 AND renews AND ends + 0 > $2", scope[:], now, ends),
		c.exec("UPDATE scopes SET renewed = $2, ends = CASE WHEN ends > $3 THEN ends ELSE $3 END WHERE key = $1", scope[:], now, ends))
}

// Touch counts as a use of an owner's scopes. It seldom needs a query, and its failure is the next read's to report.
func (s *Store) Touch(ctx context.Context, owner *Owner) {
	now := s.now()
	if last, ok := s.touched.Load(owner.Keys[Session]); ok && now.Sub(last) < renewal/4 {
		return
	}
	s.touched.Store(owner.Keys[Session], now, 1)
	_, _ = s.Reader().Read(ctx, owner, Query{})
}

// remember writes entries, and removes those that have no value.
func (c *change) remember(owner *Owner, entries []Entry) error {
	for scope := range scopes {
		own := slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return e.Scope != scope })
		if len(own) == 0 {
			continue
		}
		if err := c.rememberIn(owner, scope, own); err != nil {
			return err
		}
	}
	return nil
}

// A usage is how much of its limits a scope has used.
type usage struct{ entries, bytes int64 }

func (u usage) isOver() bool { return u.entries > MaxEntries || u.bytes > MaxBytes }

func (c *change) rememberIn(owner *Owner, scope Scope, entries []Entry) error {
	key := owner.Keys[scope]
	var rows [][]any
	var added usage
	last := c.now.Add(idleLife).UnixNano()
	for _, e := range entries {
		if e.Value == "" {
			if err := c.exec("DELETE FROM memory WHERE scope = $1 AND name = $2 AND digest = $3", key[:], e.Name, e.Digest[:]); err != nil {
				return err
			}
			continue
		}
		size, ends := int64(len(e.Name)+len(e.Key)+len(e.Value)), c.now.Add(cmp.Or(e.For, idleLife)).UnixNano()
		rows = append(rows, []any{key[:], e.Name, e.Digest[:], c.now.UnixNano(), ends, e.For == 0, size, e.Key, e.Value})
		last = max(last, ends)
		if e.Name != Recent {
			added.entries++
			added.bytes += size
		}
	}
	err := c.insert("memory", rows, `ON CONFLICT (scope, name, digest) DO UPDATE SET
		time = excluded.time, ends = excluded.ends, renews = excluded.renews, size = excluded.size, key = excluded.key, value = excluded.value`)
	if err != nil {
		return err
	}
	most, err := c.stamp(owner, scope, added, last)
	if err != nil || added.entries == 0 || !most.isOver() {
		return err
	}
	return c.recount(key, scope)
}

// stamp notes a write to a scope. The usage that it returns still counts what has been replaced, or has ended.
func (c *change) stamp(owner *Owner, scope Scope, added usage, ends int64) (most usage, err error) {
	caller, session := owner.Caller, owner.Session
	if scope != Session {
		session = ""
	}
	if scope == Global {
		caller = ""
	}
	var renewed int64
	err = c.QueryRow(c.ctx, `INSERT INTO scopes VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) ON CONFLICT (key) DO UPDATE SET
		realm = $3, caller = $4, session = $5, stamp = $6, entries = scopes.entries + $7, bytes = scopes.bytes + $8,
		ends = CASE WHEN scopes.ends > $10 THEN scopes.ends ELSE $10 END RETURNING entries, bytes, renewed`,
		owner.Keys[scope][:], scope.String(), owner.Realm, shown(caller), shown(session), newStamp(), added.entries, added.bytes, c.now.UnixNano(), ends,
	).Scan(&most.entries, &most.bytes, &renewed)
	if err == nil && c.isDue(renewed) {
		err = c.renew(owner.Keys[scope])
	}
	return most, err
}

// newStamp is random, since a scope that has been swept starts anew.
func newStamp() int64 { return rand.Int64() | 1 }

func (c *change) recount(key Key, scope Scope) error {
	var used usage
	err := c.QueryRow(c.ctx, "SELECT count(*), CAST(coalesce(sum(size), 0) AS bigint) FROM memory WHERE scope = $1 AND name != $2 AND ends + 0 > $3",
		key[:], Recent, c.now.UnixNano()).Scan(&used.entries, &used.bytes)
	if err == nil && used.isOver() {
		return fmt.Errorf("%w: a %s scope holds at most %d keys and labels, of %d MiB together", ErrMemoryFull, scope, MaxEntries, MaxBytes>>20)
	}
	return cmp.Or(err, c.exec("UPDATE scopes SET entries = $2, bytes = $3 WHERE key = $1", key[:], used.entries, used.bytes))
}

// moveLabels puts those of format 3 in the memory. Whose they are is not known until their session next writes.
func moveLabels(ctx context.Context, tx database.Conn) error {
	rows, err := database.Collect(ctx, tx, func(row database.Row, into *[]any) error {
		var scope Key
		var label string
		var ends int64
		err := row.Scan(&scope, &label, &ends)
		digest := NewKey(label)
		*into = []any{scope[:], Labels, digest[:], ends - idleLife.Nanoseconds(), ends, true, len(Labels + label + "true"), label, "true"}
		return err
	}, "SELECT key, label, max(ends) FROM labels GROUP BY key, label")
	c := change{Conn: tx, ctx: ctx}
	return cmp.Or(err, c.insert("memory", rows, ""),
		c.exec("INSERT INTO scopes SELECT scope, 'session', '', '', '', 1, count(*), sum(size), min(time), max(ends) FROM memory GROUP BY scope"),
		c.exec("DROP TABLE labels"))
}
