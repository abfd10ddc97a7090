// Package value is the engine's representation of Rego values: three words,
// passed in registers, with no allocation for scalars.
//
// A collection is written only while it is being built. Once shared, it is
// safe for concurrent readers.
package value

import "unsafe"

// Kind is the type of a Value. Kinds are declared in Rego's sort order.
type Kind uint8

// The kinds. A number is a KindInt when it is an int64 in its shortest
// spelling, and otherwise a KindDecimal, which keeps the digits as written or computed.
const (
	KindUndefined Kind = iota
	KindNull
	KindBool
	KindInt
	KindDecimal
	KindString
	KindArray
	KindObject
	KindSet
)

// Value is a Rego value. The zero Value is undefined.
//
// Values that are == are the same value, but equal values need not be ==: use
// [Equal].
type Value struct {
	ptr  unsafe.Pointer // the bytes of a text, or a *collection
	n    int64          // a boolean, an integer, or the length of a text
	kind Kind
}

// Null returns null.
func Null() Value { return Value{kind: KindNull} }

// Bool returns b as a Value.
func Bool(b bool) Value {
	var n int64
	if b {
		n = 1
	}
	return Value{n: n, kind: KindBool}
}

// Int returns n as a Value.
func Int(n int64) Value { return Value{n: n, kind: KindInt} }

// String returns s as a Value.
func String(s string) Value {
	return Value{ptr: unsafe.Pointer(unsafe.StringData(s)), n: int64(len(s)), kind: KindString}
}

// StringIfAny is like String, but the empty string is undefined.
func StringIfAny(s string) Value {
	if s == "" {
		return Value{}
	}
	return String(s)
}

// Kind returns v's type.
func (v Value) Kind() Kind { return v.kind }

// Defined reports whether v holds a value.
func (v Value) Defined() bool { return v.kind != KindUndefined }

// OrNull returns null in place of undefined.
func (v Value) OrNull() Value {
	if !v.Defined() {
		return Null()
	}
	return v
}

// IsFalse reports whether v is the boolean false.
func (v Value) IsFalse() bool { return v.kind == KindBool && v.n == 0 }

// IsNumber reports whether v is a number of either kind.
func (v Value) IsNumber() bool { return v.kind == KindInt || v.kind == KindDecimal }

// IsString reports whether v is a string.
func (v Value) IsString() bool { return v.kind == KindString }

// IsCollection reports whether v is an array, an object or a set.
func (v Value) IsCollection() bool { return v.kind >= KindArray }

// Int returns the integer in a KindInt.
func (v Value) Int() int64 { return v.n }

// Str returns the text of a string, and "" for any other value.
func (v Value) Str() string {
	if v.kind != KindString {
		return ""
	}
	return v.text()
}

// Is reports whether v is the string s.
func (v Value) Is(s string) bool {
	if v.n != int64(len(s)) || v.kind != KindString {
		return false
	}
	// The first two tests settle most cases without a call.
	return v.ptr == unsafe.Pointer(unsafe.StringData(s)) || s == "" || *(*byte)(v.ptr) == s[0] && v.text() == s
}

// text must be called only on a KindString, or on a KindDecimal that is not computed.
func (v Value) text() string { return unsafe.String((*byte)(v.ptr), int(v.n)) }

// items must be called on a collection only.
func (v Value) items() *collection { return (*collection)(v.ptr) }

func (c *collection) as(kind Kind) Value { return Value{ptr: unsafe.Pointer(c), kind: kind} }
