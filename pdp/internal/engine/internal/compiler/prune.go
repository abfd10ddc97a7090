package compiler

import "slices"

// resolve returns the first instruction at or after i that does something, or
// nil at the end of a rule.
func resolve(i *instruction) *instruction {
	for i != nil {
		switch {
		case i.op == opJump:
			i = i.fail
		case i.op == opLabel || i.dead:
			i = i.next
		default:
			return i
		}
	}
	return nil
}

// prune removes the instructions that affect neither the result nor whether
// there is an error, and points the others straight at each other.
func (in *instance) prune() {
	in.code = slices.DeleteFunc(in.code, func(i *instruction) bool { return i.op == opLabel || i.op == opJump })
	in.result.reads++
	for _, i := range in.code {
		i.count(1)
	}
	for changed := true; changed; {
		changed = false
		for _, i := range slices.Backward(in.code) {
			if i.dead {
				continue
			}
			i.next, i.fail = resolve(i.next), resolve(i.fail)
			if i.useless() {
				if i.op == opScan {
					i.next = i.fail
				}
				i.dead, changed = true, true
				i.count(-1)
			}
		}
	}
	in.code = slices.DeleteFunc(in.code, func(i *instruction) bool { return i.dead })
	for i, rule := range in.rules {
		in.rules[i] = resolve(rule)
	}
	in.rules = slices.DeleteFunc(in.rules, func(rule *instruction) bool { return rule == nil })
}

// count adds n to the reads of every register that i reads. Adding to a
// collection is no read of it, unless that can raise an error.
func (i *instruction) count(n int) {
	for _, arg := range i.args {
		if !arg.known() {
			arg.register.reads += n
		}
	}
	if i.raises && (i.op == opPut || i.op == opMoveOnce) {
		i.target.reads += n
	}
}

func (i *instruction) useless() bool {
	if i.raises {
		return false
	}
	unread := i.target == nil || i.target.reads == 0
	switch i.op {
	case opScan:
		return i.next == i
	case opDot, opCall:
		// Whoever else reads what it loads has loaded that on the way.
		return (unread || i.loads()) && i.next == i.fail
	case opEqual, opNotEqual, opIs, opDefined:
		return unread && i.next == i.fail
	default:
		return unread
	}
}
