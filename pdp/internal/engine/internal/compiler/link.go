package compiler

import (
	"slices"

	"github.com/interlock/interlock/pdp/internal/value"
)

// A linker gives registers their slots and turns instructions into nodes.
type linker struct {
	*unit
	program   *Program
	constants map[value.Value]int32
	routines  map[*instance]*routine
	preloaded map[*register]bool
}

func link(u *unit, entries []*instance) *Program {
	k := &linker{
		unit:      u,
		program:   &Program{initial: make([]value.Value, inputSlot+1), budget: u.options.Budget},
		constants: map[value.Value]int32{{}: 0},
		routines:  map[*instance]*routine{},
		preloaded: map[*register]bool{u.input: true},
	}
	u.input.slot = inputSlot
	k.preloadCommon(entries)
	for position, in := range entries {
		switch {
		case in.raises || !in.undefined && !in.constant.Defined():
			r := k.routine(in)
			k.program.entries = append(k.program.entries, entry{position, r, r.result})
		case !in.undefined && (!in.constant.IsCollection() || in.constant.Len() > 0):
			k.program.entries = append(k.program.entries, entry{position, nil, k.operand(operand{constant: in.constant})})
		}
	}
	k.program.routines = len(k.routines)
	return k.program
}

func (k *linker) newSlot(initial value.Value) int32 {
	k.program.initial = append(k.program.initial, initial)
	return int32(len(k.program.initial) - 1)
}

func (k *linker) slot(r *register) int32 {
	if r.slot == 0 {
		r.slot = k.newSlot(value.Value{})
	}
	return r.slot
}

func (k *linker) operand(o operand) int32 {
	if !o.known() {
		return k.slot(o.register)
	}
	if _, ok := k.constants[o.constant]; !ok {
		k.constants[o.constant] = k.newSlot(o.constant)
	}
	return k.constants[o.constant]
}

func (k *linker) routine(in *instance) *routine {
	if r := k.routines[in]; r != nil {
		return r
	}
	r := &routine{id: len(k.routines), result: k.slot(in.result)}
	k.routines[in] = r
	for _, param := range in.params {
		r.params = append(r.params, k.slot(param))
	}
	subject, guards := findGuards(in.rules)
	if subject != nil {
		k.preload(subject)
		r.subject, r.guarded = subject.slot, map[string][]*node{}
	}

	k.usePreloaded(in)
	nodes := make(map[*instruction]*node, len(in.code))
	for _, i := range in.code {
		nodes[i] = new(node)
	}
	for _, i := range in.code {
		k.fill(nodes[i], i, nodes)
	}
	for rank, rule := range in.rules {
		first := nodes[resolve(rule)]
		if first == nil {
			continue
		}
		first.rank = int32(rank)
		if texts, ok := guards[rule]; ok {
			for _, text := range texts {
				r.guarded[text] = append(r.guarded[text], first)
			}
		} else {
			r.rules = append(r.rules, first)
		}
	}
	return r
}

func (k *linker) fill(n *node, i *instruction, nodes map[*instruction]*node) {
	next := resolve(i.next)
	n.next, n.fail, n.builtin = nodes[next], nodes[resolve(i.fail)], i.builtin
	n.onFalse = n.next
	if i.op == opBuiltin || i.op == opCall {
		// Most calls are followed by a test that the result is not false.
		if next != nil && next.op == opNotEqual && next.args[0].register == i.target && next.args[1].constant.IsFalse() {
			n.next, n.onFalse = nodes[resolve(next.next)], nodes[resolve(next.fail)]
		}
	}
	if i.target != nil {
		n.target = k.slot(i.target)
	}
	for _, arg := range i.args {
		n.args = append(n.args, k.operand(arg))
	}
	first := slices.Concat(n.args, []int32{0, 0, 0})
	n.a, n.b, n.c = first[0], first[1], first[2]
	n.step = k.stepFor(i, n)
}
