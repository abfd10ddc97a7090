package compiler

import (
	"fmt"

	"github.com/open-policy-agent/opa/v1/ir"

	"github.com/interlock/interlock/pdp/internal/value"
)

// A lowering turns the statements of one function into instructions. It is a
// partial evaluator: a statement whose operands are known is decided here. One
// that would fail with an error is kept, so no error is lost.
type lowering struct {
	*unit
	instance *instance
	function *function
	locals   map[ir.Local]operand
	nested   map[ir.Local]bool
	spelled  map[ir.Local]bool // those that hold a term with no variable in it
	facts    facts             // nil where the code cannot be reached
	ends     []*instruction    // the label after each enclosing block
	copies   int               // how often unrolled loops repeat the current statement
}

func (l *lowering) statement(stmt ir.Stmt) {
	l.spend()
	switch s := stmt.(type) {
	case *ir.NopStmt:
	case *ir.BlockStmt:
		for _, block := range s.Blocks {
			l.block(block)
		}
	case *ir.BreakStmt:
		l.jump(l.end(int(s.Index)))
	case *ir.NotStmt:
		l.not(s)
	case *ir.ScanStmt:
		l.scan(s)
	case *ir.WithStmt:
		l.with(s)
	case *ir.CallStmt:
		l.call(s)
	case *ir.CallDynamicStmt:
		l.callDynamic(s)

	case *ir.AssignVarStmt:
		l.move(l.target(s.Target), l.read(s.Source))
	case *ir.AssignVarOnceStmt:
		l.moveOnce(l.target(s.Target), l.read(s.Source))
	case *ir.ResetLocalStmt:
		// A scratch local that stands for the result keeps other rules' value.
		if target := l.target(s.Target); target != l.instance.result {
			l.move(target, operand{})
		}
	case *ir.AssignIntStmt:
		l.move(l.target(s.Target), operand{constant: value.Int(s.Value)})
	case *ir.MakeNumberIntStmt:
		l.move(l.target(s.Target), operand{constant: value.Int(s.Value)})
	case *ir.MakeNumberRefStmt:
		l.move(l.target(s.Target), operand{constant: value.Number(l.plan.strings[s.Index].Str())})
	case *ir.MakeNullStmt:
		l.move(l.target(s.Target), operand{constant: value.Null()})

	case *ir.MakeArrayStmt:
		l.create(s.Target, value.KindArray)
	case *ir.MakeObjectStmt:
		l.create(s.Target, value.KindObject)
	case *ir.MakeSetStmt:
		l.create(s.Target, value.KindSet)
	case *ir.ArrayAppendStmt:
		l.add(s.Array, &instruction{op: opAppend, args: []operand{l.read(s.Value)}})
	case *ir.SetAddStmt:
		l.add(s.Set, &instruction{op: opPut, kind: value.KindSet, args: []operand{l.read(s.Value), {}}, unsorted: !l.isSpelled(s.Value)})
	case *ir.ObjectInsertStmt:
		l.add(s.Object, &instruction{op: opPut, kind: value.KindObject, args: []operand{l.read(s.Key), l.read(s.Value)}, unsorted: !l.isSpelled(s.Key)})
	case *ir.ObjectInsertOnceStmt:
		l.add(s.Object, &instruction{op: opPut, kind: value.KindObject, args: []operand{l.read(s.Key), l.read(s.Value)}, raises: true})
	case *ir.ObjectMergeStmt:
		l.compute(&instruction{op: opMerge, target: l.target(s.Target), args: []operand{l.local(s.A), l.local(s.B)}})
	case *ir.LenStmt:
		l.length(l.target(s.Target), l.read(s.Source))
	case *ir.DotStmt:
		l.checkPattern(s)
		l.dotInto(s.Target, l.read(s.Source), l.read(s.Key))

	case *ir.EqualStmt:
		l.equal(opEqual, l.read(s.A), l.read(s.B))
	case *ir.NotEqualStmt:
		l.equal(opNotEqual, l.read(s.A), l.read(s.B))
	case *ir.IsArrayStmt:
		l.is(l.read(s.Source), value.KindArray)
	case *ir.IsObjectStmt:
		l.is(l.read(s.Source), value.KindObject)
	case *ir.IsSetStmt:
		l.is(l.read(s.Source), value.KindSet)
	case *ir.IsUndefinedStmt:
		l.is(l.local(s.Source), value.KindUndefined)
	case *ir.IsDefinedStmt:
		source := l.local(s.Source)
		l.test(&instruction{op: opDefined, args: []operand{source}}, source.known(), source.constant.Defined())
	default:
		l.plan.unsupported(stmt, fmt.Sprintf("the planner's %T", stmt))
	}
}

// target returns the register that a statement writes a local to.
func (l *lowering) target(local ir.Local) *register {
	if _, ok := l.locals[local]; !ok {
		l.locals[local] = operand{register: new(register)}
	}
	return l.locals[local].register
}

func (l *lowering) local(local ir.Local) operand {
	if r := l.target(local); r != nil {
		return l.facts.operand(r)
	}
	return l.locals[local]
}

func (l *lowering) read(o ir.Operand) operand {
	switch v := o.Value.(type) {
	case ir.Bool:
		return operand{constant: value.Bool(bool(v))}
	case ir.StringIndex:
		return operand{constant: l.plan.strings[v]}
	default:
		return l.local(v.(ir.Local))
	}
}

func (l *lowering) emit(i *instruction) {
	l.instance.code = append(l.instance.code, i)
	if i.fail != nil {
		i.fail.arrive(l.facts)
	}
}

// compute emits an instruction whose result is not known.
func (l *lowering) compute(i *instruction) {
	l.facts.forget(i.target)
	l.emit(i)
}

// load emits an instruction that loads a part of the input or the value of a rule,
// unless every path to here has loaded that and found it defined.
func (l *lowering) load(i *instruction) {
	if _, isLoaded := l.facts[i.target]; !isLoaded {
		l.emit(i)
		l.facts[i.target] = fact{operand: operand{register: i.target}}
	}
}

// test emits a test, unless its outcome is known.
func (l *lowering) test(i *instruction, known, holds bool) {
	switch {
	case !known:
		i.fail = l.end(0)
		l.emit(i)
	case !holds:
		l.jump(l.end(0))
	}
}

func (l *lowering) equal(op opcode, a, b operand) {
	known := a.known() && b.known()
	if a.known() {
		a, b = b, a // the linker looks for a constant on the right
	}
	l.test(&instruction{op: op, args: []operand{a, b}}, known, known && value.Equal(a.constant, b.constant) == (op == opEqual))
}

func (l *lowering) is(source operand, kind value.Kind) {
	l.test(&instruction{op: opIs, kind: kind, args: []operand{source}}, source.known(), source.constant.Kind() == kind)
}

func (l *lowering) move(target *register, source operand) {
	if source.register == target {
		return
	}
	l.compute(&instruction{op: opMove, target: target, args: []operand{source}})
	l.facts[target] = fact{operand: source}
	if !source.known() {
		source.register.aliased = true
	}
}

func (l *lowering) moveOnce(target *register, source operand) {
	switch held := l.facts.operand(target); {
	case held == operand{}:
		l.move(target, source)
	case held.known() && source.known() && value.Same(held.constant, source.constant):
	default:
		l.compute(&instruction{op: opMoveOnce, target: target, args: []operand{source}, raises: true})
	}
}

func (l *lowering) length(target *register, source operand) {
	if source.known() {
		l.move(target, operand{constant: value.Int(int64(source.constant.Len()))})
		return
	}
	l.compute(&instruction{op: opLen, target: target, args: []operand{source}})
}

// checkPattern refuses an object pattern that could name one key twice. The IR
// would take it to match an object with some other key. The look-ups of one
// pattern share their target.
func (l *lowering) checkPattern(s *ir.DotStmt) {
	target, key := l.target(s.Target), l.read(s.Key)
	if target.keys == nil {
		target.keys = map[*ir.DotStmt]operand{}
	}
	for earlier, other := range target.keys {
		if earlier == s { // in an earlier turn of an unrolled loop
			continue
		}
		if !key.known() || !other.known() || value.Equal(key.constant, other.constant) {
			l.plan.unsupported(s, "a comparison with an object that has several keys, one of them variable")
		}
	}
	target.keys[s] = key
}

// dotInto gives a look-up a register of its own, since the planner has one local for all the
// parts of a pattern. The variables that stand for those then need no copies.
func (l *lowering) dotInto(local ir.Local, source, key operand) {
	if l.nested[local] {
		l.dot(l.target(local), source, key)
		return
	}
	own := new(register)
	l.dot(own, source, key)
	if l.facts != nil {
		l.move(l.target(local), l.facts.operand(own))
	}
}

func (l *lowering) dot(target *register, source, key operand) {
	i := &instruction{op: opDot, target: target, args: []operand{source, key}, fail: l.end(0)}
	switch {
	case source.known() && key.known():
		found, sure := lookup(source.constant, key.constant)
		switch {
		case !sure:
			l.compute(i)
		case found.Defined():
			l.move(target, operand{constant: found})
		default:
			l.jump(i.fail)
		}
	case source.known() && source.constant.Len() == 0:
		l.jump(i.fail)
	case !source.known() && source.register.input && key.constant.IsString():
		if i.target = source.register.child(key.constant.Str()); i.target.known.Defined() {
			l.move(target, operand{constant: i.target.known})
			return
		}
		if !i.target.present {
			l.load(i)
		}
		l.move(target, operand{register: i.target})
	default:
		l.compute(i)
	}
}

// extensible reports whether a local holds a part of a result that rules with
// nested heads extend in place. Such a part is never treated as a constant.
func (l *lowering) extensible(local ir.Local) bool {
	return l.nested[local] || local == l.function.Return && len(l.function.nested) > 0
}

func (l *lowering) create(local ir.Local, kind value.Kind) {
	i := &instruction{op: opMake, target: l.target(local), kind: kind}
	l.compute(i)
	i.target.madeAt = l.end(0)
	if l.extensible(local) {
		i.mark = l.instance.id
	} else {
		l.facts[i.target] = fact{literal: &literal{kind: kind}}
	}
}

// add emits an instruction that adds an entry to the collection in a local.
func (l *lowering) add(local ir.Local, i *instruction) {
	i.target = l.target(local)
	i.distinct = i.op == opPut && i.target.madeAt == l.end(0)
	i.unsorted = i.unsorted && i.distinct
	if l.extensible(local) {
		i.mark, i.raises = l.instance.id, true
	}
	before := l.facts[i.target].literal
	l.compute(i)
	if key, val := i.args[0], i.args[len(i.args)-1]; before != nil && key.known() && val.known() {
		l.facts[i.target] = fact{literal: &literal{kind: before.kind, before: before, distinct: i.distinct, unsorted: i.unsorted, key: key.constant, val: val.constant}}
	}
}
