package value

import (
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"
	"unsafe"

	"github.com/open-policy-agent/opa/v1/ast"
)

// The arithmetic here gives OPA's results, to the last digit. Each operation returns
// undefined for what it leaves to OPA: an operand that is no number, an error, -0,
// and numbers that are very large or very small.

// Number returns the number that text spells. Text must be a JSON number.
func Number(text string) Value {
	digits := strings.TrimPrefix(text, "-")
	if digits == "" || digits[0] == '0' && text != "0" {
		return decimal(text)
	}
	var n int64
	for i := range len(digits) {
		if !isDigit(digits[i]) {
			return decimal(text)
		}
		n = 10*n + int64(digits[i]-'0')
	}
	if len(digits) <= 18 && len(digits) == len(text) {
		return Int(n)
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return decimal(text)
	}
	return Int(n)
}

func decimal(text string) Value {
	v := String(text)
	v.kind = KindDecimal
	return v
}

// A computed KindDecimal has no text, since few are ever shown. It has the bits of a
// binary in n, and points to the element of scales that stands for its sign and exponent.
var scales [2 * (maxExponent - minExponent + 1)]byte

// computed must be called on a KindDecimal only.
func (v Value) computed() (x binary, ok bool) {
	at := uintptr(v.ptr) - uintptr(unsafe.Pointer(&scales))
	return binary{uint64(v.n), int(at/2) + minExponent, at%2 == 1}, at < uintptr(len(scales))
}

func result(x binary, ok bool) Value {
	if !ok || x.exponent > 63 {
		return Value{}
	}
	if n, isWhole := x.truncated(); isWhole {
		return Int(n)
	}
	if x.exponent < minExponent || x.exponent > maxExponent {
		return Value{}
	}
	at := 2 * (x.exponent - minExponent)
	if x.negative {
		at++
	}
	return Value{ptr: unsafe.Pointer(&scales[at]), n: int64(x.bits), kind: KindDecimal}
}

func (v Value) binary() (x binary, ok bool) {
	switch v.kind {
	case KindInt:
		return binaryOf(magnitude(v.n), v.n < 0), v.n != math.MinInt64
	case KindDecimal:
		if x, ok = v.computed(); ok {
			return x, true
		}
		return parseBinary(v.text())
	default:
		return x, false
	}
}

func magnitude(n int64) uint64 { return uint64(max(n, -n)) }

// appendDigits must be called on a number only.
func (v Value) appendDigits(out []byte) []byte {
	if v.kind == KindInt {
		return strconv.AppendInt(out, v.n, 10)
	}
	if x, ok := v.computed(); ok {
		return x.appendText(out)
	}
	return append(out, v.text()...)
}

// digits must be called on a number only.
func (v Value) digits() string {
	if v.kind == KindInt {
		return strconv.FormatInt(v.n, 10)
	}
	if x, ok := v.computed(); ok {
		return string(x.appendText(make([]byte, 0, maxShort)))
	}
	return v.text()
}

// Float returns the float64 nearest to a number, which is an infinity beyond the range.
func (v Value) Float() float64 {
	if v.kind == KindInt {
		return float64(v.n)
	}
	if x, ok := v.computed(); ok {
		if f, ok := x.float64(); ok {
			return f
		}
	}
	f, _ := strconv.ParseFloat(v.digits(), 64)
	return f
}

// IsFractional reports whether a number is written with a point or an exponent.
func (v Value) IsFractional() bool {
	if v.kind != KindDecimal {
		return false
	}
	_, isComputed := v.computed()
	return isComputed || strings.ContainsAny(v.text(), ".eE")
}

// compareNumbers needs the digits only of numbers that round alike.
func compareNumbers(a, b Value) int {
	x, okX := a.binary()
	y, okY := b.binary()
	if order := x.compare(y); okX && okY && order != 0 {
		return order
	}
	return ast.NumberCompare(ast.Number(a.digits()), ast.Number(b.digits()))
}

func operate(a, b Value, operation func(x, y binary) (binary, bool)) Value {
	x, okX := a.binary()
	y, okY := b.binary()
	if !okX || !okY {
		return Value{}
	}
	return result(operation(x, y))
}

// Plus returns a + b.
func Plus(a, b Value) Value {
	if sum := a.n + b.n; a.kind == KindInt && b.kind == KindInt && (sum > a.n) == (b.n > 0) {
		return Int(sum)
	}
	return operate(a, b, binary.plus)
}

// Minus returns a - b.
func Minus(a, b Value) Value {
	if difference := a.n - b.n; a.kind == KindInt && b.kind == KindInt && (difference < a.n) == (b.n > 0) {
		return Int(difference)
	}
	return operate(a, b, func(x, y binary) (binary, bool) { return x.plus(y.negated()) })
}

// Times returns a * b.
func Times(a, b Value) Value {
	if a.kind == KindInt && b.kind == KindInt {
		if high, low := bits.Mul64(magnitude(a.n), magnitude(b.n)); high == 0 && low <= math.MaxInt64 {
			return Int(a.n * b.n)
		}
	}
	return operate(a, b, binary.times)
}

// Over returns a / b.
func Over(a, b Value) Value { return operate(a, b, binary.over) }

// Remainder returns a % b.
func Remainder(a, b Value) Value {
	if a.kind != KindInt || b.kind != KindInt || b.n == 0 {
		return Value{}
	}
	return Int(a.n % b.n)
}

// Abs returns a without its sign.
func Abs(a Value) Value {
	x, ok := a.binary()
	x.negative = false
	return result(x, ok)
}

// Round goes to the nearest integer, and away from zero on a tie.
func Round(a Value) Value {
	x, okX := a.binary()
	x, okSum := x.plus(binary{1 << 63, 0, x.negative})
	if !okX || !okSum || x.exponent > 63 {
		return Value{}
	}
	n, _ := x.truncated()
	return Int(n)
}

// Floor returns the greatest integer that is not above a.
func Floor(a Value) Value { return toward(a, -1) }

// Ceil returns the least integer that is not below a.
func Ceil(a Value) Value { return toward(a, 1) }

func toward(a Value, direction int64) Value {
	x, ok := a.binary()
	if !ok {
		return Value{}
	}
	n, isWhole := x.truncated()
	if isWhole || x.negative != (direction < 0) {
		return Int(n)
	}
	return Plus(Int(n), Int(direction))
}

// Rat returns a number exactly as it is written, or nil if [big.Rat] cannot read it.
func (v Value) Rat() *big.Rat {
	if v.kind == KindInt {
		return fraction(v.n, 1)
	}
	text := v.digits()
	whole, places, _ := strings.Cut(text, ".")
	if n, err := strconv.ParseInt(whole+places, 10, 64); err == nil && len(text) <= 18 && places != "" && isDigit(places[0]) {
		return fraction(n, fives[len(places)]<<len(places))
	}
	number, _ := new(big.Rat).SetString(text)
	return number
}

// fraction is [big.NewRat] for a power of ten, which needs no search for a common divisor.
func fraction(numerator int64, denominator uint64) *big.Rat {
	for _, prime := range [...]int64{2, 5} {
		for numerator%prime == 0 && int64(denominator)%prime == 0 {
			numerator, denominator = numerator/prime, denominator/uint64(prime)
		}
	}
	whole := new(struct {
		big.Rat
		room [2]big.Word
	})
	whole.Num().SetBits(whole.room[:0]).SetInt64(numerator)
	if denominator > 1 { // a Rat has one of its own only once it is set
		whole.Set(&whole.Rat).Denom().SetUint64(denominator)
	}
	return &whole.Rat
}

// Decimal writes a sum of decimals with all of its digits.
func Decimal(number *big.Rat) string {
	digits, _ := number.FloatPrec()
	return number.FloatString(digits)
}
