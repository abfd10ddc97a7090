package value

import (
	"math/bits"
	"strconv"
)

// fives holds the powers of five that fit 63 bits.
var fives = func() (powers [28]uint64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = 5 * powers[i-1]
	}
	return powers
}()

// maxShort is the longest number that is read here. Its digits fit 127 bits.
const maxShort = 32

// parseBinary rounds a JSON number. It fails for -0, and for one that is long, tiny, or 2^63 or more.
func parseBinary(text string) (x binary, ok bool) {
	negative := len(text) > 0 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	if text == "" || len(text) > maxShort || len(text) > 1 && text[0] == '0' && isDigit(text[1]) {
		return x, false
	}
	var high, low uint64
	end, point := 0, 0
	for ; end < len(text); end++ {
		c := text[end]
		if c == '.' && point == 0 && end > 0 {
			point = end + 1
			continue
		}
		if !isDigit(c) {
			break
		}
		over, tenfold := bits.Mul64(low, 10)
		var carry uint64
		low, carry = bits.Add64(tenfold, uint64(c-'0'), 0)
		high = high*10 + over + carry
	}
	if end == point {
		return x, false
	}
	places := 0
	if point > 0 {
		places = end - point
	}
	if end < len(text) {
		power, err := strconv.ParseInt(text[end+1:], 10, 8)
		if err != nil || text[end] != 'e' && text[end] != 'E' {
			return x, false
		}
		places -= int(power)
	}
	switch {
	case high|low == 0:
		return x, !negative
	case places >= len(fives) || -places >= len(fives) || places <= 0 && high != 0:
		return x, false
	case places <= 0:
		x, _ = binaryOf(low, negative).times(powerOfTen(-places))
	default:
		high, low, shift := normalised(high, low)
		x = quotient(high, low, 128-shift, powerOfTen(places), negative)
	}
	return x, x.exponent <= 63
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func powerOfTen(n int) binary {
	x := binaryOf(fives[n], false)
	x.exponent += n
	return x
}

// The exponents of the fractions that appendText can write. Within them, its products fit 128
// bits, and the bounds of a number have more digits than it needs.
const minExponent, maxExponent = -19, 59

// appendText writes a number that is not whole as OPA does: in the form of %g, with the
// fewest digits that tell it from its neighbours.
func (x binary) appendText(out []byte) []byte {
	var room [24]byte
	digits, point := x.shortest(room[:0])
	if x.negative {
		out = append(out, '-')
	}
	switch {
	case point < -3 || point > 6:
		out = append(out, digits[0])
		if len(digits) > 1 {
			out = append(append(out, '.'), digits[1:]...)
		}
		power, sign := point-1, byte('+')
		if power < 0 {
			power, sign = -power, '-'
		}
		return append(out, 'e', sign, byte('0'+power/10), byte('0'+power%10))
	case point <= 0:
		return append(append(out, "0.000"[:2-point]...), digits...)
	default:
		return append(append(append(out, digits[:point]...), '.'), digits[point:]...)
	}
}

// A scaled is a number times a power of ten, with 64 bits after the point.
type scaled struct{ whole, fraction uint64 }

// next moves on to the following digit.
func (s *scaled) next() { s.whole, s.fraction = bits.Mul64(s.fraction, 10) }

// shortest returns the digits up to the first at which the bounds of x differ, and how many
// are before the point. The bounds are half a bit above and below it.
func (x binary) shortest(room []byte) (digits []byte, point int) {
	places := 18 - (x.exponent*1233)>>12 // 1233/4096 is log10(2), so this leaves 18 or 19 digits
	shift := 65 - x.exponent - places
	high, low := bits.Mul64(x.bits, 2*fives[places])
	scale := func(high, low uint64) scaled { return scaled{high<<(64-shift) | low>>shift, low << (64 - shift)} }
	below, borrow := bits.Sub64(low, fives[places], 0)
	above, carry := bits.Add64(low, fives[places], 0)
	lower, middle, upper := scale(high-borrow, below), scale(high, low), scale(high+carry, above)

	for lower.whole/10 != upper.whole/10 {
		lower.whole, middle.whole, upper.whole = lower.whole/10, middle.whole/10, upper.whole/10
		places--
	}
	digits = room
	for lower.whole == upper.whole {
		digits = strconv.AppendUint(digits, middle.whole, 10)
		lower.next()
		middle.next()
		upper.next()
		places++
	}
	switch {
	case middle.whole == lower.whole:
		middle.whole++
	case middle.whole != upper.whole:
		middle.whole = rounded(middle.whole, middle.fraction, 0, false).bits
	}
	digits = strconv.AppendUint(digits, middle.whole, 10)
	return digits, len(digits) - places
}
