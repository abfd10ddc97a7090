package compiler

import (
	"strings"

	"github.com/interlock/interlock/pdp/internal/engine/internal/match"
	"github.com/interlock/interlock/pdp/internal/value"
)

// nativeFor returns the fastest form of a call of a built-in. Where a list or
// a pattern is constant, that is a look-up in an index built here.
func (k *linker) nativeFor(i *instruction) step {
	name := i.builtin.name
	switch name {
	case "internal.member_2":
		if list := i.args[1].constant; list.Len() > value.ScanLimit {
			return stepMemberOf(k.plan.index(name, list, func() any { return setOf(list) }).(value.Value))
		}
	case "strings.any_prefix_match", "strings.any_suffix_match":
		list := i.args[1].constant
		if m, ok := k.plan.index(name, list, func() any { return affixesOf(name, list) }).(matcher); ok {
			return stepMatch(m, 0)
		}
	case "startswith":
		if prefix := i.args[1].constant; prefix.IsString() {
			return stepPrefix(prefix.Str())
		}
	case "endswith":
		if suffix := i.args[1].constant; suffix.IsString() {
			return stepSuffix(suffix.Str())
		}
	case "glob.match":
		if separators, ok := separatorsOf(i.args[1].constant); ok {
			return k.globStep(i.args[0].constant, separators)
		}
	case "net.cidr_contains":
		if first := i.args[0].constant; first.IsString() {
			return stepInNetwork(networkOf(first.Str()), networkContains)
		}
	case "net.cidr_intersects":
		if first := i.args[0].constant; first.IsString() {
			return stepInNetwork(networkOf(first.Str()), networksIntersect)
		}
	}
	if use, ok := patternUses[name]; ok {
		return k.patternStep(name, use, i.args[use.expression].constant)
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
	case !ok || !isList(list):
		return nil
	case builtin == "strings.any_prefix_match":
		return match.Prefixes(texts)
	default:
		return match.Suffixes(texts)
	}
}

// patternOf returns nil after an error, which is for OPA to report.
func patternOf(expression string) *match.Pattern {
	const maxStates = 2048
	pattern, _ := match.NewPattern(expression, maxStates)
	return pattern
}

// chosenPattern is patternOf for one that a call may have chosen, which must take little memory.
func chosenPattern(expression string) *match.Pattern {
	const maxStates, maxSize = 64, 256
	pattern, err := match.NewPattern(expression, maxStates)
	if err != nil || pattern.Size() > maxSize {
		return nil
	}
	return pattern
}

func (k *linker) patternStep(builtin string, use patternUse, constant value.Value) step {
	if !constant.IsString() {
		patterns := k.plan.index("regex", value.Value{}, func() any { return newMemo(chosenPattern) })
		return use.step(patterns.(*memo[*match.Pattern]).get)
	}
	pattern := k.plan.index("regex", constant, func() any { return patternOf(constant.Str()) }).(*match.Pattern)
	if pattern != nil && builtin == "regex.match" {
		return stepMatch(pattern, 1)
	}
	return use.step(func(string) *match.Pattern { return pattern })
}

func (k *linker) globStep(constant value.Value, separators []rune) step {
	if compiled := globOf(constant.Str(), separators); constant.IsString() && compiled != nil {
		return stepMatch(compiled, 2)
	}
	globs := k.plan.index("glob "+string(separators), value.Value{}, func() any {
		return newMemo(func(pattern string) matcher { return globOf(pattern, separators) })
	})
	return stepGlob(globs.(*memo[matcher]))
}

//go:noinline
func stepMemberOf(set value.Value) step {
	return func(m *machine, n *node) *node { return n.answer(m, set.Find(m.slots[n.a]) >= 0) }
}

//go:noinline
func stepPrefix(prefix string) step {
	return func(m *machine, n *node) *node {
		if text := m.slots[n.a]; text.IsString() {
			return n.answer(m, strings.HasPrefix(text.Str(), prefix))
		}
		return stepBuiltin(m, n)
	}
}

//go:noinline
func stepSuffix(suffix string) step {
	return func(m *machine, n *node) *node {
		if text := m.slots[n.a]; text.IsString() {
			return n.answer(m, strings.HasSuffix(text.Str(), suffix))
		}
		return stepBuiltin(m, n)
	}
}

// stepMatch matches the arg-th operand, if that is a string.
//
//go:noinline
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
