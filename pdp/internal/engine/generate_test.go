package engine

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

// A kind is the type that a generated term is meant to have. Inputs, data and
// variables sometimes have another.
type kind int

const (
	number kind = iota
	text
	list
	object
	set
	anything
)

type binding struct {
	name string
	kind kind
}

// A generator writes random Rego. A rule refers to earlier rules only, so there
// is no recursion.
type generator struct {
	*rand.Rand
	out       strings.Builder
	rules     []binding
	functions []binding // of one argument
	scope     []binding
	names     int
}

func one[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

func (g *generator) name(prefix string) string {
	g.names++
	return fmt.Sprintf("%s%03d", prefix, g.names)
}

func (g *generator) bind(k kind) string {
	b := binding{g.name("v"), k}
	g.scope = append(g.scope, b)
	return b.name
}

// within runs write in a scope of its own.
func (g *generator) within(write func() string) string {
	defer func(size int) { g.scope = g.scope[:size] }(len(g.scope))
	return write()
}

func (g *generator) line(write func() string) { g.out.WriteString(g.within(write) + "\n\n") }

// policy returns a module of helpers, and of findings that show their values.
func (g *generator) policy() string {
	g.out.WriteString("package interlock\n\n")
	for range g.IntN(5) {
		one(g, g.complete, g.complete, g.function, g.function, g.partial, g.partial, g.nested)()
	}
	effects := []string{"deny", "ask", "allow"}
	usual, opening := one(g, effects...), one(g, "", "", "tool", "loop")
	for range 1 + g.IntN(6) {
		g.line(func() string {
			var first string
			switch {
			case g.chance(15):
			case opening == "tool":
				first = g.toolTest() + "; "
			case opening == "loop":
				first = "some " + g.bind(anything) + " in input.args.l; "
			}
			body := first + g.body(2)
			return fmt.Sprintf(`%s contains {"rule": %q, "reason": sprintf("%%v", [%s])} if { %s }`,
				one(g, usual, usual, usual, one(g, effects...)), g.name("r"), g.term(anything, 1), body)
		})
	}
	source := g.out.String()
	return variable.ReplaceAllStringFunc(source, func(name string) string {
		if strings.Count(source, name) == 1 {
			return "_" // OPA refuses some variables that nothing uses
		}
		return name
	})
}

var variable = regexp.MustCompile(`\bv\d+`)

// definitions writes the bodies of a rule or function with one value. Some
// conflict.
func (g *generator) definitions(k kind, head func() string) {
	value := func() string { return " := " + g.term(k, 1) }
	if k == anything && g.chance(70) {
		value = func() string { return "" }
	}
	for range one(g, 1, 1, 2, 3) {
		g.line(func() string {
			source := head()
			for i := range one(g, 1, 1, 1, 2, 3) {
				source += strings.Repeat(" else", min(i, 1)) + g.within(func() string {
					body := g.body(1)
					return value() + " if { " + body + " }"
				})
			}
			return source
		})
	}
}

func (g *generator) complete() {
	b := binding{g.name("c"), one(g, number, text, list, object, set, anything, anything, anything)}
	if g.chance(30) {
		g.line(func() string { return "default " + b.name + " := " + g.constant(b.kind) })
	}
	g.definitions(b.kind, func() string { return b.name })
	g.rules = append(g.rules, b)
}

func (g *generator) function() {
	b := binding{g.name("f"), one(g, number, text, list, anything, anything, anything)}
	if g.chance(15) {
		g.line(func() string { return "default " + b.name + "(_) := " + g.constant(b.kind) })
	}
	g.definitions(b.kind, func() string {
		switch g.IntN(8) {
		case 0:
			return b.name + "(" + g.constant(one(g, number, text)) + ")"
		case 1:
			return b.name + "([" + g.bind(anything) + ", _])"
		default:
			return b.name + "(" + g.bind(anything) + ")"
		}
	})
	g.functions = append(g.functions, b)
}

func (g *generator) partial() {
	b := binding{g.name("p"), one(g, set, object)}
	for range 1 + g.IntN(3) {
		g.line(func() string {
			body := g.body(1)
			if b.kind == set {
				return fmt.Sprintf("%s contains %s if { %s }", b.name, g.term(anything, 1), body)
			}
			return fmt.Sprintf("%s[%s] := %s if { %s }", b.name, g.term(one(g, text, anything), 0), g.term(anything, 1), body)
		})
	}
	g.rules = append(g.rules, b)
}

// nested writes rules whose heads reach into one object. Their values are plain:
// from others, OPA's type checker can build a type that holds itself, and crash.
func (g *generator) nested() {
	b, form := binding{g.name("n"), object}, one(g, ":=", ":=", "contains")
	for range 1 + g.IntN(3) {
		g.line(func() string {
			body := g.body(1)
			key := g.term(text, 0)
			return fmt.Sprintf("%s%s %s %s if { %s }", b.name, one(g, ".a.b", ".b", ".a["+key+"]", "["+key+"].b"),
				form, one(g, "input.args.x", "input.args.o", "data.x", g.constant(anything)), body)
		})
	}
	g.rules = append(g.rules, b)
}

func (g *generator) body(depth int) string {
	var literals []string
	for range one(g, 1, 1, 2, 2, 3) {
		literals = append(literals, g.literal(depth))
	}
	return strings.Join(literals, "; ")
}

func (g *generator) literal(depth int) string {
	collection := g.term(one(g, list, list, set, object), depth)
	switch g.IntN(17) {
	case 16:
		return "walk(" + collection + ", [" + g.bind(list) + ", " + g.bind(anything) + "])"
	case 0, 1:
		k := kind(g.IntN(int(anything) + 1))
		term := g.term(k, depth) + g.with()
		return g.bind(k) + " := " + term
	case 2, 3:
		return "some " + g.bind(anything) + " in " + collection
	case 4:
		return "some " + g.bind(anything) + ", " + g.bind(anything) + " in " + collection
	case 5:
		return g.bind(anything) + " := " + one(g, "input.args.l[_]", "input.args.o[_]", "input.args.x[_][_]", "data.o[_]")
	case 6:
		return fmt.Sprintf(one(g, "[%s, _] := input.args.l", "[%s] := input.args.x", `{"a": %s} := input.args.o`), g.bind(anything))
	case 7:
		return g.within(func() string {
			var key string
			if g.chance(40) {
				key = g.bind(anything) + ", "
			}
			return "every " + key + g.bind(anything) + " in " + collection + " { " + g.body(depth-1) + " }"
		})
	case 8, 9, 10:
		return "not " + g.test(depth) + g.with()
	default:
		return g.test(depth) + g.with()
	}
}

func (g *generator) with() string {
	if !g.chance(8) {
		return ""
	}
	targets := []binding{{"input.args.n", number}, {"input.args.l", list}, {"input.args", object}, {"input.args.o.a", anything},
		{"input.tool", text}, {"data.n", number}, {"data.o.a", anything}}
	target := one(g, slices.Concat(targets, g.rules)...)
	return " with " + target.name + " as " + g.term(target.kind, 0)
}

func (g *generator) toolTest() string {
	return one(g, "input.tool == "+g.constant(text), g.constant(text)+" = input.tool", "input.tool != "+g.constant(text),
		"input.tool in {"+g.constant(text)+", "+g.constant(text)+"}")
}

func (g *generator) test(depth int) string {
	switch k := one(g, number, number, text, list, set, object, anything, anything); g.IntN(10) {
	case 0:
		return g.toolTest()
	case 1, 2, 3:
		other := g.term(k, depth-1)
		if k > text && g.chance(85) { // OPA refuses to compare most pairs of literals
			other = one(g, "input.args.", "data.") + string("nsloxx"[k])
		}
		return g.term(k, depth) + one(g, " == ", " = ", " != ", " != ", " < ", " <= ", " > ", " >= ") + other
	case 4:
		return g.term(one(g, number, text, anything), depth) + " in " + g.term(one(g, list, set, object), depth)
	case 5:
		return g.expand(depth, one(g, "startswith(T, T)", "endswith(T, T)", "contains(T, T)", `regex.match("^a.*b$|/", T)`, "regex.match(T, T)",
			`glob.match("a*", ["/"], T)`, `strings.any_prefix_match(T, ["a", "/x"])`, `strings.any_suffix_match(T, {"b", ""})`,
			`strings.any_prefix_match(["ab", "b"], T)`, "strings.any_prefix_match(T, data.l)", "strings.any_suffix_match(T, [T, T])",
			"regex.match(#pattern, T)", "glob.match(#glob, null, T)", "net.cidr_contains(#network, #network)", "net.cidr_intersects(#network, #network)",
			"net.cidr_is_valid(#network)", "semver.is_valid(#version)", "json.is_valid(T)", "object.subset(S, S)", "object.subset(O, O)"))
	case 6:
		return one(g, "is_string", "is_number", "is_array", "is_object", "is_set", "is_null", "is_boolean") + "(" + g.term(anything, depth) + ")"
	default:
		if len(g.functions) > 0 && g.chance(60) {
			var wanted string
			if g.chance(15) {
				wanted = ", " + g.term(anything, 0)
			}
			return one(g, g.functions...).name + "(" + g.term(anything, depth-1) + wanted + ")"
		}
		return g.term(anything, one(g, 0, 0, 0, depth))
	}
}
