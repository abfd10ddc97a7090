package state

import (
	"context"
	"slices"
	"strings"
	"time"
)

// A Scope is whose memory an entry is.
type Scope int

// The scopes. Of entries that are equally new, that of the first counts.
const (
	Session Scope = iota
	Caller
	Global
	scopes
)

var scopeNames = [scopes]string{"session", "caller", "global"}

func (s Scope) String() string { return scopeNames[s] }

// ParseScope takes any other name for the session.
func ParseScope(name string) Scope { return Scope(max(0, slices.Index(scopeNames[:], name))) }

// The names in the memory that rules see in another form.
const (
	// Labels has each label as a key.
	Labels = "interlock.labels"
	// Recent has the session's last calls. It does not count toward the limits.
	Recent = "interlock.recent"
)

// An Owner is the scopes that a call sees.
type Owner struct {
	Caller, Session string
	// Realm keeps apart what must not mix, such as what [ShadowRealm] counts.
	Realm string
	Keys  [scopes]Key
}

// ShadowRealm is that of a policy in shadow mode.
const ShadowRealm = "shadow"

// NewOwner takes an empty session for a call that has none.
func NewOwner(caller, session, realm string) *Owner {
	o := &Owner{Caller: caller, Session: session, Realm: realm}
	o.Keys[Session] = InRealm(realm, caller, session)
	o.Keys[Caller] = NewKey(caller, "", realm, "caller")
	o.Keys[Global] = NewKey("", "", realm, "global")
	return o
}

// InRealm returns the key that some texts have in a realm.
func InRealm(realm string, texts ...string) Key {
	if realm != "" {
		texts = append(texts, realm)
	}
	return NewKey(texts...)
}

// A Place is where a value is in a scope.
type Place struct {
	Name string `json:"name"`
	// Digest is the key's. A key that is a secret is stored masked, and is still found.
	Digest Key `json:"digest"`
}

// PlaceOf returns the place of a key.
func PlaceOf(name, key string) Place { return Place{name, NewKey(key)} }

// An Entry is a value in a scope.
type Entry struct {
	Place
	Key string `json:"key,omitempty"`
	// Value is JSON. It is empty for an entry that is, or is to be, absent.
	Value string `json:"value,omitempty"`
	Scope Scope  `json:"scope,omitempty"`
	// For is for an entry that is being written: its lifetime, or 0 for as long as its scope is in use.
	For time.Duration `json:"for,omitempty"`
	// Time is for one that has been read: when it was written.
	Time int64 `json:"-"`
}

// A Query says what to read of the memory.
type Query struct {
	Places []Place
	// Names asks whether each has any entry, and Whole for all that each has.
	Names, Whole []string
	All          bool
}

// IsEmpty reports whether the query asks for nothing.
func (q *Query) IsEmpty() bool { return len(q.Places)+len(q.Names)+len(q.Whole) == 0 && !q.All }

// Stamps changes whenever anything is written to one of an owner's scopes.
type Stamps [scopes]int64

// A Reading answers a Query, as of one moment.
type Reading struct {
	Stamps  Stamps
	Entries []Entry
	// Names holds those of the query's that have any.
	Names []string

	due []Scope // to be renewed
}

// A Reader reads the state, inside the transaction of a claim or outside any.
type Reader struct {
	store *Store
	tx    *change // or nil
}

// Reader returns one that waits for no writer.
func (s *Store) Reader() Reader { return Reader{store: s} }

func (r Reader) at(ctx context.Context) *change {
	if r.tx != nil {
		return r.tx
	}
	return &change{Conn: r.store.db.Reader, ctx: ctx, now: r.store.now()}
}

// Read answers a query with one statement. It counts as a use of the scopes.
func (r Reader) Read(ctx context.Context, owner *Owner, q Query) (Reading, error) {
	reading, err := r.at(ctx).read(owner, q)
	if err == nil && r.tx == nil {
		err = r.store.renew(ctx, owner, reading.due)
	}
	return reading, err
}

// The kinds of row in the answer to a query.
const (
	scopeRow = iota
	entryRow
	nameRow
)

func (c *change) read(owner *Owner, q Query) (reading Reading, _ error) {
	query, args := q.sql(owner, c.now)
	for row, err := range c.Rows(c.ctx, query, args...) {
		var kind int
		var scope Key
		var renewed int64
		var e Entry
		if err == nil {
			err = row.Scan(&kind, &scope, &e.Name, &e.Digest, &e.Key, &e.Value, &e.Time, &renewed)
		}
		if err != nil {
			return reading, err
		}
		e.Scope = Scope(slices.Index(owner.Keys[:], scope))
		switch kind {
		case scopeRow:
			reading.Stamps[e.Scope] = e.Time
			if c.isDue(renewed) {
				reading.due = append(reading.due, e.Scope)
			}
		case entryRow:
			reading.Entries = append(reading.Entries, e)
		default:
			reading.Names = append(reading.Names, e.Name)
		}
	}
	return reading, nil
}

// MaxPlaces is the most places, and the most names, that a query should have.
const MaxPlaces = 100

func (q *Query) sql(owner *Owner, now time.Time) (string, []any) {
	var s statement
	own := s.add(owner.Keys[Session][:], owner.Keys[Caller][:], owner.Keys[Global][:])
	parts := []string{"SELECT 0, key, '', key, '', '', stamp, renewed FROM scopes WHERE key IN (" + own + ")"}
	if q.IsEmpty() {
		return parts[0], s.args
	}
	// The sum keeps a planner from the index on ends.
	live := " FROM memory WHERE scope IN (" + own + ") AND ends + 0 > " + s.add(now.UnixNano())
	entries := "SELECT 1, scope, name, digest, key, value, time, 0" + live
	if q.All {
		return parts[0] + " UNION ALL " + entries, s.args
	}
	for _, name := range q.Whole {
		parts = append(parts, entries+" AND name = "+s.add(name))
	}
	for _, place := range q.Places {
		parts = append(parts, entries+" AND name = "+s.add(place.Name)+" AND digest = "+s.add(place.Digest[:]))
	}
	for _, name := range q.Names {
		mark := s.add(name)
		parts = append(parts, "SELECT 2, $1, CAST("+mark+" AS text), $1, '', '', 0, 0 WHERE EXISTS (SELECT 1"+live+" AND name = "+mark+")")
	}
	return strings.Join(parts, " UNION ALL "), s.args
}
