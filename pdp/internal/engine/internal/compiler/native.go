package compiler

import (
	"strings"
	"unicode"

	"github.com/interlock/interlock/pdp/internal/value"
)

// natives holds fast forms of the built-ins that policies use most. Each hands
// any operand that it is not sure of to stepBuiltin, and so every error.
var natives = map[string]step{
	"equal": func(m *machine, n *node) *node { return n.answer(m, value.Equal(m.slots[n.a], m.slots[n.b])) },
	"neq":   func(m *machine, n *node) *node { return n.answer(m, !value.Equal(m.slots[n.a], m.slots[n.b])) },
	"lt":    func(m *machine, n *node) *node { return n.answer(m, m.less(n.a, n.b)) },
	"lte":   func(m *machine, n *node) *node { return n.answer(m, !m.less(n.b, n.a)) },
	"gt":    func(m *machine, n *node) *node { return n.answer(m, m.less(n.b, n.a)) },
	"gte":   func(m *machine, n *node) *node { return n.answer(m, !m.less(n.a, n.b)) },

	"is_null":    isKind(value.KindNull),
	"is_boolean": isKind(value.KindBool),
	"is_string":  isKind(value.KindString),
	"is_array":   isKind(value.KindArray),
	"is_object":  isKind(value.KindObject),
	"is_set":     isKind(value.KindSet),
	"is_number":  func(m *machine, n *node) *node { return n.answer(m, m.slots[n.a].IsNumber()) },
	"type_name":  func(m *machine, n *node) *node { return n.yield(m, value.String(typeNames[m.slots[n.a].Kind()])) },

	"plus":              func(m *machine, n *node) *node { return n.try(m, value.Plus(m.slots[n.a], m.slots[n.b])) },
	"mul":               func(m *machine, n *node) *node { return n.try(m, value.Times(m.slots[n.a], m.slots[n.b])) },
	"div":               func(m *machine, n *node) *node { return n.try(m, value.Over(m.slots[n.a], m.slots[n.b])) },
	"rem":               func(m *machine, n *node) *node { return n.try(m, value.Remainder(m.slots[n.a], m.slots[n.b])) },
	"minus":             ofTwo((*machine).minus),
	"abs":               ofNumber(value.Abs),
	"round":             ofNumber(value.Round),
	"floor":             ofNumber(value.Floor),
	"ceil":              ofNumber(value.Ceil),
	"sum":               ofOne((*machine).sum),
	"to_number":         ofNumber(toNumber),
	"format_int":        ofTwo((*machine).formatInt),
	"numbers.range":     ofTwo((*machine).numberRange),
	"units.parse_bytes": ofText(parseBytes),
	"units.parse":       ofText((*machine).parseUnits),

	"startswith":               textTest(strings.HasPrefix),
	"endswith":                 textTest(strings.HasSuffix),
	"contains":                 textTest(strings.Contains),
	"strings.any_prefix_match": anyAffix(strings.HasPrefix),
	"strings.any_suffix_match": anyAffix(strings.HasSuffix),
	"trim":                     textPair(strings.Trim),
	"trim_left":                textPair(strings.TrimLeft),
	"trim_right":               textPair(strings.TrimRight),
	"trim_prefix":              textPair(strings.TrimPrefix),
	"trim_suffix":              textPair(strings.TrimSuffix),
	"trim_space":               ofText(func(_ *machine, s string) value.Value { return value.String(strings.TrimSpace(s)) }),
	"lower":                    changeCase('A', unicode.ToLower),
	"upper":                    changeCase('a', unicode.ToUpper),
	"split":                    ofTexts((*machine).split),
	"indexof":                  ofTexts(indexOf),
	"indexof_n":                ofTexts((*machine).indexesOf),
	"strings.replace_n":        ofTwo((*machine).replaceEach),
	"strings.count":            ofTexts(func(_ *machine, s, part string) value.Value { return value.Int(int64(strings.Count(s, part))) }),
	"concat":                   ofTwo((*machine).concat),
	"replace":                  nativeReplace,
	"substring":                nativeSubstring,
	"sprintf":                  ofTwo((*machine).sprintf),
	"internal.template_string": ofOne((*machine).template),

	"count":             nativeCount,
	"internal.member_2": nativeMember,
	"internal.member_3": nativeEntry,
	"max":               extreme(1),
	"min":               extreme(-1),
	"sort":              ofOne((*machine).sort),
	"array.concat":      ofTwo((*machine).arrayConcat),
	"array.reverse":     ofOne((*machine).reverse),
	"array.flatten":     ofOne((*machine).flatten),
	"array.slice":       nativeSlice,
	"and":               ofTwo((*machine).intersection),
	"or":                ofTwo((*machine).union),
	"union":             ofSets((*machine).union),
	"intersection":      ofSets((*machine).intersection),
	"object.get":        nativeGet,
	"object.keys":       ofOne((*machine).keys),
	"object.union":      ofTwo((*machine).objectUnion),
	"object.union_n":    ofOne((*machine).unionOfAll),
	"object.subset":     ofTwo((*machine).subset),
	"object.filter":     selectKeys(true),
	"object.remove":     selectKeys(false),
	"walk":              ofOne((*machine).walk),
	"graph.reachable":   ofTwo((*machine).reachable),

	"json.marshal":    ofOne((*machine).marshal),
	"json.unmarshal":  ofText((*machine).unmarshal),
	"json.is_valid":   ofText((*machine).isJSON),
	"base64.encode":   ofText((*machine).encodeBase64),
	"crypto.sha256":   ofText((*machine).sha256),
	"base64.decode":   ofText((*machine).decodeBase64),
	"urlquery.encode": ofText(escapeQuery),
	"urlquery.decode": ofText(unescapeQuery),

	"time.parse_rfc3339_ns":  ofText(parseRFC3339),
	"time.parse_ns":          ofTexts(parseTime),
	"time.parse_duration_ns": ofText(parseDuration),
	"time.date":              ofTime((*machine).date),
	"time.clock":             ofTime((*machine).timeOfDay),
	"time.weekday":           ofTime(weekday),
	"time.format":            ofTime((*machine).formatTime),
	"time.diff":              ofTwo((*machine).timeBetween),
	"time.add_date":          nativeAddDate,

	"net.cidr_is_valid":   ofText((*machine).isNetwork),
	"net.cidr_contains":   ofNetworks(networkContains),
	"net.cidr_intersects": ofNetworks(networksIntersect),
	"semver.is_valid":     ofText(isVersion),
	"semver.compare":      ofTexts(compareVersions),
}

// maxNativeText is the longest string that a native builds or splits, and the most
// entries that it makes from nothing. OPA's forms take over beyond it, since they
// watch the budget as they work.
const maxNativeText = 4096

// unsure is what the work of a native gives for operands that it leaves to OPA.
var unsure value.Value

// try ends a native with its result, which may be unsure.
func (n *node) try(m *machine, result value.Value) *node {
	if !result.Defined() {
		return stepBuiltin(m, n)
	}
	return n.yield(m, result)
}

//go:noinline
func ofNumber(work func(value.Value) value.Value) step {
	return func(m *machine, n *node) *node { return n.try(m, work(m.slots[n.a])) }
}

//go:noinline
func ofOne(work func(*machine, value.Value) value.Value) step {
	return func(m *machine, n *node) *node { return n.try(m, work(m, m.slots[n.a])) }
}

//go:noinline
func ofTwo(work func(m *machine, a, b value.Value) value.Value) step {
	return func(m *machine, n *node) *node { return n.try(m, work(m, m.slots[n.a], m.slots[n.b])) }
}

//go:noinline
func ofText(work func(*machine, string) value.Value) step {
	return func(m *machine, n *node) *node {
		a := m.slots[n.a]
		if !a.IsString() {
			return stepBuiltin(m, n)
		}
		m.clock.charge(len(a.Str()))
		return n.try(m, work(m, a.Str()))
	}
}

//go:noinline
func ofTexts(work func(m *machine, a, b string) value.Value) step {
	return func(m *machine, n *node) *node {
		a, b := m.slots[n.a], m.slots[n.b]
		if !a.IsString() || !b.IsString() {
			return stepBuiltin(m, n)
		}
		m.clock.charge(len(a.Str()) + len(b.Str()))
		return n.try(m, work(m, a.Str(), b.Str()))
	}
}

func (m *machine) less(first, second int32) bool {
	a, b := &m.slots[first], &m.slots[second]
	if a.Kind() == value.KindInt && b.Kind() == value.KindInt {
		return a.Int() < b.Int()
	}
	return value.Compare(*a, *b) < 0
}

//go:noinline
func isKind(kind value.Kind) step {
	return func(m *machine, n *node) *node { return n.answer(m, m.slots[n.a].Kind() == kind) }
}

var typeNames = [...]string{
	value.KindNull: "null", value.KindBool: "boolean", value.KindInt: "number", value.KindDecimal: "number",
	value.KindString: "string", value.KindArray: "array", value.KindObject: "object", value.KindSet: "set",
}

// isList reports whether v is an array or a set.
func isList(v value.Value) bool { return v.Kind() == value.KindArray || v.Kind() == value.KindSet }

// text makes a string of what has been appended to the machine's buffer.
func (m *machine) text(out []byte) value.Value {
	if cap(out) <= 2*maxNativeText {
		m.buffer = out[:0]
	}
	m.clock.charge(len(out))
	return m.arena.Text(out)
}
