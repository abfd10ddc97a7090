package compiler

import (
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

// parseBytes takes a unit such as G, gb, Gi or GiB.
func parseBytes(_ *machine, text string) value.Value {
	const lowerCase = 0x20
	number, unit := leadingNumber(text)
	factor := int64(1)
	if unit != "" {
		power, base := 1+strings.IndexByte("kmgtp", unit[0]|lowerCase), int64(1000)
		if unit = unit[1:]; unit != "" && unit[0]|lowerCase == 'i' {
			base, unit = 1024, unit[1:]
		}
		if power == 0 || unit != "" && unit != "b" && unit != "B" {
			return unsure
		}
		for range power {
			factor *= base
		}
	}
	return value.Floor(value.Times(number, value.Int(factor)))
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
