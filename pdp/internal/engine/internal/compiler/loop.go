package compiler

import (
	"github.com/open-policy-agent/opa/v1/ir"

	"github.com/interlock/interlock/pdp/internal/value"
)

func (l *lowering) scan(s *ir.ScanStmt) {
	switch source := l.local(s.Source); {
	case source.known() && source.constant.Mark() != unsortedMark && l.fitsUnrolled(source.constant.Len(), s.Block):
		l.unroll(s, source.constant)
	case !source.known() && source.register.element != nil:
		l.turn(s, value.Int(0), operand{register: source.register.element})
	default:
		l.loop(s)
	}
}

// turn lowers one turn of a loop by itself.
func (l *lowering) turn(s *ir.ScanStmt, key value.Value, val operand) {
	l.move(l.target(s.Key), operand{constant: key})
	l.move(l.target(s.Value), val)
	l.block(s.Block)
}

// maxUnrolled is the most statements in all the copies of a loop's body, counting those
// that the loops around it make.
const maxUnrolled = 400

func (l *lowering) fitsUnrolled(turns int, body *ir.Block) bool {
	size := 1
	walk(body, func(ir.Stmt) { size++ })
	return turns <= maxUnrolled/size/l.copies
}

// unroll gives each turn of a loop over a constant its own code, in which the element is a
// constant too. So a list of patterns or networks is compiled like several single ones.
func (l *lowering) unroll(s *ir.ScanStmt, source value.Value) {
	before := l.copies
	l.copies *= source.Len()
	for i := 0; i < source.Len() && l.facts != nil; i++ {
		key, val := source.Entry(i)
		l.turn(s, key, operand{constant: val})
	}
	l.copies = before
}

func (l *lowering) loop(s *ir.ScanStmt) {
	// What the body writes may differ from one turn to the next. If nothing in
	// it that writes the result survives, though, the result is as it was.
	result, resultKnown := l.facts[l.instance.result]
	start := len(l.instance.code)
	walk(&ir.Block{Stmts: []ir.Stmt{s}}, func(stmt ir.Stmt) {
		for _, local := range written(stmt) {
			l.facts.forget(l.target(local))
		}
	})

	cursor, top, done := new(register), new(instruction), new(instruction)
	scan := &instruction{
		op: opScan, key: l.target(s.Key), target: l.target(s.Value),
		args: []operand{l.local(s.Source), {register: cursor}}, fail: done,
	}
	l.emit(&instruction{op: opMove, target: cursor, args: []operand{{constant: value.Int(0)}}})
	l.emit(top)
	l.emit(scan)
	l.block(s.Block)
	l.jump(top)
	top.facts = nil
	l.place(done)
	scan.ordered = showsOrder(l.instance.code[start:])

	for _, i := range l.instance.code[start:] {
		resultKnown = resultKnown && i.target != l.instance.result
	}
	if resultKnown && result.known() {
		l.facts[l.instance.result] = result
	}
}

// showsOrder reports whether the order of a loop's turns can matter: it adds to an array
// from outside, extends a nested head, or can end early and so miss an error.
func showsOrder(loop []*instruction) bool {
	labels, made := map[*instruction]bool{}, map[*register]bool{}
	for _, i := range loop {
		labels[i] = i.op == opLabel
		if i.op == opMake {
			made[i.target] = true
		}
	}
	for _, i := range loop {
		if i.op == opAppend && !made[i.target] || i.mark != 0 || i.fail != nil && !labels[i.fail] {
			return true
		}
	}
	return false
}
