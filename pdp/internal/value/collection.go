package value

import (
	"slices"
	"sync/atomic"

	"github.com/open-policy-agent/opa/v1/ast"
)

// scanLimit is the size up to which comparing every key beats hashing one.
const scanLimit = 12

// A collection keeps its entries in the order they were added.
type collection struct {
	keys  []Value // an object's keys or a set's members
	vals  []Value // an object's values or an array's elements
	index *index  // present past scanLimit
	mark  int32
	// partial is for [Partial], and scanned says that more than some keys have been asked for.
	partial, scanned bool

	// Derived on first use, by whichever reader gets there first.
	order atomic.Pointer[[]int32]
	term  atomic.Pointer[ast.Term]
}

type index struct {
	strings map[string]int32
	others  map[uint64][]int32
	asked   []string // of a partial object
}

// New returns an empty array, object or set.
func New(kind Kind) Value { return new(collection).as(kind) }

// Array returns an array of the elements.
func Array(elements ...Value) Value { return holding(elements).as(KindArray) }

// holding returns a collection with a copy of vals. A small one is in one piece
// of memory, which is quicker to make and to read.
func holding(vals []Value) *collection {
	var c *collection
	switch n := len(vals); {
	case n <= 1:
		whole := new(withRoom[[1]Value])
		c, whole.vals = &whole.collection, whole.room[:0]
	case n <= 6:
		whole := new(withRoom[[6]Value])
		c, whole.vals = &whole.collection, whole.room[:0]
	case n <= 12:
		whole := new(withRoom[[12]Value])
		c, whole.vals = &whole.collection, whole.room[:0]
	default:
		c = new(collection)
	}
	c.vals = append(c.vals, vals...)
	return c
}

type withRoom[T any] struct {
	collection
	room T
}

// Strings returns an array of strings.
func Strings(texts []string) Value {
	array := Array()
	for _, text := range texts {
		array.Append(String(text))
	}
	return array
}

// Len returns the number of entries in a collection, and 0 for other values.
func (v Value) Len() int {
	if !v.IsCollection() {
		return 0
	}
	c := v.whole()
	return max(len(c.keys), len(c.vals))
}

// Keys returns an object's keys in the order they were added.
func (v Value) Keys() []Value {
	if v.kind != KindObject {
		return nil
	}
	return v.whole().keys
}

// Values returns an array's elements, an object's values or a set's members,
// in the order they were added.
func (v Value) Values() []Value {
	switch v.kind {
	case KindArray, KindObject:
		return v.whole().vals
	case KindSet:
		return v.items().keys
	default:
		return nil
	}
}

// At returns the value at a position that [Value.Find] has given for an object.
func (v Value) At(position int) Value { return v.items().vals[position] }

// Texts returns the [Value.Str] of each of the [Value.Values].
func (v Value) Texts() (texts []string) {
	for _, element := range v.Values() {
		texts = append(texts, element.Str())
	}
	return texts
}

// Holds reports whether a string is among the [Value.Values].
func (v Value) Holds(text string) bool {
	return slices.ContainsFunc(v.Values(), func(element Value) bool { return element.Is(text) })
}

// Entry returns a collection's i-th key and value in the order that Rego
// iterates: arrays by position, objects and sets sorted.
func (v Value) Entry(i int) (key, val Value) {
	c := v.items()
	if v.kind == KindArray {
		return Int(int64(i)), c.vals[i]
	}
	if len(c.keys) > 1 {
		i = int(c.sorted()[i])
	}
	if v.kind == KindSet {
		return c.keys[i], c.keys[i]
	}
	return c.keys[i], c.vals[i]
}

func (c *collection) sorted() []int32 {
	if order := c.order.Load(); order != nil {
		return *order
	}
	order := make([]int32, len(c.keys))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(a, b int32) int { return Compare(c.keys[a], c.keys[b]) })
	c.order.Store(&order)
	return order
}

// Field returns what an object holds under a string key. It is undefined if
// there is no such key or v is not an object.
func (v Value) Field(name string) Value {
	if v.kind == KindObject {
		c := v.items()
		if i := c.findString(name); i >= 0 {
			return c.vals[i]
		}
	}
	return Value{}
}

// Find returns the position of a key in an object's Keys or a set's Values, or
// -1.
func (v Value) Find(key Value) int {
	if v.kind < KindObject {
		return -1
	}
	c := v.items()
	if key.kind == KindString {
		return c.findString(key.text())
	}
	if c.index == nil {
		return slices.IndexFunc(c.keys, func(k Value) bool { return Equal(k, key) })
	}
	for _, i := range c.index.others[hash(key)] {
		if Equal(c.keys[i], key) {
			return int(i)
		}
	}
	return -1
}

func (c *collection) findString(s string) int {
	if c.index != nil {
		if c.partial {
			c.index.ask(s)
		}
		if i, ok := c.index.strings[s]; ok {
			return int(i)
		}
		return -1
	}
	for i := range c.keys {
		if k := &c.keys[i]; k.Is(s) {
			return i
		}
	}
	return -1
}

// Append adds an element to an array under construction.
func (v Value) Append(element Value) {
	c := v.items()
	c.vals = append(c.vals, element)
}

// Put adds a key to an object under construction, or a member to a set, which
// ignores val. If the key is already there it changes nothing and returns the
// key's position; otherwise it returns -1.
func (v Value) Put(key, val Value) int {
	c := v.items()
	if len(c.keys) > 0 {
		if i := v.Find(key); i >= 0 {
			return i
		}
	}
	c.keys = append(c.keys, key)
	if v.kind == KindObject {
		c.vals = append(c.vals, val)
	}
	switch {
	case c.index != nil:
		c.index.add(key, len(c.keys)-1)
	case len(c.keys) > scanLimit:
		c.buildIndex()
	}
	return -1
}

func (c *collection) buildIndex() {
	c.index = new(index)
	for i, k := range c.keys {
		c.index.add(k, i)
	}
}

func (x *index) add(key Value, at int) {
	if x.strings == nil {
		x.strings = map[string]int32{}
		x.others = map[uint64][]int32{}
	}
	if key.kind == KindString {
		x.strings[key.text()] = int32(at)
		return
	}
	h := hash(key)
	x.others[h] = append(x.others[h], int32(at))
}

// Object returns an object with one key.
func Object(key string, val Value) Value { return Value{}.With(String(key), val) }

// With returns a copy of an object in which key holds val. Any other value is
// taken for the empty object.
func (v Value) With(key, val Value) Value {
	out := New(KindObject)
	out.Put(key, val)
	for i, k := range v.Keys() {
		out.Put(k, v.Values()[i])
	}
	return out
}

// Clone returns a copy of v that shares no collection with it.
func (v Value) Clone() Value {
	if !v.IsCollection() {
		return v
	}
	out := New(v.kind)
	for i, element := range v.Values() {
		switch v.kind {
		case KindArray:
			out.Append(element.Clone())
		case KindObject:
			out.Put(v.Keys()[i].Clone(), element.Clone())
		default:
			out.Put(element.Clone(), Value{})
		}
	}
	return out
}

// Mark returns the number that SetMark left on a collection, or 0.
func (v Value) Mark() int32 {
	if !v.IsCollection() {
		return 0
	}
	return v.items().mark
}

// SetMark leaves a number on a collection under construction. It takes no part
// in comparisons.
func (v Value) SetMark(mark int32) { v.items().mark = mark }
