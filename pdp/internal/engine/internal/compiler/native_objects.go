package compiler

import (
	"slices"

	"github.com/interlock/interlock/pdp/internal/value"
)

func nativeGet(m *machine, n *node) *node {
	found, path := m.slots[n.a], m.slots[n.b:n.b+1]
	if path[0].Kind() == value.KindArray {
		path = path[0].Values()
	}
	if found.Kind() != value.KindObject {
		return stepBuiltin(m, n)
	}
	for _, key := range path {
		switch {
		case key.IsString() && found.Kind() != value.KindSet:
			found = found.Field(key.Str())
		case key.Kind() == value.KindInt && found.Kind() == value.KindArray:
			found, _ = lookup(found, key)
		default:
			return stepBuiltin(m, n)
		}
		if !found.Defined() {
			return n.yield(m, m.slots[n.c])
		}
	}
	return n.yield(m, found)
}

func (m *machine) keys(object value.Value) value.Value {
	if object.Kind() != value.KindObject {
		return unsure
	}
	m.clock.charge(object.Len())
	return m.arena.SetOf(object)
}

// objectUnion prefers b's values, and joins objects that both have. It is unsure
// of a value that both have in different spellings, of which OPA may take either.
func (m *machine) objectUnion(a, b value.Value) value.Value {
	if a.Kind() != value.KindObject || b.Kind() != value.KindObject {
		return unsure
	}
	m.clock.charge(a.Len() + b.Len())
	union, vals := m.arena.Like(a)
	copy(vals, a.Values())
	for i, key := range b.Keys() {
		val := b.At(i)
		at := m.arena.Put(union, key, val)
		if at < 0 {
			continue
		}
		if old := a.At(at); old.Kind() == value.KindObject && val.Kind() == value.KindObject {
			val = m.objectUnion(old, val)
		} else if value.Equal(old, val) && !value.Same(old, val) {
			return unsure
		}
		if !val.Defined() {
			return unsure
		}
		union.Values()[at] = val
	}
	return union
}

// unionOfAll takes objects with string keys, of which no two have an object under one key.
func (m *machine) unionOfAll(objects value.Value) value.Value {
	if objects.Kind() != value.KindArray {
		return unsure
	}
	union := m.arena.New(value.KindObject)
	for _, object := range slices.Backward(objects.Values()) {
		if object.Kind() != value.KindObject {
			return unsure
		}
		m.clock.charge(1 + object.Len())
		for i, key := range object.Keys() {
			if at := m.arena.Put(union, key, object.At(i)); !key.IsString() || at >= 0 && union.At(at).Kind() == value.KindObject {
				return unsure
			}
		}
	}
	return union
}

// subset takes two sets, or two objects of which the second has no collection in it.
func (m *machine) subset(whole, part value.Value) value.Value {
	if whole.Kind() != part.Kind() || part.Kind() != value.KindSet && part.Kind() != value.KindObject {
		return unsure
	}
	m.clock.charge(part.Len())
	for i := range part.Len() {
		key, val := part.Added(i)
		at := whole.Find(key)
		switch {
		case at < 0:
			return value.Bool(false)
		case part.Kind() == value.KindSet:
		case val.IsCollection():
			return unsure
		case !value.Equal(whole.At(at), val):
			return value.Bool(false)
		}
	}
	return value.Bool(true)
}

// selectKeys keeps, or else drops, the keys in a short list of strings.
//
//go:noinline
func selectKeys(keeps bool) step {
	const most = 64
	return ofTwo(func(m *machine, object, list value.Value) value.Value {
		if object.Kind() != value.KindObject || !isList(list) || list.Len() > most {
			return unsure
		}
		m.clock.charge(object.Len())
		selected := m.arena.New(value.KindObject)
		for i, key := range object.Keys() {
			if !key.IsString() {
				return unsure
			}
			if list.Has(key) == keeps {
				m.arena.PutNew(selected, key, object.At(i))
			}
		}
		return selected
	})
}

// walk returns a [path, value] pair for a document and for all that is in it, in Rego's order.
func (m *machine) walk(document value.Value) value.Value {
	pairs := m.arena.New(value.KindArray)
	m.visit(pairs, m.arena.New(value.KindArray), document)
	return pairs
}

func (m *machine) visit(pairs, path, v value.Value) {
	m.clock.tick()
	pair, parts := m.arena.Array(2)
	parts[0], parts[1] = path, v
	m.arena.Append(pairs, pair)
	for i := range v.Len() {
		key, inner := v.Entry(i)
		longer, steps := m.arena.Array(path.Len() + 1)
		steps[copy(steps, path.Values())] = key
		m.visit(pairs, longer, inner)
	}
}

// reachable takes a graph whose vertices are strings.
func (m *machine) reachable(graph, initial value.Value) value.Value {
	if graph.Kind() != value.KindObject || !isList(initial) {
		return unsure
	}
	reached, lists := m.arena.New(value.KindSet), m.arena.ArrayOf(initial)
	for done := 0; done != lists.Len(); done++ { // it grows on the way
		for _, vertex := range lists.Values()[done].Values() {
			m.clock.tick()
			if !vertex.IsString() {
				return unsure
			}
			if edges := graph.Field(vertex.Str()); edges.Defined() && m.arena.Put(reached, vertex, value.Value{}) < 0 && isList(edges) {
				m.arena.Append(lists, edges)
			}
		}
	}
	return reached
}
