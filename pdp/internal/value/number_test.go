package value

import (
	"flag"
	"fmt"
	"math/big"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"
)

var operations = flag.Int("operations", 40_000, "how many random operations to compare with OPA")

// randomNumber favours prices, and the neighbours of powers of two and of ten.
func randomNumber(r *rand.Rand) Value {
	digits := func(most int) string { return strconv.FormatUint(r.Uint64(), 10)[1:][:1+r.IntN(most)] }
	whole := strconv.FormatUint(r.Uint64()>>r.IntN(65), 10)
	var text string
	switch r.IntN(10) {
	case 0:
		text = whole
	case 1:
		text = strconv.Itoa(r.IntN(12))
	case 2:
		text = whole + "." + digits(12)
	case 3:
		text = fmt.Sprintf("%d.%se%+d", r.IntN(10), digits(12), r.IntN(50)-28)
	case 4:
		text = strconv.FormatUint(1<<r.IntN(64)+r.Uint64N(3)-1, 10) + [...]string{"", ".0", ".5", ".25", "e0"}[r.IntN(5)]
	case 5:
		text = strconv.FormatFloat(1/float64(int(1)<<r.IntN(26)), 'f', -1, 64)
	case 6:
		text = [...]string{"9.9999999999999999", "1.0000000000000000", "0.5000000000000000", "0.4999999999999999"}[r.IntN(4)] + digits(6) + fmt.Sprint("e", r.IntN(9)-4)
	default:
		text = fmt.Sprintf("%d.%s", r.IntN(1000)>>r.IntN(12), digits(3))
	}
	return Number("-"[:r.IntN(4)/3] + text)
}

// TestArithmeticAgreesWithOPA also takes results as operands, which OPA reads back from their digits.
func TestArithmeticAgreesWithOPA(t *testing.T) {
	unary := func(f func(Value) Value) func(a, b Value) Value { return func(a, _ Value) Value { return f(a) } }
	all := []struct {
		name string
		ours func(a, b Value) Value
	}{
		{"plus", Plus}, {"minus", Minus}, {"mul", Times}, {"div", Over}, {"plus", Plus}, {"minus", Minus}, {"mul", Times}, {"div", Over},
		{"rem", Remainder}, {"abs", unary(Abs)}, {"round", unary(Round)}, {"floor", unary(Floor)}, {"ceil", unary(Ceil)},
	}
	r := rand.New(rand.NewPCG(1, 2))
	recent, answered := [4]Value{Int(1), Int(2), Int(3), Int(10)}, 0
	operand := func() Value {
		if r.IntN(3) == 0 {
			return recent[r.IntN(len(recent))]
		}
		return randomNumber(r)
	}
	for range *operations {
		operation, a, b := all[r.IntN(len(all))], operand(), operand()
		if got, want := Compare(a, b), a.Term().Value.Compare(b.Term().Value); got != want {
			t.Fatalf("%v against %v: got %d, want %d", a, b, got, want)
		}
		if want, _ := new(big.Rat).SetString(a.String()); a.Rat().String() != want.String() {
			t.Fatalf("%v: got the fraction %v", a, a.Rat())
		}
		got := operation.ours(a, b)
		if !got.Defined() {
			continue
		}
		var want Value
		err := topdown.GetBuiltin(operation.name)(topdown.BuiltinContext{}, []*ast.Term{a.Term(), b.Term()}, func(term *ast.Term) error {
			want = FromTerm(term)
			return nil
		})
		if err != nil || got.String() != want.String() || !Same(got, want) || Compare(got, want) != 0 || got.Float() != want.Float() || hash(got) != hash(want) {
			t.Fatalf("%s(%v, %v): got %v, want %v (%v)", operation.name, a, b, got, want, err)
		}
		recent[r.IntN(len(recent))] = got
		answered++
	}
	if answered < *operations*2/3 {
		t.Errorf("only %d operations were not left to OPA", answered)
	}
}
