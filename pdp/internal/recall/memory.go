// Package recall holds what one decision has read of the state, and shows it to rules as
// [value.Partial] objects. Rules run until they ask for nothing that has not been read. So they do
// no I/O, and a decision reads only what they reach.
package recall

import (
	"cmp"
	"slices"

	"github.com/interlock/interlock/pdp/internal/state"
	"github.com/interlock/interlock/pdp/internal/value"
)

// Memory is what a decision knows of its owner's. The zero Memory knows nothing.
type Memory struct {
	// Stamps is nil until something has been read. If later reads had others, IsTorn is set:
	// together they may show what never was.
	Stamps *state.Stamps
	IsTorn bool
	// Before stands in for what an earlier try of the call has written.
	Before []state.Entry

	names    map[string]*named
	knowsAll bool
	object   value.Value // the last that rules were given
}

// named is what is known of one name.
type named struct {
	isChecked, exists bool // whether it has any entry
	isWhole           bool
	entries           map[state.Key]*entry
	// isAsked says that rules have looked at it, and isMissed that they have found nothing there.
	isAsked, isMissed bool
	object            value.Value
}

type entry struct {
	state.Entry
	// holders is the scopes that have the key, of which the newest speaks.
	holders []state.Scope
	// asked is the key as a rule has spelled it. It differs from a stored one that is masked.
	asked  *string
	parsed value.Value
}

func (m *Memory) named(name string) *named {
	if m.names == nil {
		m.names = map[string]*named{}
	}
	if m.names[name] == nil {
		m.names[name] = &named{isChecked: m.knowsAll, isWhole: m.knowsAll}
	}
	return m.names[name]
}

func (n *named) entry(place state.Place) *entry {
	if n.entries == nil {
		n.entries = map[state.Key]*entry{}
	}
	if n.entries[place.Digest] == nil {
		n.entries[place.Digest] = &entry{Entry: state.Entry{Place: place}}
	}
	return n.entries[place.Digest]
}

// Add takes the answer to a query.
func (m *Memory) Add(q state.Query, reading state.Reading) {
	if m.Stamps == nil {
		m.Stamps = &reading.Stamps
	}
	m.IsTorn = m.IsTorn || *m.Stamps != reading.Stamps
	m.knowsAll = m.knowsAll || q.All
	for _, name := range q.Names {
		m.named(name).isChecked = true
		m.named(name).exists = slices.Contains(reading.Names, name)
	}
	for _, place := range q.Places {
		m.named(place.Name).entry(place)
	}
	for _, name := range q.Whole {
		m.named(name)
	}
	for name, n := range m.names {
		if q.All || slices.Contains(q.Whole, name) {
			n.isChecked, n.isWhole = true, true
		}
	}
	for _, read := range reading.Entries {
		m.named(read.Name).take(read)
	}
	for _, before := range m.Before {
		if e, ok := m.find(before.Place); ok && (e != nil || before.Value != "") {
			n := m.named(before.Name)
			n.entry(before.Place).Entry = before
			n.exists = n.exists || before.Value != ""
		}
	}
}

func (n *named) take(read state.Entry) {
	n.exists = true
	e := n.entry(read.Place)
	if !slices.Contains(e.holders, read.Scope) {
		e.holders = append(e.holders, read.Scope)
	}
	if e.Value == "" || read.Time > e.Time || read.Time == e.Time && read.Scope < e.Scope {
		e.Entry = read
		e.parsed = value.Value{}
	}
}

// find may return nil for a place that is known to be empty.
func (m *Memory) find(place state.Place) (e *entry, isKnown bool) {
	n := m.names[place.Name]
	if n == nil {
		return nil, m.knowsAll
	}
	e = n.entries[place.Digest]
	return e, e != nil || n.isWhole || n.isChecked && !n.exists
}

// Find returns what is at a place, which has no value if that is nothing, and the scopes that have it.
func (m *Memory) Find(place state.Place) (found state.Entry, holders []state.Scope, isKnown bool) {
	e, isKnown := m.find(place)
	if e == nil {
		return state.Entry{Place: place}, nil, isKnown
	}
	return e.Entry, e.holders, true
}

// Keys returns those that are known under a name, sorted. It is never nil.
func (m *Memory) Keys(name string) []string {
	keys := []string{}
	for _, e := range m.named(name).entries {
		if e.Value != "" {
			keys = append(keys, e.Key)
		}
	}
	slices.Sort(keys)
	return keys
}

func isHidden(name string) bool { return name == state.Labels || name == state.Recent }

// Object returns input.state.memory, as far as it is known. The likely names are taken to have
// entries, so that one evaluation shows which of their keys to read.
func (m *Memory) Object(likely ...[]string) value.Value {
	for _, names := range likely {
		for _, name := range names {
			m.named(name)
		}
	}
	object := value.New(value.KindObject)
	for name, n := range m.names {
		n.object = value.Value{}
		if !isHidden(name) && (n.exists || !n.isChecked) {
			n.object = n.newObject()
			object.Put(value.String(name), n.object)
		}
	}
	m.object = value.Partial(object)
	return m.object
}

func (n *named) newObject() value.Value {
	object := value.New(value.KindObject)
	for _, e := range n.entries {
		if e.Value == "" {
			continue
		}
		if !e.parsed.Defined() {
			e.parsed, _ = value.ParseJSON(e.Value) // it was checked before it was stored
		}
		object.Put(value.String(*cmp.Or(e.asked, &e.Key)), e.parsed.OrNull())
	}
	return value.Partial(object)
}

// Wanted returns what rules have asked of the last object, and is not known. Again says that
// they must run again even if that is nothing.
func (m *Memory) Wanted() (q state.Query, again bool) {
	names, whole := m.object.Asked()
	m.object = value.Value{}
	q.All = whole && !m.knowsAll
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if isHidden(name) {
			continue
		}
		n := m.named(name)
		n.isAsked = true
		n.isMissed = n.isChecked && !n.exists
		again = n.want(name, &q) || again
	}
	if q.All || len(q.Names)+len(q.Whole) > state.MaxPlaces {
		q = state.Query{All: true}
	}
	return q, again || !q.IsEmpty()
}

func (n *named) want(name string, q *state.Query) (again bool) {
	keys, whole := n.object.Asked()
	var places []state.Place
	for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
		place := state.PlaceOf(name, key)
		e := n.entries[place.Digest]
		n.isMissed = n.isMissed || e == nil || e.Value == ""
		switch {
		case e == nil && !n.isWhole:
			places = append(places, place)
		case e != nil && e.Value != "" && *cmp.Or(e.asked, &e.Key) != key:
			e.asked = &key
			again = true
		}
	}
	switch {
	case whole && !n.isWhole || len(q.Places)+len(places) > state.MaxPlaces:
		q.Whole = append(q.Whole, name)
	case !n.isChecked:
		q.Names = append(q.Names, name)
		fallthrough
	default:
		q.Places = append(q.Places, places...)
	}
	return again
}

// Asked returns the names that rules have looked at, and whether they found nothing in one of those.
func (m *Memory) Asked(among func(name string) bool) (names []string, missed bool) {
	for name, n := range m.names {
		if n.isAsked && among(name) {
			names = append(names, name)
			missed = missed || n.isMissed
		}
	}
	return names, missed
}
