package value

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"
)

func randomValue(r *rand.Rand, a *Arena, depth int) Value {
	kind := Kind(1 + r.IntN(int(KindSet)))
	if depth == 0 {
		kind = Kind(1 + r.IntN(int(KindString)))
	}
	switch kind {
	case KindNull:
		return Null()
	case KindBool:
		return Bool(r.IntN(2) == 0)
	case KindInt:
		return Int(r.Int64N(40) - 5)
	case KindDecimal:
		return [...]Value{Number("1.0"), Number("-0"), Number("2.50"), Over(Int(5), Int(2)), Over(Int(1), Int(3))}[r.IntN(5)]
	case KindString:
		return a.Text([]byte(strings.Repeat([...]string{"a", "b", `"`, "é", "\x7f", "\n"}[r.IntN(6)], r.IntN(12))))
	}
	v := a.New(kind)
	for range [...]int{0, 1, 2, 3, 20, 60}[r.IntN(6)] {
		if kind == KindArray {
			a.Append(v, randomValue(r, a, depth-1))
		} else {
			a.Put(v, randomValue(r, a, depth-1), randomValue(r, a, depth-1))
		}
	}
	return v
}

// TestCollectionsAgreeWithOPA reuses one arena, for sizes on both sides of each limit.
func TestCollectionsAgreeWithOPA(t *testing.T) {
	r, arena := rand.New(rand.NewPCG(1, 2)), new(Arena)
	for range 1500 {
		a, b := randomValue(r, arena, r.IntN(3)), randomValue(r, arena, r.IntN(3))
		x, y := a.Term(), b.Term()
		if a.String() != x.String() || !Same(a, FromTerm(x)) {
			t.Fatalf("got %v, want %v", a, x)
		}
		order := max(-1, min(1, x.Value.Compare(y.Value)))
		if Compare(a, b) != order || Equal(a, b) != (order == 0) {
			t.Fatalf("%v against %v: got %d, want %d", a, b, Compare(a, b), order)
		}
		if set, ok := x.Value.(ast.Set); ok && (set.Len() != a.Len() || set.Contains(y) != (a.Find(b) >= 0)) {
			t.Fatalf("%v in %v: got position %d", b, a, a.Find(b))
		}
		arena.Reset()
	}
}
