package compiler

import "github.com/interlock/interlock/pdp/internal/value"

// stepFor picks the narrowest step that does what i says.
func (k *linker) stepFor(i *instruction, n *node) step {
	switch i.op {
	case opMove:
		return stepMove
	case opMoveOnce:
		return stepMoveOnce
	case opMake:
		return stepMake(i.kind, i.mark)
	case opAppend:
		return stepAppend
	case opPut:
		if i.mark != 0 {
			return stepExtend(i.kind, i.mark)
		}
		if i.distinct {
			return stepPutNew(i.unsorted)
		}
		if i.kind == value.KindSet && i.args[0].known() {
			return stepPutConstant(i.args[0].constant)
		}
		return stepPut
	case opMerge:
		return stepMerge
	case opReplace:
		return stepReplace
	case opLen:
		return stepLen
	case opDot:
		if key := i.args[1].constant; key.IsString() {
			n.text = value.Key(key.Str())
			return stepField
		} else if at := key.Int(); key.Kind() == value.KindInt && at == int64(uint16(at)) {
			n.position = int32(at)
			return stepElement
		}
		return stepDot
	case opEqual, opNotEqual:
		if i.op == opNotEqual {
			n.next, n.fail = n.fail, n.next
		}
		switch b := i.args[1].constant; {
		case b.IsString():
			n.text = b.Str()
			return stepEqualString
		case b.Kind() == value.KindBool || b.Kind() == value.KindNull:
			return stepIdentical
		default:
			return stepEqual
		}
	case opIs:
		return stepIs(i.kind)
	case opDefined:
		return stepDefined
	case opScan:
		k.setLoop(i, n)
		return stepScan
	case opBuiltin:
		return k.nativeFor(i)
	case opCall:
		n.routine = k.routine(i.callee)
		if i.callee.isRule() {
			return stepRule
		}
		return stepCall
	default:
		return stepUndecided
	}
}

func stepUndecided(*machine, *node) *node { panic(stop{ErrUndecided}) }

func stepMove(m *machine, n *node) *node {
	m.slots[n.target] = m.slots[n.a]
	return n.next
}

func stepMoveOnce(m *machine, n *node) *node {
	held := &m.slots[n.target]
	ensure(!held.Defined() || value.Same(*held, m.slots[n.a]))
	*held = m.slots[n.a]
	return n.next
}

//go:noinline
func stepMake(kind value.Kind, mark int32) step {
	return func(m *machine, n *node) *node {
		made := m.arena.New(kind)
		made.SetMark(mark)
		m.slots[n.target] = made
		return n.next
	}
}

func stepAppend(m *machine, n *node) *node {
	m.arena.Append(m.slots[n.target], m.slots[n.a])
	return n.next
}

// sharedMark is on a set that stands for one under construction until that gets another member.
const sharedMark = value.DataMark - 1

func sharedSet(members ...value.Value) value.Value {
	set := setOf(value.Array(members...))
	set.SetMark(sharedMark)
	return set
}

var noMembers = sharedSet()

func stepPut(m *machine, n *node) *node {
	target := &m.slots[n.target]
	if target.Mark() == sharedMark {
		*target = m.arena.SetOf(*target)
	}
	if key := m.slots[n.a]; target.Kind() == value.KindSet && key.IsString() {
		m.arena.Add(*target, key.Str())
	} else {
		ensure(put(&m.arena, *target, key, m.slots[n.b]))
	}
	return n.next
}

// stepPutConstant builds nothing for a set's first member, which is all that most get.
//
//go:noinline
func stepPutConstant(member value.Value) step {
	alone := sharedSet(member)
	return func(m *machine, n *node) *node {
		if m.slots[n.target] != noMembers {
			return stepPut(m, n)
		}
		m.slots[n.target] = alone
		return n.next
	}
}

//go:noinline
func stepPutNew(unsorted bool) step {
	return func(m *machine, n *node) *node {
		ensure(m.arena.Put(m.slots[n.target], m.slots[n.a], m.slots[n.b]) < 0)
		if unsorted {
			m.slots[n.target].SetMark(unsortedMark)
		}
		return n.next
	}
}

// stepExtend adds to a part of a result. A part that another rule gave as a
// whole value can be neither extended nor taken for one that is still growing.
//
//go:noinline
func stepExtend(kind value.Kind, mark int32) step {
	return func(m *machine, n *node) *node {
		part, key, val := m.slots[n.target], m.slots[n.a], m.slots[n.b]
		ensure(part.Kind() == kind && part.Mark() == mark)
		if at := part.Find(key); at >= 0 && kind == value.KindObject {
			held := part.Values()[at]
			ensure(held == val || held.Mark() != mark && val.Mark() != mark)
		}
		return stepPut(m, n)
	}
}

// stepMerge joins the data at some path with the rules there.
func stepMerge(m *machine, n *node) *node {
	merged, sure := value.Merge(m.slots[n.a], m.slots[n.b])
	ensure(sure)
	m.slots[n.target] = merged
	return n.next
}

func stepReplace(m *machine, n *node) *node {
	replaced, sure := replace(m.slots[n.a], m.slots[n.c].Values(), m.slots[n.b])
	ensure(sure)
	m.slots[n.target] = replaced
	return n.next
}

func stepLen(m *machine, n *node) *node {
	m.slots[n.target] = value.Int(int64(m.slots[n.a].Len()))
	return n.next
}

func stepField(m *machine, n *node) *node {
	keys, vals, ok := m.slots[n.a].Small()
	if !ok {
		return stepDot(m, n)
	}
	if at := value.IndexOf(*keys, n.text); at >= 0 {
		return n.yield(m, (*vals)[at])
	}
	return n.yield(m, value.Value{})
}

// stepElement is for a constant position.
func stepElement(m *machine, n *node) *node {
	if source := m.slots[n.a]; source.Kind() == value.KindArray && int(n.position) < len(source.Values()) {
		return n.yield(m, source.Values()[n.position])
	}
	return stepDot(m, n)
}

func stepDot(m *machine, n *node) *node {
	if source, key := m.slots[n.a], m.slots[n.b]; source.Kind() == value.KindObject && key.IsString() {
		return n.yield(m, source.Field(key.Str()))
	}
	found, sure := lookup(m.slots[n.a], m.slots[n.b])
	ensure(sure)
	return n.yield(m, found)
}

func stepEqual(m *machine, n *node) *node { return n.branch(value.Equal(m.slots[n.a], m.slots[n.b])) }

func stepEqualString(m *machine, n *node) *node { return n.branch(m.slots[n.a].Is(n.text)) }

func stepIdentical(m *machine, n *node) *node { return n.branch(m.slots[n.a] == m.slots[n.b]) }

func stepDefined(m *machine, n *node) *node { return n.judge(m.slots[n.a]) }

//go:noinline
func stepIs(kind value.Kind) step {
	return func(m *machine, n *node) *node { return n.branch(m.slots[n.a].Kind() == kind) }
}

//go:noinline
func stepShape(kind value.Kind) step {
	return func(m *machine, n *node) *node {
		return n.branch(m.slots[n.a].Kind() == kind && m.slots[n.a].Len() == int(n.position))
	}
}

// setLoop leaves c at 0 if nothing reads the key.
func (k *linker) setLoop(scan *instruction, n *node) {
	n.ordered = scan.ordered
	if scan.key.reads > 0 {
		n.c = k.slot(scan.key)
	}
}

func stepFirst(m *machine, n *node) *node { return n.visit(m, 0) }

func stepScan(m *machine, n *node) *node {
	m.clock.tick()
	return n.visit(m, int(m.slots[n.b].Int()))
}

// visit begins a turn of a loop, if there is one.
func (n *node) visit(m *machine, at int) *node {
	slots := m.slots
	source := slots[n.a]
	values := source.Values()
	if at >= len(values) {
		return n.fail
	}
	slots[n.b] = value.Int(int64(at + 1))
	switch {
	case n.ordered && source.Kind() != value.KindArray:
		ensure(source.Mark() != unsortedMark || len(values) == 1)
		key, val := source.Entry(at)
		slots[n.target] = val
		if n.c != 0 {
			slots[n.c] = key
		}
	case n.c != 0:
		slots[n.c], slots[n.target] = source.Added(at)
	default:
		slots[n.target] = values[at]
	}
	return n.next
}

func stepSkip(_ *machine, n *node) *node { return n.next }

// stepReturn ends a copy of a function, and leaves it without a result for its
// next use.
func stepReturn(m *machine, n *node) *node {
	result := m.slots[n.a]
	m.slots[n.a] = value.Value{}
	return n.yield(m, result)
}

// stepRule evaluates a rule once, however many others refer to it. Its target is the rule's result.
func stepRule(m *machine, n *node) *node {
	if r := n.routine; m.ran[r.id] != m.run {
		m.clock.tick()
		m.call(r)
	}
	return n.judge(m.slots[n.target])
}

// stepCall runs a function, unless its last call in this run had the same arguments.
func stepCall(m *machine, n *node) *node {
	r := n.routine
	repeat := m.ran[r.id] == m.run
	for i, param := range r.params {
		arg := m.slots[n.args[i]]
		repeat = repeat && m.slots[param] == arg
		m.slots[param] = arg
	}
	if !repeat {
		m.clock.tick()
		m.call(r)
	}
	return n.yield(m, m.slots[r.result])
}

// stepBuiltin calls OPA's implementation.
func stepBuiltin(m *machine, n *node) *node {
	if m.context == nil {
		m.context = newContext(&m.clock)
	}
	args := make([]value.Value, 0, 4)
	for _, slot := range n.args {
		args = append(args, m.slots[slot])
	}
	m.clock.start()
	result, err := n.builtin.call(m.context, args)
	m.clock.check()
	ensure(err == nil)
	return n.yield(m, result)
}
