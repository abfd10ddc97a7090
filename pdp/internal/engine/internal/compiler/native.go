package compiler

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/interlock/interlock/pdp/internal/value"
)

// natives holds fast forms of the built-ins that policies use most. Each hands
// any operand that it is not sure of to stepBuiltin.
var natives = map[string]step{
	"equal": func(m *machine, n *node) *node { return n.answer(m, value.Equal(m.slots[n.a], m.slots[n.b])) },
	"neq":   func(m *machine, n *node) *node { return n.answer(m, !value.Equal(m.slots[n.a], m.slots[n.b])) },
	"lt":    func(m *machine, n *node) *node { return n.answer(m, value.Compare(m.slots[n.a], m.slots[n.b]) < 0) },
	"lte":   func(m *machine, n *node) *node { return n.answer(m, value.Compare(m.slots[n.a], m.slots[n.b]) <= 0) },
	"gt":    func(m *machine, n *node) *node { return n.answer(m, value.Compare(m.slots[n.a], m.slots[n.b]) > 0) },
	"gte":   func(m *machine, n *node) *node { return n.answer(m, value.Compare(m.slots[n.a], m.slots[n.b]) >= 0) },

	"plus":  arithmetic(func(a, b int64) int64 { return a + b }),
	"minus": arithmetic(func(a, b int64) int64 { return a - b }),
	"mul":   arithmetic(func(a, b int64) int64 { return a * b }),

	"is_null":    isKind(value.KindNull),
	"is_boolean": isKind(value.KindBool),
	"is_string":  isKind(value.KindString),
	"is_array":   isKind(value.KindArray),
	"is_object":  isKind(value.KindObject),
	"is_set":     isKind(value.KindSet),
	"is_number":  func(m *machine, n *node) *node { return n.answer(m, m.slots[n.a].IsNumber()) },

	"startswith":  textTest(strings.HasPrefix),
	"endswith":    textTest(strings.HasSuffix),
	"contains":    textTest(strings.Contains),
	"trim_prefix": textPair(strings.TrimPrefix),
	"trim_suffix": textPair(strings.TrimSuffix),
	"lower":       textMap(strings.ToLower),
	"upper":       textMap(strings.ToUpper),
	"trim_space":  textMap(strings.TrimSpace),

	"count":             nativeCount,
	"concat":            nativeConcat,
	"split":             nativeSplit,
	"sprintf":           nativeSprintf,
	"object.get":        nativeGet,
	"internal.member_2": nativeMember,
}

func isKind(kind value.Kind) step {
	return func(m *machine, n *node) *node { return n.answer(m, m.slots[n.a].Kind() == kind) }
}

func arithmetic(operate func(a, b int64) int64) step {
	small := func(v value.Value) bool { return v.Kind() == value.KindInt && v.Int() == int64(int32(v.Int())) }
	return func(m *machine, n *node) *node {
		a, b := m.slots[n.a], m.slots[n.b]
		if !small(a) || !small(b) {
			return stepBuiltin(m, n)
		}
		return n.yield(m, value.Int(operate(a.Int(), b.Int())))
	}
}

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
	return func(m *machine, n *node) *node {
		a, b := m.slots[n.a], m.slots[n.b]
		if !a.IsString() || !b.IsString() {
			return stepBuiltin(m, n)
		}
		return n.yield(m, value.String(change(a.Str(), b.Str())))
	}
}

func textMap(change func(string) string) step {
	return func(m *machine, n *node) *node {
		a := m.slots[n.a]
		if !a.IsString() {
			return stepBuiltin(m, n)
		}
		m.clock.charge(len(a.Str()))
		return n.yield(m, value.String(change(a.Str())))
	}
}

func nativeCount(m *machine, n *node) *node {
	switch a := m.slots[n.a]; {
	case a.IsCollection():
		return n.yield(m, value.Int(int64(a.Len())))
	case a.IsString():
		m.clock.charge(len(a.Str()))
		return n.yield(m, value.Int(int64(utf8.RuneCountInString(a.Str()))))
	default:
		return stepBuiltin(m, n)
	}
}

// maxNativeText is the longest string that a native builds or splits. OPA's
// forms take over beyond it, since they watch the budget as they work.
const maxNativeText = 4096

func nativeConcat(m *machine, n *node) *node {
	separator, parts := m.slots[n.a], m.slots[n.b]
	if !separator.IsString() || parts.Kind() != value.KindArray {
		return stepBuiltin(m, n)
	}
	out := m.buffer[:0]
	for i, part := range parts.Values() {
		if !part.IsString() || len(out)+len(part.Str())+len(separator.Str()) > maxNativeText {
			return stepBuiltin(m, n)
		}
		if i > 0 {
			out = append(out, separator.Str()...)
		}
		out = append(out, part.Str()...)
	}
	m.buffer = out
	return n.yield(m, value.String(string(out)))
}

func nativeSplit(m *machine, n *node) *node {
	text, separator := m.slots[n.a], m.slots[n.b]
	if !text.IsString() || separator.Str() == "" || len(text.Str()) > maxNativeText {
		return stepBuiltin(m, n)
	}
	parts := m.arena.New(value.KindArray)
	for part := range strings.SplitSeq(text.Str(), separator.Str()) {
		parts.Append(value.String(part))
	}
	return n.yield(m, parts)
}

// nativeSprintf handles strings under %s or %v, and integers under %d or %v.
func nativeSprintf(m *machine, n *node) *node {
	if !m.slots[n.a].IsString() || m.slots[n.b].Kind() != value.KindArray {
		return stepBuiltin(m, n)
	}
	format, out := m.slots[n.a].Str(), m.buffer[:0]
	for _, arg := range m.slots[n.b].Values() {
		before, after, _ := strings.Cut(format, "%")
		if after == "" || len(out)+len(before)+len(arg.Str()) > maxNativeText {
			return stepBuiltin(m, n)
		}
		out, format = append(out, before...), after[1:]
		switch verb := after[0]; {
		case arg.IsString() && (verb == 's' || verb == 'v'):
			out = append(out, arg.Str()...)
		case arg.Kind() == value.KindInt && (verb == 'd' || verb == 'v'):
			out = strconv.AppendInt(out, arg.Int(), 10)
		default:
			return stepBuiltin(m, n)
		}
	}
	if len(format) > maxNativeText || strings.Contains(format, "%") {
		return stepBuiltin(m, n)
	}
	out = append(out, format...)
	m.buffer = out
	return n.yield(m, value.String(string(out)))
}

func nativeGet(m *machine, n *node) *node {
	found, path := m.slots[n.a], m.slots[n.b:n.b+1]
	if path[0].Kind() == value.KindArray {
		path = path[0].Values()
	}
	for _, key := range path {
		if found.Kind() != value.KindObject || !key.IsString() {
			return stepBuiltin(m, n)
		}
		if found = found.Field(key.Str()); !found.Defined() {
			return n.yield(m, m.slots[n.c])
		}
	}
	if len(path) == 0 {
		return stepBuiltin(m, n)
	}
	return n.yield(m, found)
}

func nativeMember(m *machine, n *node) *node {
	member, collection := m.slots[n.a], m.slots[n.b]
	if collection.Kind() == value.KindSet {
		return n.answer(m, collection.Find(member) >= 0)
	}
	return n.answer(m, slices.ContainsFunc(collection.Values(), func(v value.Value) bool { return value.Equal(member, v) }))
}
