package engine

import (
	"fmt"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/interlock/interlock/pdp/internal/analysis"
)

// withFreeOutputs mends calls of a function that has an else or a default. If the result that is
// wanted of it is known beforehand, as in f(x, 2) or in a set's rule that is asked for one member, OPA
// takes a branch with another result to have failed, and goes on to the next.
func withFreeOutputs(c *ast.Compiler) *ast.Compiler {
	return c.WithStageAfterID(ast.StageRewriteDynamicTerms, ast.CompilerStageDefinition{Name: "FreeOutputs", Stage: func(c *ast.Compiler) *ast.Error {
		o := &outputs{compiler: c}
		for _, rule := range analysis.Rules(c) {
			if _, err := ast.Transform(o, rule); err != nil {
				return ast.NewError(ast.CompileErr, rule.Location, "%v", err)
			}
		}
		return nil
	}})
}

// outputs gives each such call a new variable for its result, which is compared afterwards.
type outputs struct {
	compiler *ast.Compiler
	made     int
}

func (o *outputs) Transform(node any) (any, error) {
	body, isBody := node.(ast.Body)
	if !isBody || !slices.ContainsFunc(body, o.mayFallThrough) {
		return node, nil
	}
	var freed []*ast.Expr
	for _, expr := range body {
		switch {
		case !o.mayFallThrough(expr):
			freed = append(freed, expr)
		case expr.Negated: // the comprehension's body is transformed next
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
	return ast.NewBody(freed...), nil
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
