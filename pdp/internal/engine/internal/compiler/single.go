package compiler

import (
	"slices"

	"github.com/interlock/interlock/pdp/internal/value"
)

// Most calls have one path or one URL, and many rules loop over that list. So a
// program gets a second form for inputs in which such lists have one element.
// It has no such loops, and the element is a part of the input like any other.

// maxRounds bounds how deep such lists are followed into each other's elements.
const maxRounds = 2

// singleForm returns that form. It is nil if no list is scanned more than once,
// or if the budget has no room for it.
func (u *unit) singleForm(lists []*register) *Program {
	defer catch(new(error))
	for round := 1; len(lists) > 0; round++ {
		before := u
		u = newUnit(u.plan, u.options)
		u.spent, u.clock = before.spent, before.clock
		for _, list := range slices.Concat(before.singles, lists) {
			u.singles = append(u.singles, u.assumeSingle(list))
		}
		entries := u.entries()
		if lists = scannedTwice(entries); len(lists) == 0 || round == maxRounds {
			return link(u, entries)
		}
	}
	return nil
}

// scannedTwice returns the parts of the input that several loops run over.
func scannedTwice(entries []*instance) (lists []*register) {
	scans := map[*register]int{}
	eachInstruction(entries, func(i *instruction) {
		if i.op != opScan || i.args[0].known() || !i.args[0].register.input || i.args[0].register.lazy {
			return
		}
		scans[i.args[0].register]++
		if scans[i.args[0].register] == 2 {
			lists = append(lists, i.args[0].register)
		}
	})
	return lists
}

// assumeSingle returns this unit's register for a list in another unit's input.
func (u *unit) assumeSingle(list *register) *register {
	own := u.counterpart(list)
	own.element = &register{input: true, parent: own, present: true}
	return own
}

func (u *unit) counterpart(r *register) *register {
	if r.parent == nil {
		return u.input
	}
	parent := u.counterpart(r.parent)
	if r == r.parent.element {
		return parent.element
	}
	own := parent.child(r.field)
	own.present = true
	return own
}

// only returns the element of an array that has just one.
func only(list value.Value) value.Value {
	if list.Kind() != value.KindArray || list.Len() != 1 {
		return value.Value{}
	}
	return list.Values()[0]
}

// eachInstruction visits the code of the entries and of all that they call.
func eachInstruction(entries []*instance, visit func(*instruction)) {
	seen := map[*instance]bool{}
	for todo := slices.Clone(entries); len(todo) > 0; todo = todo[1:] {
		if seen[todo[0]] {
			continue
		}
		seen[todo[0]] = true
		for _, i := range todo[0].code {
			visit(i)
			if i.op == opCall {
				todo = append(todo, i.callee)
			}
		}
	}
}
