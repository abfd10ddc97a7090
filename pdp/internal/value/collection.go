package value

import (
	"hash/maphash"
	"sync/atomic"
	"unsafe"

	"github.com/open-policy-agent/opa/v1/ast"
)

// ScanLimit is the size up to which comparing every key beats hashing one.
const ScanLimit = 12

// A collection keeps its entries in the order they were added.
type collection struct {
	keys  []Value // an object's keys or a set's members
	vals  []Value // an object's values or an array's elements
	index *index  // present past ScanLimit
	mark  int32
	// partial is for [Partial], and scanned says that more than some keys have been asked for.
	partial, scanned bool

	// Derived on first use, by whichever reader gets there first.
	order atomic.Uint64 // of up to maxPacked keys
	term  atomic.Pointer[ast.Term]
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
func Strings(texts []string) Value { return (*Arena)(nil).Strings(texts) }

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
func (v Value) Holds(text string) bool { return v.Has(String(text)) }

// Has reports whether one of the [Value.Values] equals member.
func (v Value) Has(member Value) bool {
	if v.kind == KindSet {
		return v.Find(member) >= 0
	}
	return position(v.Values(), member) >= 0
}

func position(list []Value, member Value) int {
	if member.kind == KindString {
		return IndexOf(list, member.text())
	}
	for i := range list {
		if Equal(list[i], member) {
			return i
		}
	}
	return -1
}

// Field returns what an object holds under a string key. It is undefined if
// there is no such key or v is not an object.
func (v Value) Field(name string) Value {
	if v.kind != KindObject {
		return Value{}
	}
	c, i := v.items(), 0
	if c.index == nil {
		i = IndexOf(c.keys, name)
	} else {
		i = c.findHashed(name)
	}
	if i < 0 {
		return Value{}
	}
	return c.vals[i]
}

// Small returns the keys and values of an object with few keys, for [IndexOf]. Unlike
// [Value.Field], it is copied into its caller.
func (v Value) Small() (keys, vals *[]Value, ok bool) {
	if v.kind != KindObject {
		return nil, nil, false
	}
	c := v.items()
	return &c.keys, &c.vals, c.index == nil
}

// Find returns the position of a key in an object's Keys or a set's Values, or
// -1.
func (v Value) Find(key Value) int {
	if v.kind < KindObject {
		return -1
	}
	c := v.items()
	switch {
	case key.kind == KindString && c.index == nil:
		return IndexOf(c.keys, key.text())
	case key.kind == KindString:
		return c.findHashed(key.text())
	case c.index == nil:
		return position(c.keys, key)
	default:
		return c.index.find(c.keys, key, uint32(hash(key)))
	}
}

func (c *collection) findHashed(s string) int {
	if c.partial {
		c.index.ask(s)
	}
	return c.index.find(c.keys, String(s), uint32(maphash.String(seed, s)))
}

// IndexOf returns the position of a string, or -1. It is where rules spend most of their time. It calls nothing, and so needs no stack.
func IndexOf(keys []Value, s string) int {
	n, want := len(s), unsafe.Pointer(unsafe.StringData(s))
next:
	for i := range keys {
		key := &keys[i]
		if key.n != int64(n) || key.kind != KindString {
			continue
		}
		switch have := key.ptr; {
		case have == want || n == 0:
		case n >= 8:
			for at := 0; at < n-8; at += 8 {
				if differ[[8]byte](have, want, at) {
					continue next
				}
			}
			if differ[[8]byte](have, want, n-8) {
				continue
			}
		case n >= 4:
			if differ[[4]byte](have, want, 0) || differ[[4]byte](have, want, n-4) {
				continue
			}
		case differ[byte](have, want, 0) || differ[byte](have, want, n/2) || differ[byte](have, want, n-1):
			continue
		}
		return i
	}
	return -1
}

// differ compares the bytes of one T, at the same place in two texts.
func differ[T byte | [4]byte | [8]byte](a, b unsafe.Pointer, at int) bool {
	return *(*T)(unsafe.Add(a, at)) != *(*T)(unsafe.Add(b, at))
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
	v.add(key, val)
	return -1
}

func (v Value) add(key, val Value) {
	c := v.items()
	if c.order.Load() != 0 {
		c.order.Store(0)
	}
	c.keys = append(c.keys, key)
	if v.kind == KindObject {
		c.vals = append(c.vals, val)
	}
	switch {
	case c.index != nil:
		c.index.add(uint32(hash(key)), len(c.keys)-1)
	case len(c.keys) > ScanLimit:
		c.buildIndex()
	}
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
