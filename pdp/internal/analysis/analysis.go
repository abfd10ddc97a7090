// Package analysis says what a user's Rego can reach, without running it: which rules a
// decision depends on, which tools each rule is for, and which arguments it reads.
//
// It takes the rules as OPA has compiled them, with imports resolved and bodies in order.
package analysis

import (
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
)

// Rules returns the rules of all modules, in the order of their locations.
func Rules(compiled *ast.Compiler) (rules []*ast.Rule) {
	for _, name := range slices.Sorted(maps.Keys(compiled.Modules)) {
		rules = append(rules, compiled.Modules[name].Rules...)
	}
	return rules
}

// IsTest reports whether a rule is a test, or is there for tests.
func IsTest(rule *ast.Rule) bool {
	name := Name(rule)
	return strings.HasPrefix(name, "test_") || strings.HasPrefix(name, "todo_test_") ||
		strings.HasSuffix(strings.ToLower(rule.Location.File), "_test.rego") || strings.HasSuffix(rule.Module.Package.Path.String(), "_test")
}

// Name returns the last fixed part of a rule's head.
func Name(rule *ast.Rule) string {
	path := Path(rule)
	name, _ := path[len(path)-1].Value.(ast.String)
	return string(name)
}

// Path returns the fixed part of a rule's reference under data.
func Path(rule *ast.Rule) ast.Ref { return fullRef(rule).GroundPrefix() }

func fullRef(rule *ast.Rule) ast.Ref { return rule.Module.Package.Path.Extend(rule.Head.Ref()) }

// RulesAt returns the rules that a reference could evaluate.
func RulesAt(compiled *ast.Compiler, ref ast.Ref) []*ast.Rule {
	if !ref.HasPrefix(ast.DefaultRootRef) {
		return nil
	}
	return compiled.GetRulesDynamicWithOpts(ref, ast.RulesOptions{IncludeHiddenModules: true})
}

// Reachable returns the roots, and all the rules that they could evaluate.
func Reachable(compiled *ast.Compiler, roots []*ast.Rule) map[*ast.Rule]bool {
	return reach(compiled, roots, func(*ast.Expr) bool { return false })
}

// OnSameInput is [Reachable] without the rules that only get another input, by `with input as`.
func OnSameInput(compiled *ast.Compiler, roots []*ast.Rule) map[*ast.Rule]bool {
	return reach(compiled, roots, func(expr *ast.Expr) bool { return slices.ContainsFunc(expr.With, replacesInput) })
}

func replacesInput(with *ast.With) bool { return ast.InputRootRef.Equal(with.Target.Value) }

// reach follows only the replacements in an expression that is skipped.
func reach(compiled *ast.Compiler, roots []*ast.Rule, skip func(*ast.Expr) bool) map[*ast.Rule]bool {
	reached, queue := map[*ast.Rule]bool{}, slices.Clone(roots)
	followed := map[string]bool{}
	var visitor *ast.GenericVisitor
	visitor = ast.NewGenericVisitor(func(node any) bool {
		switch node := node.(type) {
		case *ast.Expr:
			if skip(node) {
				for _, with := range node.With {
					visitor.Walk(with.Value)
				}
				return true
			}
		case *ast.With: // its target is replaced, not read
			visitor.Walk(node.Value)
			return true
		case ast.Ref:
			if node.HasPrefix(ast.DefaultRootRef) && !followed[node.String()] {
				followed[node.String()] = true
				queue = append(queue, RulesAt(compiled, node)...)
			}
		}
		return false
	})
	for len(queue) > 0 {
		rule := queue[0]
		queue = queue[1:]
		if !reached[rule] {
			reached[rule] = true
			visitor.Walk(rule)
		}
	}
	return reached
}

// Literal returns what a rule's body binds a variable to, or else the term itself.
func Literal(rule *ast.Rule, term *ast.Term) *ast.Term {
	for _, expr := range slices.Backward(rule.Body) {
		if _, isVar := term.Value.(ast.Var); isVar && expr.IsEquality() && !expr.Negated && expr.Operand(0).Equal(term) {
			term = expr.Operand(1)
		}
	}
	return term
}
