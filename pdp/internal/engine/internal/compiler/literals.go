package compiler

import "github.com/interlock/interlock/pdp/internal/value"

// entriesAfter returns the instructions that fill the collection which an opMake has
// just made, as far as they follow it directly and cannot fail. One node does all of them.
func entriesAfter(made *instruction) (entries []*instruction) {
	if made.op != opMake || made.mark != 0 || made.kind == value.KindSet {
		return nil
	}
	keys := value.New(value.KindSet)
	for i := resolve(made.next); i != nil && i.target == made.target; i = resolve(i.next) {
		isNewKey := i.op == opPut && i.args[0].constant.IsString() && keys.Put(i.args[0].constant, value.Value{}) < 0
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
