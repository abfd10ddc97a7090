package compiler

import (
	"math"
	"strconv"
	"strings"

	"github.com/interlock/interlock/pdp/internal/value"
)

func (m *machine) minus(a, b value.Value) value.Value {
	if a.Kind() == value.KindSet {
		return m.difference(a, b)
	}
	return value.Minus(a, b)
}

// sum adds in Rego's order, on which the rounding depends.
func (m *machine) sum(list value.Value) value.Value {
	if !isList(list) {
		return unsure
	}
	m.clock.charge(list.Len())
	total := value.Int(0)
	for i := range list.Len() {
		_, element := list.Entry(i)
		total = value.Plus(total, element)
	}
	return total
}

func toNumber(v value.Value) value.Value {
	if v.IsNumber() {
		return v
	}
	if number, rest := leadingNumber(v.Str()); rest == "" {
		return number
	}
	return unsure
}

// leadingNumber reads a short number such as 12 or 1.5, or else is unsure.
func leadingNumber(text string) (number value.Value, rest string) {
	whole := leadingDigits(text)
	end := whole
	if strings.HasPrefix(text[whole:], ".") {
		end += 1 + leadingDigits(text[whole+1:])
	}
	if whole == 0 || whole > 1 && text[0] == '0' || end == whole+1 || end > 18 {
		return unsure, text
	}
	return value.Number(text[:end]), text[end:]
}

func leadingDigits(text string) (n int) {
	for n < len(text) && '0' <= text[n] && text[n] <= '9' {
		n++
	}
	return n
}

// lowerCase is the bit that makes an ASCII letter so.
const lowerCase = 0x20

// factorOf reads a prefix such as G, g or Gi, if the unit starts with one.
func factorOf(unit string) (factor int64, rest string) {
	if unit == "" {
		return 1, ""
	}
	power, base := 1+strings.IndexByte("kmgtp", unit[0]|lowerCase), int64(1000)
	if power == 0 {
		return 1, unit
	}
	if rest = unit[1:]; rest != "" && rest[0]|lowerCase == 'i' {
		base, rest = 1024, rest[1:]
	}
	factor = 1
	for range power {
		factor *= base
	}
	return factor, rest
}

// parseBytes takes a unit such as G, gb, Gi or GiB.
func parseBytes(_ *machine, text string) value.Value {
	number, unit := leadingNumber(text)
	factor, rest := factorOf(unit)
	if rest != "" && (factor == 1 || rest != "b" && rest != "B") {
		return unsure
	}
	return value.Floor(value.Times(number, value.Int(factor)))
}

// parseUnits takes a whole number with a unit such as m, G or Gi.
func (m *machine) parseUnits(text string) value.Value {
	number, unit := leadingNumber(text)
	if number.Kind() != value.KindInt {
		return unsure
	}
	if unit == "m" {
		return m.thousandths(number.Int())
	}
	factor, rest := factorOf(unit)
	if rest != "" || number.Int() > math.MaxInt64/factor {
		return unsure
	}
	return value.Int(number.Int() * factor)
}

// thousandths has ten places, as OPA writes them. Its thousandth is a float64, whose error shows in large numbers.
func (m *machine) thousandths(n int64) value.Value {
	if n == 0 || n > 1e8 {
		return unsure
	}
	out := strconv.AppendInt(m.buffer, n/1000, 10)
	out = append(out, '.', '0'+byte(n/100%10), '0'+byte(n/10%10), '0'+byte(n%10))
	return value.Number(m.text(append(out, "0000000"...)).Str())
}

func (m *machine) formatInt(number, base value.Value) value.Value {
	if b := base.Int(); number.Kind() != value.KindInt || base.Kind() != value.KindInt || b != 2 && b != 8 && b != 10 && b != 16 {
		return unsure
	}
	return m.text(strconv.AppendInt(m.buffer, number.Int(), int(base.Int())))
}

// numberRange takes a range that rises.
func (m *machine) numberRange(from, to value.Value) value.Value {
	if from.Kind() != value.KindInt || to.Kind() != value.KindInt || from.Int() < 0 || to.Int() < from.Int() || to.Int()-from.Int() > maxNativeText {
		return unsure
	}
	array, elements := m.arena.Array(int(to.Int()-from.Int()) + 1)
	for i := range elements {
		elements[i] = value.Int(from.Int() + int64(i))
	}
	return array
}
