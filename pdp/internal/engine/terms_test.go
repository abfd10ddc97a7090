package engine

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	numbers = []string{"0", "1", "1.0", "2", "2", "3", "-1", "500", "0.1", "2.50", "19.99", "-0.7", "1234567.5", "1e2", "100", "-0", "2147483648",
		"9007199254740993", "9007199254740992", "9223372036854775807", "9223372036854775808", "123456789012345678901234567890", "1e-30"}
	texts = []string{`"a"`, `"a"`, `"b"`, `"b"`, `"ab"`, `""`, `"0"`, `"1"`, `"A b "`, `"/x/a"`, `"é"`, `"%v"`, `"("`}
)

// json returns a random value. The collections of an input are this.
func (g *generator) json(k kind, depth int) string {
	if k == anything {
		if k = kind(g.IntN(int(set) + 1)); depth <= 0 && k > text {
			k = one(g, number, text, set)
		}
	}
	var elements []string
	switch k {
	case number:
		return one(g, numbers[:one(g, 6, len(numbers))]...)
	case text:
		return one(g, texts[:one(g, 5, len(texts))]...)
	case list:
		for range one(g, 0, 1, 1, 2, 2, 3, 3, 14) {
			elements = append(elements, g.json(anything, depth-1))
		}
		return "[" + strings.Join(elements, ", ") + "]"
	case object:
		keys := []string{`"a"`, `"b"`, `"0"`, `"ab"`}
		for _, at := range g.Perm(len(keys))[:g.IntN(len(keys))] {
			elements = append(elements, keys[at]+": "+g.json(anything, depth-1))
		}
		return "{" + strings.Join(elements, ", ") + "}"
	default:
		return one(g, "true", "true", "false", "null")
	}
}

// document returns the arguments of a call, or the data. A field is sometimes
// missing, and sometimes of the wrong type.
func (g *generator) document() string {
	var fields []string
	for _, f := range []binding{{"n", number}, {"s", text}, {"l", list}, {"o", object}, {"x", anything}} {
		if g.chance(4) {
			f.kind = anything
		}
		if !g.chance(7) {
			fields = append(fields, fmt.Sprintf("%q: %s", f.name, g.json(f.kind, 2)))
		}
	}
	g.Shuffle(len(fields), func(i, j int) { fields[i], fields[j] = fields[j], fields[i] })
	return "{" + strings.Join(fields, ", ") + "}"
}

func (g *generator) constant(k kind) string {
	if k == set {
		return one(g, "set()", "{"+g.json(anything, 0)+"}", "{"+g.json(text, 0)+", "+g.json(number, 0)+"}")
	}
	return g.json(k, 1)
}

// forms holds terms of each kind. A capital letter stands for a smaller term: a Number,
// Text, List, Object, Set or Anything. A word after # stands for one of the samples.
var forms = [...][]string{
	number: {"(N + N)", "(N - N)", "(N * N)", "(N / N)", "(N % N)", "((N * #price) + N)", "(N / #price)", "count(L)", "count(S)", "count(T)", "count(O)",
		"to_number(T)", "to_number(#amount)", "abs(N)", "round(N)", "floor(N)", "ceil(N)", "sum([N, N])", "sum({N, #price})", "max([N, N])", "min({N, N})",
		"indexof(T, T)", "strings.count(T, T)", "units.parse_bytes(#amount)", "units.parse(#amount)", "semver.compare(#version, #version)", "time.parse_rfc3339_ns(#time)",
		`time.parse_ns("2006-01-02T15:04:05Z07:00", #time)`, "time.parse_duration_ns(#duration)", "time.add_date(N, 0, N, 1)"},
	text: {"lower(T)", "upper(T)", "trim_space(T)", "trim_prefix(T, T)", "trim_suffix(T, T)", "trim(T, T)", "trim_left(T, T)", "trim_right(T, T)",
		"replace(T, T, T)", "substring(T, N, N)", "concat(T, [T, T])", "concat(T, {T, T})", `sprintf("%s-%d", [T, N])`, `sprintf("%.2f %q", [N, T])`,
		`sprintf("%v%%", [A])`, "sprintf(T, [A])", "json.marshal(A)", "type_name(A)", `$"<{A}>"`, "format_int(N, 16)", "regex.replace(T, #pattern, T)",
		"base64.decode(base64.encode(T))", "crypto.sha256(T)", "time.weekday(N)",
		`strings.replace_n({T: T, "b": T}, T)`, "urlquery.encode(T)", "urlquery.decode(T)", "time.format([N, #zone])"},
	list: {"[A]", "[A, A]", "[N, T]", "split(T, T)", "sort(S)", "sort(L)", "array.concat(L, L)", "array.slice(L, N, 2)", "numbers.range(1, count(L))",
		"array.reverse(L)", "array.flatten(L)", "indexof_n(T, T)", "time.diff([N, #zone], time.parse_rfc3339_ns(#time))",
		"regex.split(#pattern, T)", "regex.find_n(#pattern, T, N)", "regex.find_all_string_submatch_n(#pattern, T, -1)", "time.date(N)", "time.clock([N, #zone])"},
	object: {`{"a": A}`, `{"b": A, "a": A}`, `{T: A, "b": A}`, `{"a": A, T: A}`, "{A: A}", "object.union(O, O)", "object.union_n([O, O, O])", "object.remove(O, [T])", "object.filter(O, {T, T})"},
	set:    {"{A}", "{A, A}", "{N, N}", "(S | S)", "(S & S)", "(S - S)", "object.keys(O)", "union({S, S})", "intersection({S, S})", "graph.reachable(O, [T])"},
	anything: {"object.get(O, T, A)", "object.get(O, [T, A], A)", "input.args.l[N]", "input.args.o[T]", "input.args.x[A]", "data.l[A]", "data.o[A]",
		"(A == A)", "(A in L)", "(T, A in O)", "max(L)", "min(S)", "json.unmarshal(json.marshal(A))"},
}

// samples holds texts with a syntax of their own. A few are not valid.
var samples = map[string][]string{
	"price":    {"0.1", "19.99", "-2.5", "3", "1e-3"},
	"amount":   {`"12"`, `"0.50"`, `"1.5Gi"`, `"3kb"`, `"250m"`, `"2Mi"`, `"007"`},
	"version":  {`"1.2.3"`, `"v1.10.0"`, `"1.2.3-rc.1"`, `"1.2.3-rc.2"`, `"1.2.3+7"`, `"1.2"`},
	"time":     {`"2026-03-29T01:30:00Z"`, `"1999-12-31T23:59:59.5-08:00"`, `"2026-02-30T00:00:00Z"`},
	"duration": {`"90m"`, `"-1.5h"`, `"2d"`},
	"zone":     {`"UTC"`, `"Europe/Berlin"`, `"Asia/Kolkata"`, `""`},
	"network":  {`"10.0.0.0/8"`, `"10.1.2.3/30"`, `"0.0.0.0/0"`, `"2001:db8::/32"`, `"::ffff:10.0.0.0/104"`, `"10.1.2.3"`},
	"pattern":  {`"a"`, `"(a)|b"`, `"\\b"`, `"^.b?$"`, `"\\w\\b"`},
	"glob":     {`"a*"`, `"**a"`, `"?"`, `"{a,b}*"`},
}

var sampleName = regexp.MustCompile(`#[a-z]+`)

// sample is as often a constant as one that only the call settles.
func (g *generator) sample(name string) string {
	choices := samples[name[1:]]
	if g.chance(50) {
		return one(g, choices...)
	}
	return fmt.Sprintf("[%s, %s][count(input.tool) %% 2]", one(g, choices...), one(g, choices...))
}

var placeholder = regexp.MustCompile(`\b[NTLOSA]\b`)

func (g *generator) expand(depth int, form string) string {
	form = placeholder.ReplaceAllStringFunc(form, func(letter string) string {
		return g.term(kind(strings.Index("NTLOSA", letter)), depth-1)
	})
	return sampleName.ReplaceAllStringFunc(form, g.sample)
}

func (g *generator) term(k kind, depth int) string {
	if k == anything && g.chance(40) {
		k = kind(g.IntN(int(anything)))
	}
	fitting := func(all ...[]binding) []binding {
		return slices.DeleteFunc(slices.Concat(all...), func(b binding) bool {
			return b.kind != k && k != anything && (b.kind != anything || !g.chance(10))
		})
	}
	switch named, functions := fitting(g.scope, g.scope, g.rules), fitting(g.functions); {
	case len(named) > 0 && g.chance(45):
		b := one(g, named...)
		if k == anything && b.kind > text && b.kind != list && g.chance(35) {
			return b.name + one(g, ".a", "[0]", "[input.args.x]", "[input.args.x]", "[data.x]", "[input.args.x][data.x]")
		}
		return b.name
	case depth > 0 && len(functions) > 0 && g.chance(50):
		return one(g, functions...).name + "(" + g.term(anything, depth-1) + ")"
	case depth > 0 && k >= list && k <= set && g.chance(25):
		return g.comprehension(k, depth-1)
	case depth > 0 && g.chance(45):
		return g.expand(depth, one(g, forms[k]...))
	case k == set || g.chance(30):
		return g.constant(k)
	default:
		return one(g, "input.args.", "input.args.", "input.args.", "data.") + string("nslo-x"[k])
	}
}

func (g *generator) comprehension(k kind, depth int) string {
	return g.within(func() string {
		source := g.term(one(g, list, list, list, object, object, set), depth)
		if g.chance(2) {
			source = g.expand(depth, one(g, "{N, N, 7}", `{T: N, "c": N}`, "{[N], [7]}"))
		}
		body := "some " + g.bind(anything) + " in " + source
		if g.chance(60) {
			body += "; " + g.body(depth)
		}
		form := map[kind]string{list: "[(A) | ", set: "{(A) | ", object: "{(A): (A) | "}[k]
		return g.expand(depth+1, form) + body + map[byte]string{'[': "]", '{': "}"}[form[0]]
	})
}
