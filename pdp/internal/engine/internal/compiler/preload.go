package compiler

import (
	"cmp"
	"slices"

	"github.com/interlock/interlock/pdp/internal/value"
)

// maxPreloads bounds the look-ups that a run makes before it knows that it
// needs them.
const maxPreloads = 8

// preloadCommon arranges for the parts of the input that are looked up in the
// most places to be looked up once, at the start of a run.
func (k *linker) preloadCommon(entries []*instance) {
	var parts []*register
	uses := map[*register]int{}
	eachInstruction(entries, func(i *instruction) {
		// What goes into a new collection is mostly for a finding, which is rare.
		if i.op == opDot && i.target.input && !i.target.lazy && (i.next == nil || i.next.op != opMake) {
			uses[i.target]++
			if uses[i.target] == 2 {
				parts = append(parts, i.target)
			}
		}
	})
	slices.SortStableFunc(parts, func(a, b *register) int { return cmp.Compare(uses[b], uses[a]) })
	for _, part := range parts[:min(len(parts), maxPreloads)] {
		k.preload(part)
	}
}

func (k *linker) preload(part *register) {
	if !k.preloaded[part] {
		k.preload(part.parent)
		k.preloaded[part] = true
		k.program.preload = append(k.program.preload, load{k.slot(part), k.slot(part.parent), value.Key(part.field), part == part.parent.element})
	}
}

// usePreloaded turns each look-up of a preloaded part into a test that it is
// defined, and drops that test where the next instruction implies it.
func (k *linker) usePreloaded(in *instance) {
	for _, i := range slices.Backward(in.code) {
		if i.op != opDot || !k.preloaded[i.target] {
			continue
		}
		part := i.target
		i.op, i.target, i.args = opDefined, nil, []operand{{register: part}}
		next := resolve(i.next)
		if next == nil || resolve(next.fail) != resolve(i.fail) || len(next.args) == 0 {
			continue
		}
		switch reads := next.args[0].register; next.op {
		case opDefined:
			i.dead = reads.within(part)
		case opDot:
			i.dead = reads.within(part) && k.preloaded[reads]
		case opEqual:
			i.dead = reads.within(part) && k.preloaded[reads] && next.args[1].constant.Defined()
		default:
		}
	}
}

// within reports whether r is the given part of the input, or lies inside it.
func (r *register) within(part *register) bool {
	for r != nil && r != part {
		r = r.parent
	}
	return r != nil
}

// minGuards is the number of rules from which a look-up beats trying each.
const minGuards = 4

// findGuards returns the part of the input that most rules begin by comparing
// with strings, such as input.tool, and for each such rule those strings.
func findGuards(rules []*instruction) (subject *register, guards map[*instruction][]string) {
	bySubject := map[*register]map[*instruction][]string{}
	variety := map[*register]map[string]bool{}
	for _, rule := range rules {
		// Up to the first instruction with an effect, skipping a rule whose test
		// fails is the same as running it.
		for i := rule; i != nil && i.fail == nil && !i.raises; i = i.next {
			part, texts := guard(i)
			if part == nil {
				if i.op == opDot || i.op == opEqual || i.op == opNotEqual {
					continue
				}
				break
			}
			if bySubject[part] == nil {
				bySubject[part], variety[part] = map[*instruction][]string{}, map[string]bool{}
			}
			bySubject[part][rule] = texts
			for _, text := range texts {
				variety[part][text] = true
			}
			if len(bySubject[part]) >= minGuards && len(variety[part]) > len(variety[subject]) {
				subject = part
			}
		}
	}
	return subject, bySubject[subject]
}

// guard recognises `input.x == "a"` and `input.x in {"a", "b"}`, given that i
// ends its rule when it fails.
func guard(i *instruction) (part *register, texts []string) {
	var allowed []value.Value
	switch {
	case i.op == opEqual:
		allowed = []value.Value{i.args[1].constant}
	case i.op == opBuiltin && i.builtin.name == "internal.member_2" && i.args[1].known():
		test := i.next
		if !testsTruth(test, i.target) || test.fail != nil {
			return nil, nil
		}
		allowed = i.args[1].constant.Values()
	default:
		return nil, nil
	}
	texts, ok := allStrings(allowed)
	if part = i.args[0].register; !ok || part == nil || !part.input || part.lazy {
		return nil, nil
	}
	slices.Sort(texts)
	return part, slices.Compact(texts)
}

func allStrings(values []value.Value) ([]string, bool) {
	texts := make([]string, len(values))
	for i, v := range values {
		if !v.IsString() {
			return nil, false
		}
		texts[i] = v.Str()
	}
	return texts, true
}
