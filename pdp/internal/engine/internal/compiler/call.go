package compiler

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/ir"

	"github.com/interlock/interlock/pdp/internal/value"
)

func (l *lowering) call(s *ir.CallStmt) {
	args := make([]operand, len(s.Args))
	for i, arg := range s.Args {
		args[i] = l.read(arg)
	}
	if f := l.plan.funcs[s.Func]; f != nil {
		if len(args) != len(f.Params) {
			l.plan.unsupported(s, "a call of a function that `with` has replaced")
		}
		l.callFunction(l.target(s.Result), f, args, l.end(0))
		return
	}
	b := findBuiltin(s.Func)
	if b == nil {
		l.plan.unsupported(s, "the built-in "+s.Func)
	}
	l.callBuiltin(l.target(s.Result), b, args)
}

func (l *lowering) callFunction(target *register, f *function, args []operand, fail *instruction) {
	callee := l.instanceOf(f, args)
	call := &instruction{
		op: opCall, target: target, callee: callee, fail: fail, raises: callee.raises,
		args: slices.DeleteFunc(slices.Clone(args), operand.static),
	}
	switch {
	case !callee.raises && (callee.undefined || callee.constant.Defined()):
	case callee.isRule():
		call.target = callee.result
		l.load(call)
		l.move(target, operand{register: callee.result})
	default:
		l.compute(call)
	}
	if callee.undefined {
		l.jump(fail)
	} else if callee.constant.Defined() {
		l.move(target, operand{constant: callee.constant})
	}
}

// callDynamic tries each rule that the path could name. The statement fails if
// it names none, and the whole reference fails if that rule is undefined.
func (l *lowering) callDynamic(s *ir.CallDynamicStmt) {
	const referenceDepth = 3 // the planner wraps the statement in this many blocks
	called, undefined := new(instruction), l.end(referenceDepth)
	for _, candidate := range l.plan.policy.Funcs.Funcs {
		if len(candidate.Path) != len(s.Path) {
			continue
		}
		l.scope(func() {
			for i, name := range candidate.Path {
				l.equal(opEqual, l.read(s.Path[i]), operand{constant: value.String(name)})
				if l.facts == nil {
					return
				}
			}
			if len(candidate.Params) != len(s.Args) {
				l.emit(&instruction{op: opUndecided, raises: true})
			} else {
				args := []operand{l.local(s.Args[0]), l.local(s.Args[1])}
				l.callFunction(l.target(s.Result), l.plan.funcs[candidate.Name], args, undefined)
			}
			l.jump(called)
		})
	}
	l.stopAboveRules(s.Path)
	l.jump(l.end(0))
	l.place(called)
}

// stopAboveRules leaves a call to OPA if a path names no rule, but a document that has rules in it.
// The planner would look for that in the data alone.
func (l *lowering) stopAboveRules(path []ir.Operand) {
	var tried []ast.Ref
	for _, below := range l.plan.paths {
		if len(below) <= len(path) || slices.ContainsFunc(tried, below.HasPrefix) {
			continue
		}
		tried = append(tried, below[:len(path)])
		l.scope(func() {
			for i := 1; i < len(path) && l.facts != nil; i++ { // the first part stands for data
				l.equal(opEqual, l.read(path[i]), operand{constant: value.FromTerm(below[i])})
			}
			if l.facts != nil {
				l.emit(&instruction{op: opUndecided, raises: true})
			}
		})
	}
}

func (l *lowering) callBuiltin(target *register, b *builtin, args []operand) {
	if result, ok := l.fold(b, args); ok {
		if result.Defined() {
			l.move(target, operand{constant: result})
		} else {
			l.jump(l.end(0))
		}
		return
	}
	l.compute(&instruction{op: opBuiltin, target: target, builtin: b, args: args, fail: l.end(0), raises: !b.total})
}

// fold returns a built-in's result if it is known and not an error.
func (l *lowering) fold(b *builtin, args []operand) (result value.Value, ok bool) {
	if l.options.keepCalls || !b.pure {
		return value.Value{}, false
	}
	if b.name == "internal.member_2" && args[1].known() && args[1].constant.Len() == 0 {
		return value.Bool(false), true
	}
	constants := make([]value.Value, len(args))
	for i, arg := range args {
		if !arg.known() {
			return value.Value{}, false
		}
		constants[i] = arg.constant
	}
	l.clock.start()
	result, err := b.call(newContext(&l.clock), constants)
	l.clock.check()
	return result, err == nil
}
