package compiler

import (
	"maps"
	"slices"

	"github.com/interlock/interlock/pdp/internal/value"
)

// A fact is what a register is known to hold at some point in the code: what
// an operand holds, or a literal. The zero fact says that it is undefined.
//
// The instruction that makes a fact true is always emitted as well, so a fact
// can be forgotten at any time. Pruning removes the ones that nothing needed.
type fact struct {
	operand
	literal *literal
}

type facts map[*register]fact

// A literal is a collection of constants under construction. Adding an entry
// makes a new literal, because other paths may still hold the old one.
type literal struct {
	kind               value.Kind
	before             *literal
	key, val           value.Value
	distinct, unsorted bool // as in the instruction
	built              value.Value
}

// value returns the collection. It is undefined if two entries clash, which is
// left for the run to find.
func (l *literal) value() value.Value {
	if l.built.Defined() {
		return l.built
	}
	var entries []*literal
	for entry := l; entry.before != nil; entry = entry.before {
		entries = append(entries, entry)
	}
	built := value.New(l.kind)
	for _, entry := range slices.Backward(entries) {
		if entry.unsorted {
			built.SetMark(unsortedMark)
		}
		if l.kind == value.KindArray {
			built.Append(entry.val)
		} else if entry.distinct && built.Find(entry.key) >= 0 || !put(nil, built, entry.key, entry.val) {
			return value.Value{}
		}
	}
	l.built = built
	return built
}

// forget drops what is known of r, and what was known through r.
func (f facts) forget(r *register) {
	delete(f, r)
	if r.aliased {
		maps.DeleteFunc(f, func(_ *register, known fact) bool { return known.register == r })
	}
}

// operand returns the best way to read r.
func (f facts) operand(r *register) operand {
	known, ok := f[r]
	switch {
	case !ok:
	case known.literal == nil:
		return known.operand
	case known.literal.value().Defined():
		return operand{constant: known.literal.value()}
	}
	return operand{register: r}
}

// arrive records a path to a label on which f holds.
func (label *instruction) arrive(f facts) {
	if !label.reached {
		label.reached, label.facts = true, maps.Clone(f)
		return
	}
	maps.DeleteFunc(label.facts, func(r *register, known fact) bool {
		other, ok := f[r]
		return !ok || other != known
	})
}
