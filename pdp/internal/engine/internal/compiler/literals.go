package compiler

import (
	"github.com/open-policy-agent/opa/v1/ir"

	"github.com/interlock/interlock/pdp/internal/value"
)

// unsortedMark is on a literal with a variable among its keys, such as {x, 7}. OPA loops over
// that in the order of its terms, not of their values, so a run stops where the order shows.
const unsortedMark = sharedMark - 1

// noteSpelled follows which locals hold a term with no variable in it. The planner
// gives each variable a local of its own, even for a constant.
func (l *lowering) noteSpelled(stmt ir.Stmt) {
	for _, local := range written(stmt) {
		switch s := stmt.(type) {
		case *ir.MakeNullStmt, *ir.MakeNumberIntStmt, *ir.MakeNumberRefStmt, *ir.MakeArrayStmt, *ir.MakeObjectStmt, *ir.MakeSetStmt:
			l.spelled[local] = true
		case *ir.ArrayAppendStmt:
			l.spelled[local] = l.spelled[local] && l.isSpelled(s.Value)
		case *ir.SetAddStmt:
			l.spelled[local] = l.spelled[local] && l.isSpelled(s.Value)
		case *ir.ObjectInsertStmt:
			l.spelled[local] = l.spelled[local] && l.isSpelled(s.Key) && l.isSpelled(s.Value)
		default:
			delete(l.spelled, local)
		}
	}
}

func (l *lowering) isSpelled(o ir.Operand) bool {
	local, isLocal := o.Value.(ir.Local)
	return !isLocal || l.spelled[local]
}

// entriesAfter returns the instructions that fill the collection which an opMake has
// just made, as far as they follow it directly and cannot fail. One node does all of them.
func entriesAfter(made *instruction) (entries []*instruction) {
	if made.op != opMake || made.mark != 0 || made.kind == value.KindSet {
		return nil
	}
	keys := value.New(value.KindSet)
	for i := resolve(made.next); i != nil && i.target == made.target; i = resolve(i.next) {
		isNewKey := i.op == opPut && !i.unsorted && i.args[0].constant.IsString() && keys.Put(i.args[0].constant, value.Value{}) < 0
		if i.op != opAppend && !isNewKey {
			break
		}
		entries = append(entries, i)
	}
	return entries
}

// stepLiteral takes the values from the node's arguments.
//
//go:noinline
func stepLiteral(entries []*instruction) step {
	if entries[0].op == opAppend {
		return func(m *machine, n *node) *node {
			array, elements := m.arena.Array(len(n.args))
			return n.fill(m, array, elements)
		}
	}
	model := value.New(value.KindObject)
	for _, i := range entries {
		model.Put(value.String(value.Key(i.args[0].constant.Str())), value.Null())
	}
	return func(m *machine, n *node) *node {
		object, vals := m.arena.Like(model)
		return n.fill(m, object, vals)
	}
}

func (n *node) fill(m *machine, collection value.Value, vals []value.Value) *node {
	for i, slot := range n.args {
		vals[i] = m.slots[slot]
	}
	m.slots[n.target] = collection
	return n.next
}
