package compiler

import "github.com/interlock/interlock/pdp/internal/value"

// A linker gives registers their slots and turns instances into routines.
type linker struct {
	*unit
	program   *Program
	constants map[value.Value]int32
	routines  map[*instance]*routine
	preloaded map[*register]bool
	all       []*node
}

func link(u *unit, entries []*instance) *Program {
	k := &linker{
		unit:      u,
		program:   &Program{initial: make([]value.Value, dataSlot+1), budget: u.options.Budget},
		constants: map[value.Value]int32{{}: 0},
		routines:  map[*instance]*routine{},
		preloaded: map[*register]bool{u.input: true},
	}
	u.input.slot = inputSlot
	for _, list := range u.singles {
		k.preload(list.element)
	}
	k.preloadCommon(entries)
	for position, in := range entries {
		switch {
		case in.raises || !in.undefined && !in.constant.Defined():
			k.program.entries = append(k.program.entries, entry{position: position, routine: k.routine(in)})
		case !in.undefined && (!in.constant.IsCollection() || in.constant.Len() > 0):
			k.program.constants = append(k.program.constants, entry{position: position, constant: in.constant})
		}
	}
	for _, n := range k.all {
		n.next, n.fail, n.onFalse = n.next.onward(), n.fail.onward(), n.onFalse.onward()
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

func (k *linker) constant(v value.Value) int32 {
	if _, ok := k.constants[v]; !ok {
		k.constants[v] = k.newSlot(v)
	}
	return k.constants[v]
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
	if in.startsEmpty() {
		r.initial, in.rules = noMembers, in.rules[1:]
	}
	subject, guards := findGuards(in.rules)
	if subject != nil {
		k.preload(subject)
		r.subject, r.guarded = subject.slot, map[string][]*node{}
	}
	k.usePreloaded(in)

	f := &frame{linker: k, instance: in, nodes: map[position]*node{}, apart: subject != nil}
	if subject == nil {
		r.first = f.start(0, false)
		return r
	}
	for rank, rule := range in.rules {
		first := f.start(rank, false)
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

// startsEmpty reports whether the first rule only makes the set that the others
// add to. Most sets stay empty, so a run makes one when it has a member.
func (in *instance) startsEmpty() bool {
	if len(in.rules) == 0 {
		return false
	}
	i := in.rules[0]
	return i.op == opMake && i.kind == value.KindSet && i.mark == 0 && i.target == in.result && i.next == nil
}
