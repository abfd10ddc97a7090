package compiler

import (
	"time"

	"github.com/interlock/interlock/pdp/internal/value"
)

// nanoseconds is unsure near the ends of their range.
func nanoseconds(t time.Time, err error) value.Value {
	const limit = 9e9 // seconds from 1970
	if seconds := t.Unix(); err != nil || seconds < -limit || seconds > limit {
		return unsure
	}
	return value.Int(t.UnixNano())
}

func parseRFC3339(_ *machine, text string) value.Value {
	return nanoseconds(time.Parse(time.RFC3339, text))
}

// isLayout is false for a name of one, such as RFC822, which OPA looks up.
func isLayout(text string) bool { return text != "" && (text[0] < 'A' || text[0] > 'Z') }

func parseTime(_ *machine, layout, text string) value.Value {
	if !isLayout(layout) {
		return unsure
	}
	return nanoseconds(time.Parse(layout, text))
}

// parseDuration leaves to OPA its own units: days, weeks and years.
func parseDuration(_ *machine, text string) value.Value {
	duration, err := time.ParseDuration(text)
	if err != nil {
		return unsure
	}
	return value.Int(int64(duration))
}

// zones reads the same database as OPA's built-ins, once for each name.
var zones = newMemo(func(name string) *time.Location {
	zone, _ := time.LoadLocation(name) // it is nil for an unknown name
	return zone
})

// timeOf reads nanoseconds, or an array of those, a zone and a layout.
func timeOf(v value.Value) (t time.Time, layout string, ok bool) {
	zone := time.UTC
	if parts := v.Values(); v.Kind() == value.KindArray {
		if len(parts) < 2 || !parts[1].IsString() || len(parts) > 2 && !parts[2].IsString() {
			return t, "", false
		}
		if len(parts) > 2 {
			layout = parts[2].Str()
		}
		v, zone = parts[0], zones.get(parts[1].Str())
	}
	if v.Kind() != value.KindInt || zone == nil {
		return t, "", false
	}
	return time.Unix(0, v.Int()).In(zone), layout, true
}

//go:noinline
func ofTime(work func(m *machine, t time.Time, layout string) value.Value) step {
	return func(m *machine, n *node) *node {
		t, layout, ok := timeOf(m.slots[n.a])
		if !ok {
			return stepBuiltin(m, n)
		}
		return n.try(m, work(m, t, layout))
	}
}

func (m *machine) integers(a, b, c int) value.Value {
	return m.arena.ArrayOf(value.Int(int64(a)), value.Int(int64(b)), value.Int(int64(c)))
}

func (m *machine) date(t time.Time, _ string) value.Value {
	year, month, day := t.Date()
	return m.integers(year, int(month), day)
}

func (m *machine) timeOfDay(t time.Time, _ string) value.Value { return m.integers(t.Clock()) }

func weekday(_ *machine, t time.Time, _ string) value.Value {
	return value.String(t.Weekday().String())
}

func (m *machine) formatTime(t time.Time, layout string) value.Value {
	if layout == "" {
		layout = time.RFC3339Nano
	}
	if !isLayout(layout) {
		return unsure
	}
	return m.text(t.AppendFormat(m.buffer, layout))
}

// timeBetween subtracts field by field, from years to seconds, in the zone of the first operand.
// A borrowed month is as long as that of the earlier time.
func (m *machine) timeBetween(a, b value.Value) value.Value {
	from, _, okFrom := timeOf(a)
	to, _, okTo := timeOf(b)
	if !okFrom || !okTo {
		return unsure
	}
	if to = to.In(from.Location()); to.Before(from) {
		from, to = to, from
	}
	early, late := fieldsOf(from), fieldsOf(to)
	lastDay := time.Date(early[0], time.Month(early[1]+1), 0, 0, 0, 0, 0, time.UTC).Day()
	inNextLarger := [...]int{0, 12, lastDay, 24, 60, 60}
	array, fields := m.arena.Array(len(late))
	for i := len(late) - 1; i >= 0; i-- {
		if i > 0 && late[i] < early[i] {
			late[i] += inNextLarger[i]
			late[i-1]--
		}
		fields[i] = value.Int(int64(late[i] - early[i]))
	}
	return array
}

func fieldsOf(t time.Time) [6]int {
	year, month, day := t.Date()
	hour, minute, second := t.Clock()
	return [...]int{year, int(month), day, hour, minute, second}
}

func nativeAddDate(m *machine, n *node) *node {
	t, _, ok := timeOf(m.slots[n.a])
	var amounts [3]int
	for i, slot := range n.args[1:] {
		amount := m.slots[slot]
		ok = ok && amount.Kind() == value.KindInt && amount.Int() == int64(int32(amount.Int()))
		amounts[i] = int(amount.Int())
	}
	if !ok {
		return stepBuiltin(m, n)
	}
	return n.try(m, nanoseconds(t.AddDate(amounts[0], amounts[1], amounts[2]), nil))
}
