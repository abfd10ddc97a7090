package value

import (
	"cmp"
	"strings"
)

// Equal reports whether a == b in Rego, where 1 equals 1.0.
func Equal(a, b Value) bool {
	if a.kind == KindString {
		return b.kind == KindString && a.text() == b.text()
	}
	return equal(a, b, false)
}

// Same is like Equal, but numbers must also be spelled alike, so that no
// built-in can tell a from b.
func Same(a, b Value) bool { return a == b || equal(a, b, true) }

func equal(a, b Value, spelling bool) bool {
	switch {
	case a == b:
		return true
	case !spelling && a.IsNumber() && b.IsNumber():
		return Compare(a, b) == 0
	case a.kind != b.kind:
		return false
	case a.kind == KindString:
		return a.text() == b.text()
	case a.kind == KindDecimal:
		return a.digits() == b.digits()
	case !a.IsCollection() || a.Len() != b.Len():
		return false
	}
	x, y := a.items(), b.items()
	for i := range a.Len() {
		j := i
		if a.kind != KindArray {
			if j = b.Find(x.keys[i]); j < 0 || spelling && !Same(x.keys[i], y.keys[j]) {
				return false
			}
		}
		if a.kind != KindSet && !equal(x.vals[i], y.vals[j], spelling) {
			return false
		}
	}
	return true
}

// Compare orders two defined values as Rego does.
func Compare(a, b Value) int {
	switch {
	case a == b:
		return 0
	case a.kind == b.kind && a.kind <= KindInt:
		return cmp.Compare(a.n, b.n)
	case a.IsNumber() && b.IsNumber():
		return compareNumbers(a, b)
	case a.kind != b.kind:
		return cmp.Compare(a.kind, b.kind)
	case a.kind == KindString:
		return strings.Compare(a.text(), b.text())
	}
	lenA, lenB := a.Len(), b.Len()
	for i := range min(lenA, lenB) {
		keyA, valA := a.Entry(i)
		keyB, valB := b.Entry(i)
		order := Compare(keyA, keyB)
		if order == 0 && a.kind != KindSet {
			order = Compare(valA, valB)
		}
		if order != 0 {
			return order
		}
	}
	return cmp.Compare(lenA, lenB)
}
