package value

import "strings"

// A partial object stands for a larger one, of which it holds what has been loaded so far. It
// notes what it is asked, so that its maker can load that and evaluate the rules again. An
// evaluation that asks for nothing new has the result that it would have on the whole.
//
// It is for one goroutine.

// Partial ends the construction of an object, and makes it a partial one.
func Partial(object Value) Value {
	c := object.items()
	if c.index == nil {
		c.buildIndex()
	}
	c.partial = true
	return object
}

// IsPartial reports whether v is a partial object.
func (v Value) IsPartial() bool { return v.kind == KindObject && v.items().partial }

// Asked returns the keys that have been looked up in a partial object, perhaps with repeats,
// and whether anything else was done with it, such as to count or to iterate.
func (v Value) Asked() (keys []string, whole bool) {
	if !v.IsPartial() {
		return nil, false
	}
	c := v.items()
	return c.index.asked, c.scanned
}

// AskWhole asks for all of a partial object, and of those right inside it.
func (v Value) AskWhole() {
	if v.IsPartial() {
		for _, inner := range v.Values() {
			inner.AskWhole()
		}
	}
}

// Quietly runs a function, whose reading of all of v, and of what is right inside it, does not count as asking.
func (v Value) Quietly(read func()) {
	var partial []*collection
	if v.IsPartial() {
		for _, one := range append([]Value{v}, v.items().vals...) {
			if one.IsPartial() && !one.items().scanned {
				partial = append(partial, one.items())
			}
		}
	}
	read()
	for _, c := range partial {
		c.scanned = false
		c.term.Store(nil) // the next to want it asks again
	}
}

func (x *index) ask(key string) {
	if n := len(x.asked); n == 0 || x.asked[n-1] != key {
		x.asked = append(x.asked, strings.Clone(key)) // it may be part of a large call
	}
}

// whole returns a collection to one who may read all of it.
func (v Value) whole() *collection {
	c := v.items()
	if c.partial {
		c.scanned = true
	}
	return c
}
