package lint

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/interlock/interlock/pdp/internal/analysis"
	"github.com/interlock/interlock/pdp/internal/policy"
)

// A body is a summary while its expressions are read, in OPA's order.
type body struct {
	reader
	*summary
	aliases map[ast.Var]*ast.Term // what each variable is another name for
	derived map[ast.Var][]mention // the arguments that each is computed from
	counts  map[ast.Var]bool      // the results of count
	keysOf  map[ast.Var][]string  // the steps to the object whose keys each holds
}

func (b *body) read(expr *ast.Expr) {
	if len(expr.With) > 0 { // its input is not the call's
		return
	}
	b.readNames(expr)
	operands := expr.Operands()
	switch {
	case expr.Negated:
		// OPA has moved out of the not all that it evaluates first, into variables.
		for _, operand := range operands {
			if _, moved := operand.Value.(ast.Var); moved {
				b.doubted = append(b.doubted, b.needed(operand, expr)...)
			} else {
				b.defaulted = append(b.defaulted, b.needed(operand, expr)...)
			}
		}
		if term, ok := expr.Terms.(*ast.Term); ok {
			b.defaulted = append(b.defaulted, b.needed(term, expr)...)
		}
		return
	case expr.IsEquality() && (b.bind(operands[0], operands[1], expr) || b.bind(operands[1], operands[0], expr)):
		return
	}
	if term, ok := expr.Terms.(*ast.Term); ok {
		operands = []*ast.Term{term}
	}
	var needed []mention
	for _, operand := range operands {
		needed = append(needed, b.needed(operand, expr)...)
	}
	b.needs = append(b.needs, needed...)
	switch {
	case !expr.IsCall():
		b.tested = append(b.tested, needed...)
	case len(operands) > b.compiled.GetArity(expr.Operator()):
		if result, ok := operands[len(operands)-1].Value.(ast.Var); ok {
			b.derived[result] = needed
			b.counts[result] = calls(expr, ast.Count)
		}
	case calls(expr, ast.GreaterThan, ast.GreaterThanEq, ast.LessThan, ast.LessThanEq) && !slices.ContainsFunc(operands, b.isCount):
		b.compared = append(b.compared, needed...)
	case calls(expr, ast.NotEqual) && !slices.ContainsFunc(operands, isBlank):
		b.doubted = append(b.doubted, needed...)
	default:
		b.tested = append(b.tested, needed...)
	}
}

func calls(expr *ast.Expr, builtins ...*ast.Builtin) bool {
	return expr.IsCall() && slices.ContainsFunc(builtins, func(b *ast.Builtin) bool { return expr.Operator().Equal(b.Ref()) })
}

// isCount is true of a size. What is not there has none to be too large.
func (b *body) isCount(term *ast.Term) bool {
	name, _ := b.resolve(term).Value.(ast.Var)
	return b.counts[name]
}

// isBlank is true of the values that an argument is compared with to see if it is given.
func isBlank(term *ast.Term) bool {
	return slices.Contains([]string{`""`, "null", "false", "0", "[]", "{}"}, term.String())
}

// bind reports whether an equality gives a variable its value.
func (b *body) bind(left, right *ast.Term, expr *ast.Expr) bool {
	name, isVar := left.Value.(ast.Var)
	if _, isDerived := b.derived[name]; !isVar || isDerived || b.aliases[name] != nil {
		return false
	}
	b.needs = append(b.needs, b.needed(right, expr)...)
	b.derived[name], b.aliases[name] = b.needed(right, expr), b.resolve(right)
	return true
}

// resolve replaces a variable by what it stands for, and a constant rule by its value.
func (b *body) resolve(term *ast.Term) *ast.Term {
	switch v := term.Value.(type) {
	case ast.Var:
		if b.aliases[v] != nil {
			return b.aliases[v]
		}
	case ast.Ref:
		if head, ok := v[0].Value.(ast.Var); ok && b.aliases[head] != nil {
			if start, ok := b.aliases[head].Value.(ast.Ref); ok {
				return ast.NewTerm(start.Concat(v[1:]))
			}
		}
		if rules := b.compiled.GetRulesExact(v); len(rules) == 1 && rules[0].Else == nil && rules[0].Head.Value != nil && ast.IsConstant(rules[0].Head.Value.Value) {
			return rules[0].Head.Value
		}
	}
	return term
}

// argument returns the steps to the argument that a term is. Each stands for a step
// that is not a name.
func (b *body) argument(term *ast.Term) (steps []string, isArgs bool) {
	ref, _ := b.resolve(term).Value.(ast.Ref)
	if !ref.HasPrefix(argsRef) {
		return nil, false
	}
	for _, step := range ref[len(argsRef):] {
		if name, ok := step.Value.(ast.String); ok {
			steps = append(steps, string(name))
		} else {
			steps = append(steps, policy.Each)
		}
	}
	return steps, true
}

// needed returns the arguments without which a term is undefined. One in a list does
// not count: a rule on each element has nothing to say of no elements.
func (b *body) needed(term *ast.Term, expr *ast.Expr) (needed []mention) {
	if steps, _ := b.argument(term); len(steps) > 0 && !slices.Contains(steps, policy.Each) {
		return []mention{{steps, expr.Location}}
	}
	if name, ok := term.Value.(ast.Var); ok {
		for _, one := range b.derived[name] {
			needed = append(needed, mention{one.steps, expr.Location})
		}
	}
	return needed
}

// readNames notes the tools, arguments and rules that an expression names, at any depth.
func (b *body) readNames(whole *ast.Expr) {
	ast.WalkExprs(whole, func(expr *ast.Expr) bool {
		if expr != whole && expr.IsEquality() && len(expr.Operands()) == 2 { // in a comprehension or an every
			if name, ok := expr.Operand(0).Value.(ast.Var); ok && b.aliases[name] == nil {
				b.aliases[name] = b.resolve(expr.Operand(1))
			}
		}
		if names := b.toolsIn(expr); names != nil {
			for _, name := range names {
				b.tools = append(b.tools, mention{[]string{name}, expr.Location})
			}
		}
		if calls(expr, ast.ObjectGet) {
			steps, isArgs := b.argument(expr.Operand(0))
			if key, ok := expr.Operand(1).Value.(ast.String); ok && isArgs {
				read := mention{append(steps, string(key)), expr.Location}
				b.args, b.defaulted = append(b.args, read), append(b.defaulted, read)
			}
		}
		b.readPresence(expr)
		return false
	})
	ast.WalkRefs(whole, func(ref ast.Ref) bool {
		if steps, _ := b.argument(ast.NewTerm(ref)); len(steps) > 0 {
			b.args = append(b.args, mention{steps, whole.Location})
		}
		if b.mustHold(ref, whole) {
			b.uses = append(b.uses, analysis.RulesAt(b.compiled, ref)...)
		} else {
			b.others = append(b.others, analysis.RulesAt(b.compiled, ref)...)
		}
		return false
	})
}

// readPresence notes a test such as "to" in object.keys(input.args).
func (b *body) readPresence(expr *ast.Expr) {
	if !calls(expr, ast.ObjectKeys, ast.Member) || len(expr.Operands()) != 2 {
		return
	}
	keys, _ := expr.Operand(1).Value.(ast.Var)
	if steps, isArgs := b.argument(expr.Operand(0)); isArgs && calls(expr, ast.ObjectKeys) {
		b.keysOf[keys] = steps
	}
	steps, known := b.keysOf[keys]
	if key, ok := expr.Operand(0).Value.(ast.String); ok && known {
		read := mention{append(slices.Clip(steps), string(key)), expr.Location}
		b.args = append(b.args, read)
		if expr.Negated {
			b.defaulted = append(b.defaulted, read)
		} else {
			b.needs, b.tested = append(b.needs, read), append(b.tested, read)
		}
	}
}

// mustHold reports whether an expression fails unless a rule that it names holds: as
// a condition, as a function that is one, or as a collection that it runs through.
func (b *body) mustHold(ref ast.Ref, expr *ast.Expr) bool {
	if expr.Negated || ast.ContainsClosures(expr) {
		return false
	}
	if term, ok := expr.Terms.(*ast.Term); ok {
		return ref.Equal(term.Value)
	}
	return !ref.IsGround() || ref.Equal(expr.Operator()) && len(expr.Operands()) == b.compiled.GetArity(ref)
}

// toolsIn returns the names that an expression compares input.tool with.
func (b *body) toolsIn(expr *ast.Expr) (names []string) {
	if !calls(expr, ast.Equality, ast.Equal, ast.NotEqual, ast.Member) {
		return nil
	}
	tool, other := b.resolve(expr.Operand(0)), b.resolve(expr.Operand(1))
	if toolRef.Equal(other.Value) {
		tool, other = other, tool
	}
	if !toolRef.Equal(tool.Value) || !ast.IsConstant(other.Value) {
		return nil
	}
	if _, isObject := other.Value.(ast.Object); !isObject {
		ast.WalkTerms(other, func(term *ast.Term) bool {
			if name, ok := term.Value.(ast.String); ok {
				names = append(names, string(name))
			}
			return false
		})
	}
	return names
}
