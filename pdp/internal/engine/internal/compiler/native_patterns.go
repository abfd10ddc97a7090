package compiler

import (
	"github.com/gobwas/glob"

	"github.com/interlock/interlock/pdp/internal/engine/internal/match"
	"github.com/interlock/interlock/pdp/internal/value"
)

// A patternUse is a built-in on a regular expression: which of its operands
// are the expression and the text, and what it makes of them.
type patternUse struct {
	expression, text int
	work             func(m *machine, n *node, pattern *match.Pattern, text string) value.Value
}

var patternUses = map[string]patternUse{
	"regex.match":                      {0, 1, matches},
	"re_match":                         {0, 1, matches},
	"regex.find_n":                     {0, 1, findAll},
	"regex.find_all_string_submatch_n": {0, 1, findSubmatches},
	"regex.split":                      {0, 1, splitAt},
	"regex.replace":                    {1, 0, replaceAll},
}

// step takes a function that gives nil for an expression that it leaves to OPA.
//
//go:noinline
func (use patternUse) step(patternOf func(string) *match.Pattern) step {
	return func(m *machine, n *node) *node {
		expression, text := m.slots[n.args[use.expression]], m.slots[n.args[use.text]]
		if !expression.IsString() || !text.IsString() {
			return stepBuiltin(m, n)
		}
		pattern := patternOf(expression.Str())
		if pattern == nil {
			return stepBuiltin(m, n)
		}
		m.clock.charge(len(text.Str()))
		return n.try(m, use.work(m, n, pattern, text.Str()))
	}
}

func matches(_ *machine, _ *node, pattern *match.Pattern, text string) value.Value {
	return value.Bool(pattern.Match(text))
}

func findAll(m *machine, n *node, pattern *match.Pattern, text string) value.Value {
	most := m.slots[n.c]
	if most.Kind() != value.KindInt || len(text) > maxNativeText {
		return unsure
	}
	if !pattern.Match(text) { // that is much quicker to find out
		return m.arena.New(value.KindArray)
	}
	return m.arena.Strings(pattern.Regexp().FindAllString(text, int(most.Int())))
}

func findSubmatches(m *machine, n *node, pattern *match.Pattern, text string) value.Value {
	most := m.slots[n.c]
	if most.Kind() != value.KindInt || len(text) > maxNativeText {
		return unsure
	}
	all := m.arena.New(value.KindArray)
	for _, groups := range pattern.Regexp().FindAllStringSubmatch(text, int(most.Int())) {
		m.arena.Append(all, m.arena.Strings(groups))
	}
	return all
}

func splitAt(m *machine, _ *node, pattern *match.Pattern, text string) value.Value {
	if len(text) > maxNativeText {
		return unsure
	}
	return m.arena.Strings(pattern.Regexp().Split(text, -1))
}

func replaceAll(m *machine, n *node, pattern *match.Pattern, text string) value.Value {
	const maxReplacement = 64
	replacement := m.slots[n.c]
	switch {
	case !replacement.IsString() || len(text) > maxNativeText || len(replacement.Str()) > maxReplacement:
		return unsure
	case !pattern.Match(text):
		return value.String(text)
	default:
		return value.String(pattern.Regexp().ReplaceAllString(text, replacement.Str()))
	}
}

// separatorsOf reads the second operand of glob.match.
func separatorsOf(delimiters value.Value) (separators []rune, ok bool) {
	for _, delimiter := range delimiters.Values() {
		runes := []rune(delimiter.Str())
		if len(runes) != 1 {
			return nil, false
		}
		separators = append(separators, runes[0])
	}
	if delimiters.Kind() == value.KindArray && separators == nil {
		separators = []rune{'.'}
	}
	return separators, delimiters.Kind() == value.KindNull || delimiters.Kind() == value.KindArray
}

func globOf(pattern string, separators []rune) matcher {
	compiled, err := glob.Compile(pattern, separators...)
	if err != nil {
		return nil
	}
	return compiled
}

// stepGlob is for a pattern that is not constant.
//
//go:noinline
func stepGlob(globs *memo[matcher]) step {
	return func(m *machine, n *node) *node {
		pattern, text := m.slots[n.a], m.slots[n.c]
		if !pattern.IsString() || !text.IsString() {
			return stepBuiltin(m, n)
		}
		compiled := globs.get(pattern.Str())
		if compiled == nil {
			return stepBuiltin(m, n)
		}
		m.clock.charge(len(text.Str()))
		return n.answer(m, compiled.Match(text.Str()))
	}
}
