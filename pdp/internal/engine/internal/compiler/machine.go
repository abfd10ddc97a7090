package compiler

import (
	"slices"
	"sync"
	"time"

	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/interlock/interlock/pdp/internal/value"
)

// A Program is a compiled plan. It is safe for concurrent use.
type Program struct {
	single    *Program // a faster form for some inputs, or nil
	preload   []load   // parts of the input that many rules read, parents first
	entries   []entry
	constants []entry       // the entries that have one value
	initial   []value.Value // the slots, with the constants filled in
	routines  int
	budget    time.Duration
	machines  sync.Pool
}

// The slots of the input, and of the data if some is live. Slot 0 stays undefined.
const inputSlot, dataSlot = 1, 2

type load struct {
	slot, parent int32
	field        string
	only         bool // in place of a field: the element of a list that must have just one
}

type entry struct {
	position int
	routine  *routine
	constant value.Value
}

// A machine is the memory of one run.
type machine struct {
	slots   []value.Value
	ran     []uint64 // for each routine, the last run that called it
	run     uint64
	arena   value.Arena
	clock   clock
	context *topdown.BuiltinContext // made on first use
	buffer  []byte
	network network // the last that was read
}

// A Sink receives the results of a run.
type Sink interface {
	// Result is called for each entry of the plan, except perhaps for ones that
	// are undefined or empty. A collection is valid during the call only.
	Result(entry int, v value.Value)
}

// TakeConstants shows take the entries that have one value. A run no longer gives its
// sink those that take accepts. It must come before the first run.
func (p *Program) TakeConstants(take func(entry int, v value.Value) bool) {
	var taken []int
	for _, e := range p.constants {
		if take(e.position, e.constant) {
			taken = append(taken, e.position)
		}
	}
	for form := p; form != nil; form = form.single {
		isTaken := func(e entry) bool { return slices.Contains(taken, e.position) }
		form.entries, form.constants = slices.DeleteFunc(form.entries, isTaken), slices.DeleteFunc(form.constants, isTaken)
	}
}

// IsEmpty reports whether a run has nothing to do.
func (p *Program) IsEmpty() bool { return len(p.entries)+len(p.constants) == 0 }

// Run evaluates the plan's entries on one input. After an error, what the sink
// has received means nothing. Only a plan with live data reads data.
func (p *Program) Run(input, data value.Value, sink Sink) (err error) {
	defer catch(&err) // a machine that stopped half-way is not used again
	if p.single == nil || !p.single.run(input, data, sink) {
		p.run(input, data, sink)
	}
	return nil
}

// run reports false, and does nothing, if the program is not for such an input.
func (p *Program) run(input, data value.Value, sink Sink) bool {
	if len(p.entries) > 0 || len(p.preload) > 0 {
		m, _ := p.machines.Get().(*machine)
		if m == nil {
			m = &machine{slots: slices.Clone(p.initial), ran: make([]uint64, p.routines)}
		}
		m.slots[dataSlot] = data
		fits := m.load(input, p.preload)
		if fits {
			m.evaluate(p, sink)
		}
		p.machines.Put(m)
		if !fits {
			return false
		}
	}
	for i := range p.constants {
		sink.Result(p.constants[i].position, p.constants[i].constant)
	}
	return true
}

func (m *machine) load(input value.Value, parts []load) bool {
	slots := m.slots
	slots[inputSlot] = input
	for i := range parts {
		l := &parts[i]
		var found value.Value
		switch keys, vals, isSmall := slots[l.parent].Small(); {
		case l.only:
			if found = only(slots[l.parent]); !found.Defined() {
				return false
			}
		case isSmall:
			if at := value.IndexOf(*keys, l.field); at >= 0 {
				found = (*vals)[at]
			}
		default:
			var sure bool
			found, sure = lookup(slots[l.parent], value.String(l.field))
			ensure(sure)
		}
		slots[l.slot] = found
	}
	return true
}

func (m *machine) evaluate(p *Program, sink Sink) {
	m.run++
	m.clock = clock{budget: p.budget}
	for i := range p.entries {
		r := p.entries[i].routine
		if m.ran[r.id] != m.run {
			m.call(r)
		}
		if result := m.slots[r.result]; result != noMembers {
			sink.Result(p.entries[i].position, result)
		}
	}
	m.arena.Reset()
	if c := m.context; c != nil && (c.Time != nil || len(c.Cache) > 0) { // those are for one run
		m.context = nil
	}
}

// A routine is a linked instance.
type routine struct {
	id      int
	params  []int32
	result  int32
	initial value.Value // the result before any rule has run
	first   *node       // it leads through all the rules

	// In place of first: the rules that only run for one string in the slot
	// subject, and the others.
	guarded map[string][]*node
	subject int32
	rules   []*node
}

func (m *machine) call(r *routine) {
	m.ran[r.id] = m.run
	m.slots[r.result] = r.initial
	if r.guarded == nil {
		m.follow(r.first)
		return
	}
	var guarded []*node
	if subject := m.slots[r.subject]; subject.IsString() {
		guarded = r.guarded[subject.Str()]
	}
	for _, rule := range r.rules {
		for len(guarded) > 0 && guarded[0].rank < rule.rank {
			m.follow(guarded[0])
			guarded = guarded[1:]
		}
		m.follow(rule)
	}
	for _, rule := range guarded {
		m.follow(rule)
	}
}

func (m *machine) follow(n *node) {
	for n != nil {
		n = n.step(m, n)
	}
}

// A step does a node's work and returns the node that comes after it.
//
// A function that makes a step is marked noinline. Where Go inlines it, it leaves each
// small call in the step a real one, which can double the step's time.
type step func(*machine, *node) *node

// A node is a linked instruction.
type node struct {
	step            step
	next, fail      *node
	onFalse         *node // for a call or a look-up: next, or fail if the result must hold
	a, b, c, target int32
	rank            int32 // for the first node of a rule: its place among the rules
	position        int32 // a constant one in an array, or a length
	skips           bool  // it only leads to next
	ordered         bool  // as in the instruction
	text            string
	args            []int32
	builtin         *builtin
	routine         *routine
}

// yield ends a call or a look-up.
func (n *node) yield(m *machine, result value.Value) *node {
	m.slots[n.target] = result
	return n.judge(result)
}

func (n *node) judge(result value.Value) *node {
	switch {
	case !result.Defined():
		return n.fail
	case result.IsFalse():
		return n.onFalse
	default:
		return n.next
	}
}

// answer ends a call with a boolean.
func (n *node) answer(m *machine, holds bool) *node {
	m.slots[n.target] = value.Bool(holds)
	if holds {
		return n.next
	}
	return n.onFalse
}

func (n *node) branch(holds bool) *node {
	if holds {
		return n.next
	}
	return n.fail
}

// ensure stops the run unless the machine is sure of OPA's answer.
func ensure(sure bool) {
	if !sure {
		panic(stop{ErrUndecided})
	}
}
