package value

import (
	"slices"
	"unsafe"
)

// An Arena hands out collections and takes them all back at once, so that a small
// call allocates none. The zero Arena is ready to use, and a nil one uses the heap.
type Arena struct {
	collections slab[collection]
	values      slab[Value]
	texts       []byte  // is only appended to, so its strings outlast Reset
	stack       []Value // for parsing
	// lasting says that all it hands out is kept, so that it never wastes a slab.
	lasting bool
}

// The most that a slab holds, and so an idle Arena.
const (
	slabCollections = 256
	slabValues      = 2048
	slabText        = 1024
)

type slab[T any] struct {
	items []T
	used  int
}

// grow makes room for n more items in a new slab. Past the most, it reports false, so
// that a long run does not hold on to what it has dropped.
func (s *slab[T]) grow(n, most int, lasting bool) bool {
	if n > most/8 || len(s.items) == most && !lasting {
		return false
	}
	size := max(2*len(s.items), 2*n)
	if !lasting {
		size = max(size, most/16)
	}
	s.items, s.used = make([]T, min(size, most)), 0
	return true
}

func (s *slab[T]) reset() {
	clear(s.items[:s.used])
	s.used = 0
}

// Reset takes back every collection.
func (a *Arena) Reset() {
	if a.collections.used > 0 {
		a.collections.reset()
		a.values.reset()
	}
}

func (a *Arena) collection() *collection {
	if a == nil || a.collections.used == len(a.collections.items) && !a.collections.grow(1, slabCollections, a.lasting) {
		return new(collection)
	}
	a.collections.used++
	return &a.collections.items[a.collections.used-1]
}

// room returns n undefined values.
func (a *Arena) room(n int) []Value {
	if a == nil || a.values.used+n > len(a.values.items) && !a.values.grow(n, slabValues, a.lasting) {
		return make([]Value, n)
	}
	start := a.values.used
	a.values.used += n
	return a.values.items[start:a.values.used:a.values.used]
}

func (a *Arena) copyOf(values []Value) []Value {
	room := a.room(len(values))
	copy(room, values)
	return room
}

// New returns an empty collection.
func (a *Arena) New(kind Kind) Value { return a.collection().as(kind) }

// Array returns an array of n undefined elements, and those, which the caller must set.
func (a *Arena) Array(n int) (array Value, elements []Value) {
	c := a.collection()
	c.vals = a.room(n)
	return c.as(KindArray), c.vals
}

// ArrayOf is like [Array].
func (a *Arena) ArrayOf(elements ...Value) Value { return a.holding(elements).as(KindArray) }

func (a *Arena) holding(vals []Value) *collection {
	if a == nil {
		return holding(vals)
	}
	c := a.collection()
	c.vals = a.copyOf(vals)
	return c
}

// Strings is like [Strings].
func (a *Arena) Strings(texts []string) Value {
	array, elements := a.Array(len(texts))
	for i, text := range texts {
		elements[i] = String(text)
	}
	return array
}

// Like returns an object with the keys of another, and its values, which the caller must set.
func (a *Arena) Like(model Value) (object Value, vals []Value) {
	c := a.withKeys(model)
	c.vals = a.room(len(c.keys))
	return c.as(KindObject), c.vals
}

// Append is like [Value.Append].
func (a *Arena) Append(array, element Value) {
	c := array.items()
	if len(c.vals) == cap(c.vals) {
		c.vals = a.longer(c.vals)
	}
	c.vals = append(c.vals, element)
}

// Put is like [Value.Put].
func (a *Arena) Put(v, key, val Value) int {
	if len(v.items().keys) > 0 {
		if at := v.Find(key); at >= 0 {
			return at
		}
	}
	a.PutNew(v, key, val)
	return -1
}

// Add is Put for a string and a set, in fewer steps.
func (a *Arena) Add(set Value, member string) {
	switch c := set.items(); {
	case len(c.keys) >= ScanLimit:
		a.Put(set, String(member), Value{})
	case len(c.keys) == 0 || IndexOf(c.keys, member) < 0:
		if len(c.keys) == cap(c.keys) {
			c.keys = a.longer(c.keys)
		}
		c.keys = append(c.keys, String(member))
	}
}

// PutNew is like Put, for a key that is sure to be new.
func (a *Arena) PutNew(v, key, val Value) {
	if c := v.items(); len(c.keys) == cap(c.keys) {
		c.keys = a.longer(c.keys)
		if v.kind == KindObject {
			c.vals = a.longer(c.vals)
		}
	}
	v.add(key, val)
}

// SetOf returns a new set of an object's keys, or of a set's members.
func (a *Arena) SetOf(v Value) Value { return a.withKeys(v).as(KindSet) }

func (a *Arena) withKeys(model Value) *collection {
	c, like := a.collection(), model.whole()
	c.keys = slices.Clip(like.keys)
	if like.index != nil {
		c.index = &index{slots: slices.Clone(like.index.slots)}
	}
	return c
}

// longer leaves a long list to grow by itself.
func (a *Arena) longer(list []Value) []Value {
	if len(list) > slabValues/16 {
		return list
	}
	if len(list) == 0 {
		return a.room(4)[:0]
	}
	room := a.room(2 * len(list))
	return room[:copy(room, list)]
}

// Text returns a string with a copy of the bytes. It stays valid after Reset.
func (a *Arena) Text(text []byte) Value {
	if len(text) == 0 || len(text) > slabText/4 || a.lasting {
		return String(string(text))
	}
	if len(text) > cap(a.texts)-len(a.texts) {
		a.texts = make([]byte, 0, slabText)
	}
	start := len(a.texts)
	a.texts = append(a.texts, text...)
	return String(unsafe.String(&a.texts[start], len(text)))
}
