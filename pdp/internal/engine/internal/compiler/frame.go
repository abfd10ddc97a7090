package compiler

import (
	"slices"

	"github.com/interlock/interlock/pdp/internal/value"
)

// A frame turns the instructions of an instance into nodes: those of its
// routine, or of a copy that takes the place of one call.
type frame struct {
	*linker
	instance *instance
	nodes    map[position]*node
	apart    bool // a rule does not lead on to the next

	// For a copy: the slots of the call's arguments, and the node that ends it.
	// While there is no result, the end leads straight to that node's fail.
	arguments  map[*register]int32
	ending     *node
	onlyTested bool // the caller reads the result just to see that it is not false
}

// A position is a point in a run of the instance.
type position struct {
	*instruction
	rule      int
	hasResult bool // in a copy: the result may have been set
}

func (f *frame) start(rule int, hasResult bool) *node {
	switch {
	case rule < len(f.instance.rules):
		return f.node(position{f.instance.rules[rule], rule, hasResult})
	case f.ending == nil || hasResult:
		return f.ending
	default:
		return f.ending.fail
	}
}

func (f *frame) operand(o operand) int32 {
	if o.known() {
		return f.constant(o.constant)
	}
	if slot, ok := f.arguments[o.register]; ok {
		return slot
	}
	return f.slot(o.register)
}

// node returns the node that does the work at a position. One node stands for
// the runs of instructions that are most common.
func (f *frame) node(at position) *node {
	at.instruction = resolve(at.instruction)
	switch n := f.nodes[at]; {
	case n != nil:
		return n
	case at.instruction == nil && f.apart:
		return nil
	case at.instruction == nil:
		return f.start(at.rule+1, at.hasResult)
	}
	if next, ok := f.shortcut(at); ok {
		return next
	}
	f.spend()
	n, i := new(node), at.instruction
	f.nodes[at], f.all = n, append(f.all, n)
	loop := startsLoop(i)
	if loop != nil {
		i = loop
	}
	length := lengthTest(i)
	if i.target != nil {
		n.target = f.slot(i.target)
	}
	args, entries := i.args, entriesAfter(i)
	for _, entry := range entries {
		args, i = append(args, entry.args[len(entry.args)-1]), entry
	}
	for _, arg := range args {
		n.args = append(n.args, f.operand(arg))
	}
	first := slices.Concat(n.args, []int32{0, 0, 0})
	n.a, n.b, n.c, n.builtin = first[0], first[1], first[2], i.builtin

	after := func(next *instruction) *node {
		return f.node(position{next, at.rule, at.hasResult || f.ending != nil && i.target == f.instance.result})
	}
	if length != nil {
		n.next, n.position = after(length.next), int32(length.args[1].constant.Int())
	} else if test := resolve(i.next); testsTruth(test, i.subject()) {
		n.next, n.onFalse = after(test.next), after(test.fail)
	} else {
		n.next = after(i.next)
		n.onFalse = n.next
	}
	n.fail = after(i.fail)

	switch {
	case loop != nil:
		f.setLoop(i, n)
		n.step = stepFirst
	case length != nil:
		n.step = stepShape(i.kind)
	case entries != nil:
		n.step = stepLiteral(entries)
	case i.op == opCall && i.callee.fitsInline():
		f.inline(n, i.callee, i.target.reads == 0 || i.target.reads == 1 && testsTruth(resolve(i.next), i.target))
	default:
		n.step = f.stepFor(i, n)
	}
	return n
}

// shortcut skips the end of a copy where that only returns true to a caller that
// only tests it.
func (f *frame) shortcut(at position) (next *node, ok bool) {
	if f.ending == nil || !f.onlyTested || at.hasResult || at.rule < len(f.instance.rules)-1 || resolve(at.next) != nil ||
		at.target != f.instance.result || at.args[0].constant != value.Bool(true) {
		return nil, false
	}
	return f.ending.next, true
}

// subject returns the register whose being false a node can branch on, if any.
func (i *instruction) subject() *register {
	switch i.op {
	case opBuiltin, opCall, opDot:
		return i.target
	case opDefined:
		return i.args[0].register
	default:
		return nil
	}
}

// testsTruth reports whether i tests that r is not false.
func testsTruth(i *instruction, r *register) bool {
	return i != nil && r != nil && i.op == opNotEqual && i.args[0].register == r && i.args[1].constant.IsFalse()
}

// startsLoop returns the scan that i leads to, if i only sets its cursor, or
// first tests what the scan would find out by itself.
func startsLoop(i *instruction) *instruction {
	next := resolve(i.next)
	switch {
	case next == nil:
	case i.op == opMove && next.op == opScan && next.args[1].register == i.target:
		return next
	case i.op == opDefined:
		if scan := startsLoop(next); scan != nil && scan.args[0] == i.args[0] && resolve(scan.fail) == resolve(i.fail) {
			return scan
		}
	}
	return nil
}

// lengthTest returns the comparison that ends a test of a value's kind and length, as a
// pattern such as [a, b] makes, if i begins one.
func lengthTest(i *instruction) *instruction {
	length := resolve(i.next)
	if i.op != opIs || length == nil || length.op != opLen || length.args[0] != i.args[0] || length.target.reads != 1 {
		return nil
	}
	test := resolve(length.next)
	if test == nil || test.op != opEqual || test.args[0].register != length.target || test.args[1].constant.Kind() != value.KindInt || resolve(test.fail) != resolve(i.fail) {
		return nil
	}
	return test
}

// maxInline is the most instructions in a function that is copied into its
// callers, with those of the functions that it calls.
const maxInline = 24

// fitsInline reports whether the instance is a small function with one value.
// A rule is never copied, since its routine runs only once.
func (in *instance) fitsInline() bool {
	return in.isFunction && in.size <= maxInline && !slices.ContainsFunc(in.code, func(i *instruction) bool {
		return i.target == in.result && i.op != opMove && i.op != opMoveOnce
	})
}

// inline makes the node of a call lead into a copy of the callee.
func (f *frame) inline(call *node, callee *instance, onlyTested bool) {
	f.usePreloaded(callee)
	ending := *call
	ending.a, ending.step = f.slot(callee.result), stepReturn
	inner := &frame{
		linker: f.linker, instance: callee, nodes: map[position]*node{},
		arguments: map[*register]int32{}, ending: &ending, onlyTested: onlyTested,
	}
	for at, param := range callee.params {
		inner.arguments[param] = call.args[at]
	}
	f.all = append(f.all, &ending)
	call.next, call.step, call.skips = inner.start(0, false), stepSkip, true
}

// onward returns the first node at or after n that does something.
func (n *node) onward() *node {
	for n != nil && n.skips {
		n = n.next
	}
	return n
}
