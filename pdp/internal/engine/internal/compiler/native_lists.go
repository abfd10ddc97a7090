package compiler

import (
	"slices"
	"unicode/utf8"

	"github.com/interlock/interlock/pdp/internal/value"
)

func nativeCount(m *machine, n *node) *node {
	switch a := m.slots[n.a]; {
	case a.IsCollection():
		return n.yield(m, value.Int(int64(a.Len())))
	case a.IsString():
		m.clock.charge(len(a.Str()))
		return n.yield(m, value.Int(int64(utf8.RuneCountInString(a.Str()))))
	default:
		return stepBuiltin(m, n)
	}
}

func nativeMember(m *machine, n *node) *node {
	member, list := m.slots[n.a], m.slots[n.b]
	if member.IsString() && (list.Kind() == value.KindArray || list.Len() <= value.ScanLimit) {
		return n.answer(m, value.IndexOf(list.Values(), member.Str()) >= 0)
	}
	return n.answer(m, list.Has(member))
}

// nativeEntry is `key, val in collection`, for an object.
func nativeEntry(m *machine, n *node) *node {
	object := m.slots[n.c]
	if object.Kind() != value.KindObject {
		return stepBuiltin(m, n)
	}
	at := object.Find(m.slots[n.a])
	return n.answer(m, at >= 0 && value.Equal(object.At(at), m.slots[n.b]))
}

// extreme takes the last of equal elements, which may be spelled differently.
//
//go:noinline
func extreme(sign int) step {
	return ofOne(func(m *machine, list value.Value) value.Value {
		if !isList(list) {
			return unsure
		}
		m.clock.charge(list.Len())
		best := unsure
		for i, element := range list.Values() {
			if i == 0 || sign*value.Compare(element, best) >= 0 {
				best = element
			}
		}
		return best
	})
}

// sort is unsure of equal elements that are spelled differently.
func (m *machine) sort(list value.Value) value.Value {
	if !isList(list) {
		return unsure
	}
	m.clock.charge(list.Len())
	sorted := m.arena.ArrayOf(list.Values()...)
	elements := sorted.Values()
	slices.SortFunc(elements, value.Compare)
	for i := 1; i < len(elements); i++ {
		if value.Equal(elements[i-1], elements[i]) && !value.Same(elements[i-1], elements[i]) {
			return unsure
		}
	}
	return sorted
}

func (m *machine) arrayConcat(a, b value.Value) value.Value {
	if a.Kind() != value.KindArray || b.Kind() != value.KindArray {
		return unsure
	}
	m.clock.charge(a.Len() + b.Len())
	joined, elements := m.arena.Array(a.Len() + b.Len())
	copy(elements, a.Values())
	copy(elements[a.Len():], b.Values())
	return joined
}

func nativeSlice(m *machine, n *node) *node {
	array, start, end := m.slots[n.a], m.slots[n.b], m.slots[n.c]
	if array.Kind() != value.KindArray || start.Kind() != value.KindInt || end.Kind() != value.KindInt {
		return stepBuiltin(m, n)
	}
	m.clock.charge(array.Len())
	to := max(0, min(end.Int(), int64(array.Len())))
	return n.yield(m, m.arena.ArrayOf(array.Values()[max(0, min(start.Int(), to)):to]...))
}

func (m *machine) reverse(array value.Value) value.Value {
	if array.Kind() != value.KindArray {
		return unsure
	}
	m.clock.charge(array.Len())
	reversed := m.arena.ArrayOf(array.Values()...)
	slices.Reverse(reversed.Values())
	return reversed
}

// flatten opens one level.
func (m *machine) flatten(array value.Value) value.Value {
	if array.Kind() != value.KindArray {
		return unsure
	}
	flat := m.arena.New(value.KindArray)
	for i, element := range array.Values() {
		parts := array.Values()[i : i+1]
		if element.Kind() == value.KindArray {
			parts = element.Values()
		}
		for _, part := range parts {
			m.clock.tick()
			m.arena.Append(flat, part)
		}
	}
	return flat
}

func areSets(a, b value.Value) bool { return a.Kind() == value.KindSet && b.Kind() == value.KindSet }

// intersection takes its members from the smaller set, as they are spelled there.
func (m *machine) intersection(a, b value.Value) value.Value {
	if !areSets(a, b) {
		return unsure
	}
	if b.Len() < a.Len() {
		a, b = b, a
	}
	return m.members(a, b, true)
}

func (m *machine) difference(a, b value.Value) value.Value {
	if !areSets(a, b) {
		return unsure
	}
	return m.members(a, b, false)
}

// members returns those of a set that another has, or lacks.
func (m *machine) members(set, other value.Value, has bool) value.Value {
	m.clock.charge(set.Len())
	kept := m.arena.New(value.KindSet)
	for _, member := range set.Values() {
		if other.Find(member) >= 0 == has {
			m.arena.PutNew(kept, member, value.Value{})
		}
	}
	return kept
}

func (m *machine) union(a, b value.Value) value.Value {
	if !areSets(a, b) {
		return unsure
	}
	m.clock.charge(a.Len() + b.Len())
	all := m.arena.SetOf(a)
	for _, member := range b.Values() {
		m.arena.Put(all, member, value.Value{})
	}
	return all
}

// ofSets joins a few sets in Rego's order, which settles the spelling of equal members.
//
//go:noinline
func ofSets(join func(m *machine, a, b value.Value) value.Value) step {
	const most = 16 // each step copies what it has so far
	return ofOne(func(m *machine, sets value.Value) value.Value {
		if sets.Kind() != value.KindSet || sets.Len() == 0 || sets.Len() > most {
			return unsure
		}
		joined, _ := sets.Entry(0)
		for i := 1; i < sets.Len(); i++ {
			set, _ := sets.Entry(i)
			joined = join(m, joined, set)
		}
		if joined.Kind() != value.KindSet {
			return unsure
		}
		return joined
	})
}
