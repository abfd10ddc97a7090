package engine

import (
	"fmt"
	"maps"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

// withFreeOutputs mends calls of a function that has an else or a default. If the result that is
// wanted of it is known beforehand, as in f(x, 2) or in a set's rule that is asked for one member, OPA
// takes a branch with another result to have failed, and goes on to the next.
func withFreeOutputs(c *ast.Compiler) *ast.Compiler {
	return c.WithStageAfterID(ast.StageRewriteDynamicTerms, ast.CompilerStageDefinition{Name: "FreeOutputs", Stage: func(c *ast.Compiler) *ast.Error {
		o := &outputs{compiler: c}
		for _, name := range slices.Sorted(maps.Keys(c.Modules)) {
			ast.NewGenericVisitor(o.visit).Walk(c.Modules[name])
		}
		return nil
	}})
}

// outputs gives each such call a new variable for its result, which is compared afterwards.
type outputs struct {
	compiler *ast.Compiler
	made     int
}

// visit changes only what holds a body. [ast.Transform] would write to the terms that all compilers share.
func (o *outputs) visit(node any) bool {
	switch n := node.(type) {
	case *ast.Rule:
		o.free(&n.Body)
	case *ast.Every:
		o.free(&n.Body)
	case *ast.ArrayComprehension:
		o.free(&n.Body)
	case *ast.SetComprehension:
		o.free(&n.Body)
	case *ast.ObjectComprehension:
		o.free(&n.Body)
	case *ast.Not:
		o.free(&n.Body)
	case *ast.LogicalAnd:
		o.free(&n.Lhs)
		o.free(&n.Rhs)
	case *ast.LogicalOr:
		o.free(&n.Lhs)
		o.free(&n.Rhs)
	}
	return false
}

func (o *outputs) free(body *ast.Body) {
	if !slices.ContainsFunc(*body, o.mayFallThrough) {
		return
	}
	var freed []*ast.Expr
	for _, expr := range *body {
		switch {
		case !o.mayFallThrough(expr):
			freed = append(freed, expr)
		case expr.Negated: // the comprehension's body is visited next
			held := ast.ArrayComprehensionTerm(ast.BooleanTerm(true), ast.NewBody(expr.Complement()))
			freed = append(freed, equalityAt(expr, held, ast.ArrayTerm()))
		default:
			o.made++
			terms, result := expr.Terms.([]*ast.Term), ast.VarTerm(fmt.Sprintf("%s_output%d__", ast.LocalVarPrefix, o.made))
			wanted := terms[len(terms)-1]
			terms[len(terms)-1] = result.SetLocation(expr.Location)
			freed = append(freed, expr, equalityAt(expr, wanted, result))
		}
	}
	*body = ast.NewBody(freed...)
}

func (o *outputs) mayFallThrough(expr *ast.Expr) bool {
	return expr.IsCall() && slices.ContainsFunc(o.compiler.GetRulesExact(expr.Operator()), func(rule *ast.Rule) bool {
		return (rule.Default || rule.Else != nil) && len(expr.Operands()) > len(rule.Head.Args)
	})
}

func equalityAt(place *ast.Expr, a, b *ast.Term) *ast.Expr {
	equality := ast.Equality.Expr(a, b).SetLocation(place.Location)
	equality.Generated = true
	return equality
}
