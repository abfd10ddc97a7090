package value

import (
	"cmp"
	"hash/maphash"
	"math"
	"strconv"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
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
	case a.kind == KindString || a.kind == KindDecimal:
		return a.text() == b.text()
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
	case a.kind == b.kind && a.kind <= KindInt:
		return cmp.Compare(a.n, b.n)
	case a.IsNumber() && b.IsNumber():
		return ast.NumberCompare(ast.Number(a.digits()), ast.Number(b.digits()))
	case a.kind != b.kind:
		return cmp.Compare(a.kind, b.kind)
	case a.kind == KindString:
		return strings.Compare(a.text(), b.text())
	default:
		return a.Term().Value.Compare(b.Term().Value)
	}
}

var seed = maphash.MakeSeed()

// hash gives Equal values the same number.
func hash(v Value) uint64 {
	switch v.kind {
	case KindString:
		return maphash.String(seed, v.text())
	case KindInt:
		return math.Float64bits(float64(v.n))
	case KindDecimal:
		// Out of range, ParseFloat gives an infinity, which serves as a hash.
		if f, _ := strconv.ParseFloat(v.text(), 64); f != 0 {
			return math.Float64bits(f)
		}
		return 0
	case KindArray, KindObject, KindSet:
		c, sum := v.items(), uint64(v.kind)
		for i := range v.Len() {
			entry := [2]uint64{uint64(i), 0}
			if v.kind != KindArray {
				entry[0] = hash(c.keys[i])
			}
			if v.kind != KindSet {
				entry[1] = hash(c.vals[i])
			}
			sum += maphash.Comparable(seed, entry)
		}
		return sum
	default:
		return uint64(v.kind)<<1 | uint64(v.n)
	}
}
