package value

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"
	"unsafe"
)

// A Record makes objects from a struct T whose fields are all Values, so that each value is
// given by its name. The objects share their keys, which are the names of the fields in
// snake case: cwdKey gives cwd_key, and URLs gives urls.
//
// Put first the fields that rules read most, and last those that are often undefined.
type Record[T any] struct{ shape Shape }

// NewRecord panics unless T is a struct of Values.
func NewRecord[T any]() Record[T] {
	var keys []string
	for field := range reflect.TypeFor[T]().Fields() {
		if field.Type != reflect.TypeFor[Value]() {
			panic(fmt.Sprintf("the field %s of %v is not a Value", field.Name, reflect.TypeFor[T]()))
		}
		keys = append(keys, snakeCase(field.Name))
	}
	return Record[T]{NewShape(keys...)}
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

// Object returns an object with the fields that are defined. It does not keep the pointer.
func (r Record[T]) Object(fields *T) Value {
	return r.shape.Object(unsafe.Slice((*Value)(unsafe.Pointer(fields)), len(r.shape))...)
}

// Keys returns all the keys that an object can have, sorted.
func (r Record[T]) Keys() []string {
	keys := make([]string, len(r.shape))
	for i, key := range r.shape {
		keys[i] = key.Str()
	}
	slices.Sort(keys)
	return keys
}
