package compiler

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ir"
)

// A function is one of the planner's functions: all the rules of one name.
type function struct {
	*ir.Func

	// rules holds a block for each rule, without the final return.
	rules []*ir.Block
	// scratch, if set for a rule, is a local that stands for the result.
	scratch map[*ir.Block]ir.Local
	// nested holds the locals that reach into the result to extend it, as rules
	// like p[a][b] do.
	nested map[*ir.Block]map[ir.Local]bool
}

func newFunction(f *ir.Func) *function {
	fn := &function{Func: f, scratch: map[*ir.Block]ir.Local{}, nested: map[*ir.Block]map[ir.Local]bool{}}
	for _, block := range f.Blocks[:len(f.Blocks)-1] {
		// The planner has a rule write to a scratch local, which the next block
		// copies to the result. Writing the result directly finds the same
		// conflicts.
		if local, ok := copiesResult(block, f.Return); ok {
			fn.scratch[fn.rules[len(fn.rules)-1]] = local
			continue
		}
		fn.rules = append(fn.rules, block)
		if locals := extended(block); len(locals) > 0 {
			fn.nested[block] = locals
		}
	}
	return fn
}

func copiesResult(block *ir.Block, result ir.Local) (ir.Local, bool) {
	if len(block.Stmts) != 2 {
		return 0, false
	}
	test, isTest := block.Stmts[0].(*ir.IsDefinedStmt)
	assign, isAssign := block.Stmts[1].(*ir.AssignVarOnceStmt)
	if !isTest || !isAssign || assign.Target != result || assign.Source.Value != test.Source {
		return 0, false
	}
	return test.Source, true
}

// extended returns the locals that are looked up in one collection and then
// added to. The planner looks one up in a block of its own, which breaks past
// the statement that would create it.
func extended(block *ir.Block) map[ir.Local]bool {
	var locals map[ir.Local]bool
	walk(block, func(stmt ir.Stmt) {
		outer, ok := stmt.(*ir.BlockStmt)
		if !ok || len(outer.Blocks) != 1 || len(outer.Blocks[0].Stmts) != 2 {
			return
		}
		lookup, ok := outer.Blocks[0].Stmts[0].(*ir.BlockStmt)
		if !ok || len(lookup.Blocks) != 1 || len(lookup.Blocks[0].Stmts) != 2 {
			return
		}
		dot, ok := lookup.Blocks[0].Stmts[0].(*ir.DotStmt)
		if ok && slices.Contains(written(outer.Blocks[0].Stmts[1]), dot.Target) {
			if locals == nil {
				locals = map[ir.Local]bool{}
			}
			locals[dot.Target] = true
		}
	})
	return locals
}

// walk visits every statement in a block, at any depth.
func walk(block *ir.Block, visit func(ir.Stmt)) {
	for _, stmt := range block.Stmts {
		visit(stmt)
		switch s := stmt.(type) {
		case *ir.BlockStmt:
			for _, inner := range s.Blocks {
				walk(inner, visit)
			}
		case *ir.ScanStmt:
			walk(s.Block, visit)
		case *ir.NotStmt:
			walk(s.Block, visit)
		case *ir.WithStmt:
			walk(s.Block, visit)
		}
	}
}

// written returns the locals that a statement itself sets or adds to.
func written(stmt ir.Stmt) []ir.Local {
	var local ir.Local
	switch s := stmt.(type) {
	case *ir.ScanStmt:
		return []ir.Local{s.Key, s.Value}
	case *ir.CallStmt:
		local = s.Result
	case *ir.CallDynamicStmt:
		local = s.Result
	case *ir.DotStmt:
		local = s.Target
	case *ir.LenStmt:
		local = s.Target
	case *ir.AssignIntStmt:
		local = s.Target
	case *ir.AssignVarStmt:
		local = s.Target
	case *ir.AssignVarOnceStmt:
		local = s.Target
	case *ir.ResetLocalStmt:
		local = s.Target
	case *ir.MakeNullStmt:
		local = s.Target
	case *ir.MakeNumberIntStmt:
		local = s.Target
	case *ir.MakeNumberRefStmt:
		local = s.Target
	case *ir.MakeArrayStmt:
		local = s.Target
	case *ir.MakeObjectStmt:
		local = s.Target
	case *ir.MakeSetStmt:
		local = s.Target
	case *ir.ObjectMergeStmt:
		local = s.Target
	case *ir.ArrayAppendStmt:
		local = s.Array
	case *ir.ObjectInsertStmt:
		local = s.Object
	case *ir.ObjectInsertOnceStmt:
		local = s.Object
	case *ir.SetAddStmt:
		local = s.Set
	default:
		return nil
	}
	return []ir.Local{local}
}
