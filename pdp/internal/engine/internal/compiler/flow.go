package compiler

import (
	"github.com/open-policy-agent/opa/v1/ir"

	"github.com/interlock/interlock/pdp/internal/value"
)

// end returns the label after the depth-th enclosing block.
func (l *lowering) end(depth int) *instruction { return l.ends[len(l.ends)-1-depth] }

func (l *lowering) jump(label *instruction) {
	if l.facts != nil {
		l.emit(&instruction{op: opJump, fail: label})
		l.facts = nil
	}
}

// place puts a label at the current point.
func (l *lowering) place(label *instruction) {
	if l.facts != nil {
		label.arrive(l.facts)
	}
	l.emit(label)
	l.facts, label.facts = label.facts, nil
}

func (l *lowering) statements(block *ir.Block) {
	for _, stmt := range block.Stmts {
		if l.facts == nil {
			return
		}
		l.statement(stmt)
		l.noteSpelled(stmt)
	}
}

// scope lowers body so that a test that fails in it skips the rest of it.
func (l *lowering) scope(body func()) {
	if l.facts == nil {
		return
	}
	end := new(instruction)
	l.ends = append(l.ends, end)
	body()
	l.ends = l.ends[:len(l.ends)-1]
	l.place(end)
}

func (l *lowering) block(block *ir.Block) { l.scope(func() { l.statements(block) }) }

func (l *lowering) not(s *ir.NotStmt) {
	if flag, ok := successFlag(s.Block); ok {
		l.move(l.target(flag), operand{}) // the planner leaves it set from the last turn of a loop
	} else if hidesFailure(s.Block) {
		l.plan.unsupported(s, "a negated reference with a variable in the name of a rule or package")
	}
	l.scope(func() {
		l.statements(s.Block)
		l.jump(l.end(1))
	})
}

// successFlag returns the local that a negated body sets when it succeeds.
func successFlag(block *ir.Block) (ir.Local, bool) {
	if len(block.Stmts) == 0 {
		return 0, false
	}
	test, ok := block.Stmts[len(block.Stmts)-1].(*ir.IsDefinedStmt)
	if !ok || test.Source == ir.Input {
		return 0, false
	}
	return test.Source, true
}

// hidesFailure reports whether a block ends in a statement that runs to its
// end even if the expression inside it fails. Negating that would never hold.
func hidesFailure(block *ir.Block) bool {
	if len(block.Stmts) == 0 {
		return false
	}
	switch last := block.Stmts[len(block.Stmts)-1].(type) {
	case *ir.ScanStmt, *ir.BlockStmt:
		return true
	case *ir.WithStmt:
		return hidesFailure(last.Block)
	default:
		return false
	}
}

// with gives the input or the data another value for the length of a block.
func (l *lowering) with(s *ir.WithStmt) {
	before := l.locals[s.Local]
	l.locals[s.Local] = l.replace(l.local(s.Local), s.Path, l.read(s.Value))
	l.statements(s.Block)
	l.locals[s.Local] = before
}

func (l *lowering) replace(document operand, names []int, replacement operand) operand {
	if len(names) == 0 {
		return replacement
	}
	path := make([]value.Value, len(names))
	for i, name := range names {
		path[i] = l.plan.strings[name]
	}
	if document.known() && replacement.known() {
		if replaced, sure := replace(document.constant, path, replacement.constant); sure {
			return operand{constant: replaced}
		}
	}
	target := new(register)
	l.compute(&instruction{op: opReplace, target: target, args: []operand{document, replacement, {constant: value.Array(path...)}}})
	return operand{register: target}
}
