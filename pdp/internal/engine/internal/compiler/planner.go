package compiler

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/ir"
	"github.com/open-policy-agent/opa/v1/rego"
)

// OPA's planner is internal. It hands its result only to a registered target,
// so this target passes it on through the context.
type planTarget struct{}

const targetName = "interlock-plan"

func init() { rego.RegisterPlugin(targetName, planTarget{}) }

func (planTarget) IsTarget(name string) bool { return name == targetName }

func (t planTarget) PrepareForEval(ctx context.Context, policy *ir.Policy, _ ...rego.PrepareOption) (rego.TargetPluginEval, error) {
	*ctx.Value(t).(*ir.Policy) = *policy
	return nil, nil
}

func planRules(compiled *ast.Compiler, entries []ast.Ref) (_ *ir.Policy, err error) {
	defer catch(&err)
	for _, name := range slices.Sorted(maps.Keys(compiled.Modules)) {
		ast.WalkExprs(compiled.Modules[name], refuseMisplanned)
	}
	query := make([]string, len(entries))
	for i, entry := range entries {
		query[i] = "_ = " + entry.String()
	}
	policy := new(ir.Policy)
	_, err = rego.New(rego.Compiler(compiled), rego.Target(targetName), rego.Query(strings.Join(query, ";"))).
		PrepareForEval(context.WithValue(context.Background(), planTarget{}, policy))
	return policy, err
}

// refuseMisplanned stops at an expression whose IR would not do what OPA's
// evaluator does.
func refuseMisplanned(expr *ast.Expr) bool {
	// The planner takes a lone collection for true, and never evaluates it.
	if term, ok := expr.Terms.(*ast.Term); ok {
		if _, isRef := term.Value.(ast.Ref); !isRef && (ast.ContainsComprehensions(term) || ast.ContainsRefs(term)) {
			panic(stop{fmt.Errorf("%v: a comprehension that stands alone as a condition", expr.Location)})
		}
	}
	if expr.IsEquality() && !alike(expr.Operand(0), expr.Operand(1)) {
		panic(stop{fmt.Errorf("%v: a comparison of two literals that differ in length or keys", expr.Location)})
	}
	return false
}

// alike reports whether two terms have one shape, as far as both are literals.
// If they do not, the planner can leave the test out, and a negation of it fails.
func alike(a, b *ast.Term) bool {
	switch x := a.Value.(type) {
	case *ast.Array:
		y, ok := b.Value.(*ast.Array)
		for i := 0; ok && i < max(x.Len(), y.Len()); i++ {
			if i == min(x.Len(), y.Len()) || !alike(x.Elem(i), y.Elem(i)) {
				return false
			}
		}
	case ast.Object:
		y, ok := b.Value.(ast.Object)
		return !ok || x.Len() == y.Len() && !x.Until(func(key, val *ast.Term) bool {
			return !key.IsGround() || y.Get(key) == nil || !alike(val, y.Get(key))
		})
	}
	return true
}
