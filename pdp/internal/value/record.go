package value

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unsafe"
)

// A Record makes objects from a struct T whose fields are all Values, so that each value is
// given by its name. The objects share their keys, which are the names of the fields in
// snake case: cwdKey gives cwd_key, and URLs gives urls.
//
// Put first the fields that rules read most, and last those that are often undefined.
type Record[T any] struct{ keys []Value }

// NewRecord panics unless T is a struct of Values.
func NewRecord[T any]() Record[T] {
	var keys []Value
	for field := range reflect.TypeFor[T]().Fields() {
		if field.Type != reflect.TypeFor[Value]() {
			panic(fmt.Sprintf("the field %s of %v is not a Value", field.Name, reflect.TypeFor[T]()))
		}
		key := snakeCase(field.Name)
		first, _ := recordKeys.LoadOrStore(key, key)
		keys = append(keys, String(first.(string)))
	}
	return Record[T]{keys}
}

var recordKeys sync.Map

// Key returns name in the memory that records have it in, if any do. [Value.Field]
// then finds it by its address.
func Key(name string) string {
	if first, ok := recordKeys.Load(name); ok {
		return first.(string)
	}
	return name
}

func snakeCase(name string) string {
	var key strings.Builder
	for i, r := range name {
		if i > 0 && unicode.IsUpper(r) && unicode.IsLower(rune(name[i-1])) {
			key.WriteByte('_')
		}
		key.WriteRune(unicode.ToLower(r))
	}
	return key.String()
}

// Object returns an object with the fields that are defined. One that is undefined before
// another costs a copy of the keys. It does not keep the pointer.
func (r Record[T]) Object(fields *T) Value { return r.In(nil, fields) }

// In is like Object, for an object in an arena.
func (r Record[T]) In(a *Arena, fields *T) Value {
	return a.object(r.keys, unsafe.Slice((*Value)(unsafe.Pointer(fields)), len(r.keys)))
}

func (a *Arena) object(keys, vals []Value) Value {
	for len(vals) > 0 && !vals[len(vals)-1].Defined() {
		vals = vals[:len(vals)-1]
	}
	c := a.holding(vals)
	c.keys = slices.Clip(keys[:len(vals)])
	if gap := slices.IndexFunc(vals, func(v Value) bool { return !v.Defined() }); gap >= 0 {
		c.keys, c.vals = a.room(len(vals) - 1)[:gap], c.vals[:gap]
		copy(c.keys, keys)
		for i := gap + 1; i < len(vals); i++ {
			if vals[i].Defined() {
				c.keys, c.vals = append(c.keys, keys[i]), append(c.vals, vals[i])
			}
		}
	}
	if len(c.keys) > maxPacked {
		c.buildIndex()
	}
	return c.as(KindObject)
}

// Keys returns all the keys that an object can have, sorted.
func (r Record[T]) Keys() []string { return slices.Sorted(slices.Values(Array(r.keys...).Texts())) }
