package compiler

import (
	"strings"
	"unicode/utf8"

	"github.com/interlock/interlock/pdp/internal/value"
)

//go:noinline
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

//go:noinline
func textPair(change func(a, b string) string) step {
	return ofTexts(func(_ *machine, a, b string) value.Value { return value.String(change(a, b)) })
}

// anyAffix takes one text, and a list of affixes that is not constant.
//
//go:noinline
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

// changeCase changes the 26 letters from first on by words, and any letter beyond ASCII by itself.
//
//go:noinline
func changeCase(first byte, other func(rune) rune) step {
	return ofText(func(m *machine, text string) value.Value {
		same := 0
		for same < len(text) && text[same]-first >= 26 && text[same] < utf8.RuneSelf {
			same++
		}
		if same == len(text) {
			return value.String(text)
		}
		out, rest := m.buffer, text[same:]
		out = append(out, text[:same]...)
		for {
			out, rest = value.AppendChangedCase(out, rest, first)
			if rest == "" {
				return m.text(out)
			}
			letter, size := utf8.DecodeRuneInString(rest)
			out, rest = utf8.AppendRune(out, other(letter)), rest[size:]
		}
	})
}

func (m *machine) split(text, separator string) value.Value {
	if separator == "" || len(text) > maxNativeText {
		return unsure
	}
	array, parts := m.arena.Array(1 + strings.Count(text, separator))
	for i := range len(parts) - 1 {
		at := strings.Index(text, separator)
		parts[i], text = value.String(text[:at]), text[at+len(separator):]
	}
	parts[len(parts)-1] = value.String(text)
	return array
}

func indexOf(_ *machine, text, part string) value.Value {
	if part == "" || !value.IsASCII(text) || !value.IsASCII(part) {
		return unsure
	}
	return value.Int(int64(strings.Index(text, part)))
}

// indexesOf finds those that overlap too.
func (m *machine) indexesOf(text, part string) value.Value {
	if part == "" || len(text) > maxNativeText || !value.IsASCII(text) || !value.IsASCII(part) {
		return unsure
	}
	found := m.arena.New(value.KindArray)
	for at := range len(text) {
		if strings.HasPrefix(text[at:], part) {
			m.arena.Append(found, value.Int(int64(at)))
		}
	}
	return found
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

// replaceEach takes a few pairs. Where several keys fit, the least is replaced.
func (m *machine) replaceEach(pairs, text value.Value) value.Value {
	if pairs.Kind() != value.KindObject || pairs.Len() > value.ScanLimit || !text.IsString() || len(text.Str()) > maxNativeText {
		return unsure
	}
	var starts [256]bool
	for i, old := range pairs.Keys() {
		if !old.IsString() || old.Str() == "" || !pairs.At(i).IsString() {
			return unsure
		}
		starts[old.Str()[0]] = true
	}
	out := m.buffer
	for rest := text.Str(); rest != ""; {
		old, replacement := rest[:1], rest[:1]
		for i := 0; starts[rest[0]] && i < pairs.Len(); i++ {
			if key, val := pairs.Entry(i); strings.HasPrefix(rest, key.Str()) {
				old, replacement = key.Str(), val.Str()
				break
			}
		}
		if len(out)+len(replacement) > maxNativeText {
			return unsure
		}
		out, rest = append(out, replacement...), rest[len(old):]
	}
	return m.text(out)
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
