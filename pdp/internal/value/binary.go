package value

import (
	"cmp"
	"math"
	"math/bits"
)

// A binary is a number as OPA computes with it: 64 significant bits, rounded to
// the nearest, and to even on a tie. It is bits × 2^(exponent-64).
type binary struct {
	bits     uint64 // the highest is set, unless the number is zero
	exponent int
	negative bool // never for zero
}

func binaryOf(magnitude uint64, negative bool) binary {
	if magnitude == 0 {
		return binary{}
	}
	spare := bits.LeadingZeros64(magnitude)
	return binary{magnitude << spare, 64 - spare, negative}
}

// rounded takes the bits of a number, of which the highest is set, and the next 64 as rest.
func rounded(high, rest uint64, exponent int, negative bool) binary {
	const half = 1 << 63
	if rest > half || rest == half && high&1 == 1 {
		high++
	}
	if high == 0 {
		return binary{half, exponent + 1, negative}
	}
	return binary{high, exponent, negative}
}

// normalised shifts 128 bits, which are not all zero, until the highest is set.
func normalised(high, low uint64) (_, _ uint64, shift int) {
	if high == 0 {
		high, low, shift = low, 0, 64
	}
	spare := bits.LeadingZeros64(high)
	return high<<spare | low>>(64-spare), low << spare, shift + spare
}

func (x binary) negated() binary {
	x.negative = !x.negative && x.bits != 0
	return x
}

func (x binary) compare(y binary) int {
	order := cmp.Compare(x.bits, y.bits)
	switch {
	case x.negative != y.negative:
		order = 1
	case x.bits != 0 && y.bits != 0 && x.exponent != y.exponent:
		order = cmp.Compare(x.exponent, y.exponent)
	}
	if x.negative {
		return -order
	}
	return order
}

// plus fails if one is too small to overlap the other.
func (x binary) plus(y binary) (sum binary, ok bool) {
	if y.bits == 0 {
		return x, true
	}
	if x.bits == 0 {
		return y, true
	}
	if x.exponent < y.exponent || x.exponent == y.exponent && x.bits < y.bits {
		x, y = y, x
	}
	gap := x.exponent - y.exponent
	if gap >= 64 {
		return sum, false
	}
	high, low := y.bits>>gap, y.bits<<(64-gap)
	if x.negative == y.negative {
		high, carry := bits.Add64(x.bits, high, 0)
		if carry == 0 {
			return rounded(high, low, x.exponent, x.negative), true
		}
		return rounded(1<<63|high>>1, high<<63|low>>1, x.exponent+1, x.negative), true
	}
	low, borrow := bits.Sub64(0, low, 0)
	high, _ = bits.Sub64(x.bits, high, borrow)
	if high|low == 0 {
		return binary{}, true
	}
	high, low, shift := normalised(high, low)
	return rounded(high, low, x.exponent-shift, x.negative), true
}

// times fails where the product may be -0.
func (x binary) times(y binary) (product binary, ok bool) {
	if x.bits == 0 || y.bits == 0 {
		return binary{}, x.negative == y.negative
	}
	high, low, shift := normalised(bits.Mul64(x.bits, y.bits))
	return rounded(high, low, x.exponent+y.exponent-shift, x.negative != y.negative), true
}

// over fails for a divisor of zero, and where the quotient is -0.
func (x binary) over(y binary) (_ binary, ok bool) {
	if x.bits == 0 || y.bits == 0 {
		return binary{}, y.bits != 0 && !y.negative
	}
	return quotient(x.bits, 0, x.exponent, y, x.negative != y.negative), true
}

// quotient divides a number of 127 significant bits at most, of which the highest is set.
func quotient(high, low uint64, exponent int, divisor binary, negative bool) binary {
	if high >= divisor.bits {
		high, low = high>>1, high<<63|low>>1
		exponent++
	}
	whole, remainder := bits.Div64(high, low, divisor.bits)
	rest := uint64(1<<63) + uint64(cmp.Compare(remainder, divisor.bits-remainder)) // only its side of a half matters
	return rounded(whole, rest, exponent-divisor.exponent, negative)
}

// truncated needs a magnitude below 2^63.
func (x binary) truncated() (n int64, isWhole bool) {
	if x.exponent <= 0 {
		return 0, x.bits == 0
	}
	n = int64(x.bits >> (64 - x.exponent))
	if x.negative {
		n = -n
	}
	return n, x.bits<<x.exponent == 0
}

// float64 fails halfway between two, where the number's digits could lead to either.
func (x binary) float64() (f float64, ok bool) {
	const dropped = 64 - 53
	f = math.Ldexp(float64(x.bits), x.exponent-64)
	if x.negative {
		f = -f
	}
	return f, x.bits%(1<<dropped) != 1<<(dropped-1)
}
