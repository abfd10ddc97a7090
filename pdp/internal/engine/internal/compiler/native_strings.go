package compiler

import (
	"strings"
	"unicode/utf8"

	"github.com/interlock/interlock/pdp/internal/value"
)

func textTest(test func(a, b string) bool) step {
	return func(m *machine, n *node) *node {
		a, b := m.slots[n.a], m.slots[n.b]
		if !a.IsString() || !b.IsString() {
			return stepBuiltin(m, n)
		}
		m.clock.charge(len(a.Str()))
		return n.answer(m, test(a.Str(), b.Str()))
	}
}

func textPair(change func(a, b string) string) step {
	return ofTexts(func(_ *machine, a, b string) value.Value { return value.String(change(a, b)) })
}

// anyAffix takes one text, and a list of affixes that is not constant.
func anyAffix(has func(text, affix string) bool) step {
	return ofTwo(func(m *machine, text, list value.Value) value.Value {
		if !text.IsString() || !isList(list) {
			return unsure
		}
		m.clock.charge(list.Len() + len(text.Str()))
		found := false
		for _, affix := range list.Values() {
			if !affix.IsString() {
				return unsure
			}
			found = found || has(text.Str(), affix.Str())
		}
		return value.Bool(found)
	})
}

// changeCase changes the 26 letters from first on, and leaves a text beyond ASCII to general.
func changeCase(first byte, general func(string) string) step {
	return ofText(func(m *machine, text string) value.Value {
		same := 0
		for same < len(text) && text[same]-first >= 26 && text[same] < utf8.RuneSelf {
			same++
		}
		if same == len(text) {
			return value.String(text)
		}
		out := append(m.buffer, text...)
		if !value.ChangeCase(out[same:], first) {
			return value.String(general(text))
		}
		return m.text(out)
	})
}

func (m *machine) split(text, separator string) value.Value {
	if separator == "" || len(text) > maxNativeText {
		return unsure
	}
	parts := m.arena.New(value.KindArray)
	for {
		at := strings.Index(text, separator)
		if at < 0 {
			m.arena.Append(parts, value.String(text))
			return parts
		}
		m.arena.Append(parts, value.String(text[:at]))
		text = text[at+len(separator):]
	}
}

func indexOf(_ *machine, text, part string) value.Value {
	if part == "" || !value.IsASCII(text) || !value.IsASCII(part) {
		return unsure
	}
	return value.Int(int64(strings.Index(text, part)))
}

func nativeSubstring(m *machine, n *node) *node {
	text, start, length := m.slots[n.a], m.slots[n.b], m.slots[n.c]
	m.clock.charge(len(text.Str()))
	if !text.IsString() || start.Kind() != value.KindInt || length.Kind() != value.KindInt || start.Int() < 0 || !value.IsASCII(text.Str()) {
		return stepBuiltin(m, n)
	}
	rest := text.Str()[min(start.Int(), int64(len(text.Str()))):]
	if 0 <= length.Int() && length.Int() < int64(len(rest)) {
		rest = rest[:length.Int()]
	}
	return n.yield(m, value.String(rest))
}

func nativeReplace(m *machine, n *node) *node {
	text, old, replacement := m.slots[n.a], m.slots[n.b].Str(), m.slots[n.c]
	if !text.IsString() || old == "" || !replacement.IsString() {
		return stepBuiltin(m, n)
	}
	m.clock.charge(len(text.Str()))
	before, rest, found := strings.Cut(text.Str(), old)
	if !found {
		return n.yield(m, text)
	}
	out := m.buffer
	for ; found; before, rest, found = strings.Cut(rest, old) {
		if len(out)+len(text.Str())+len(replacement.Str()) > maxNativeText {
			return stepBuiltin(m, n)
		}
		out = append(append(out, before...), replacement.Str()...)
	}
	return n.yield(m, m.text(append(out, before...)))
}

func (m *machine) concat(separator, parts value.Value) value.Value {
	if !separator.IsString() || !isList(parts) {
		return unsure
	}
	m.clock.charge(parts.Len())
	out := m.buffer
	for i := range parts.Len() {
		_, part := parts.Entry(i)
		if !part.IsString() || len(out)+len(part.Str())+len(separator.Str()) > maxNativeText {
			return unsure
		}
		if i > 0 {
			out = append(out, separator.Str()...)
		}
		out = append(out, part.Str()...)
	}
	return m.text(out)
}
