package engine

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	numbers = []string{"0", "1", "1.0", "2", "2", "3", "-1", "500", "0.1", "2.50", "1e2", "100", "-0", "2147483648",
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

// forms holds terms of each kind. A capital letter stands for a smaller term:
// a Number, Text, List, Object, Set or Anything.
var forms = [...][]string{
	number: {"(N + N)", "(N - N)", "(N * N)", "(N / N)", "(N % N)", "count(L)", "count(S)", "count(T)", "count(O)", "to_number(T)", "abs(N)", "sum([N, N])"},
	text: {"lower(T)", "upper(T)", "trim_space(T)", "trim_prefix(T, T)", "trim_suffix(T, T)", "concat(T, [T, T])", `sprintf("%s-%d", [T, N])`,
		`sprintf("%v%%", [A])`, "sprintf(T, [A])", "json.marshal(A)", "type_name(A)", `$"<{A}>"`},
	list:     {"[A]", "[A, A]", "[N, T]", "split(T, T)", "sort(S)", "array.concat(L, L)", "array.slice(L, N, 2)"},
	object:   {`{"a": A}`, `{T: A, "b": A}`, "{A: A}", "object.union(O, O)", "object.remove(O, [T])"},
	set:      {"{A}", "{A, A}", "{N, N}", "(S | S)", "(S & S)", "(S - S)", "object.keys(O)"},
	anything: {"object.get(O, T, A)", "object.get(O, [T, A], A)", "input.args.l[N]", "input.args.o[T]", "input.args.x[A]", "data.l[A]", "data.o[A]", "(A == A)", "(A in L)"},
}

var placeholder = regexp.MustCompile(`\b[NTLOSA]\b`)

func (g *generator) expand(depth int, form string) string {
	return placeholder.ReplaceAllStringFunc(form, func(letter string) string {
		return g.term(kind(strings.Index("NTLOSA", letter)), depth-1)
	})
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
	case depth > 0 && g.chance(35):
		return g.expand(depth, one(g, forms[k]...))
	case k == set || g.chance(30):
		return g.constant(k)
	default:
		return one(g, "input.args.", "input.args.", "input.args.", "data.") + string("nslo-x"[k])
	}
}

func (g *generator) comprehension(k kind, depth int) string {
	return g.within(func() string {
		source := g.term(one(g, list, object), depth)
		body := "some " + g.bind(anything) + " in " + source
		if g.chance(60) {
			body += "; " + g.body(depth)
		}
		form := map[kind]string{list: "[(A) | ", set: "{(A) | ", object: "{(A): (A) | "}[k]
		return g.expand(depth+1, form) + body + map[byte]string{'[': "]", '{': "}"}[form[0]]
	})
}
