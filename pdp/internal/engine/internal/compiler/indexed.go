package compiler

import (
	"github.com/gobwas/glob"

	"github.com/interlock/interlock/pdp/internal/engine/internal/match"
	"github.com/interlock/interlock/pdp/internal/value"
)

// nativeFor returns the fastest form of a call of a built-in. Where a list or
// a pattern is constant, that is a look-up in an index built here.
func (k *linker) nativeFor(i *instruction) step {
	name := i.builtin.name
	switch name {
	case "internal.member_2":
		if list := i.args[1].constant; list.IsCollection() {
			return stepMemberOf(k.plan.index(name, list, func() any { return setOf(list) }).(value.Value))
		}
	case "strings.any_prefix_match", "strings.any_suffix_match":
		list := i.args[1].constant
		if m, ok := k.plan.index(name, list, func() any { return affixesOf(name, list) }).(matcher); ok {
			return stepMatch(m, 0)
		}
	case "regex.match":
		pattern := i.args[0].constant
		if m, ok := k.plan.index(name, pattern, func() any { return patternOf(pattern) }).(matcher); ok {
			return stepMatch(m, 1)
		}
	case "glob.match":
		if m := globOf(i.args[0].constant, i.args[1].constant); m != nil {
			return stepMatch(m, 2)
		}
	}
	if native := natives[name]; native != nil {
		return native
	}
	return stepBuiltin
}

type indexKey struct {
	builtin string
	of      value.Value
}

// index builds an index once for all the programs of a plan.
func (p *Plan) index(builtin string, of value.Value, build func() any) any {
	key := indexKey{builtin, of}
	index, ok := p.indexes.Load(key)
	if !ok {
		index, _ = p.indexes.LoadOrStore(key, build())
	}
	return index
}

type matcher interface{ Match(string) bool }

func setOf(list value.Value) value.Value {
	set := value.New(value.KindSet)
	for _, member := range list.Values() {
		set.Put(member, value.Value{})
	}
	return set
}

func affixesOf(builtin string, list value.Value) matcher {
	texts, ok := allStrings(list.Values())
	switch {
	case !ok || list.Kind() != value.KindArray && list.Kind() != value.KindSet:
		return nil
	case builtin == "strings.any_prefix_match":
		return match.Prefixes(texts)
	default:
		return match.Suffixes(texts)
	}
}

func patternOf(expression value.Value) matcher {
	pattern, err := match.NewPattern(expression.Str())
	if err != nil || !expression.IsString() {
		return nil
	}
	return pattern
}

func globOf(pattern, delimiters value.Value) matcher {
	var separators []rune
	for _, delimiter := range delimiters.Values() {
		runes := []rune(delimiter.Str())
		if len(runes) != 1 {
			return nil
		}
		separators = append(separators, runes[0])
	}
	switch {
	case !pattern.IsString() || delimiters.Kind() != value.KindNull && delimiters.Kind() != value.KindArray:
		return nil
	case delimiters.Kind() == value.KindArray && separators == nil:
		separators = []rune{'.'}
	}
	compiled, err := glob.Compile(pattern.Str(), separators...)
	if err != nil {
		return nil
	}
	return compiled
}

func stepMemberOf(set value.Value) step {
	return func(m *machine, n *node) *node { return n.answer(m, set.Find(m.slots[n.a]) >= 0) }
}

// stepMatch matches the arg-th operand, if that is a string.
func stepMatch(index matcher, arg int) step {
	return func(m *machine, n *node) *node {
		text := m.slots[n.args[arg]]
		if !text.IsString() {
			return stepBuiltin(m, n)
		}
		m.clock.charge(len(text.Str()))
		return n.answer(m, index.Match(text.Str()))
	}
}
