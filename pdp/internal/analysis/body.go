package analysis

import (
	"maps"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/types"
)

// A body is one branch of a rule while its expressions are read.
type body struct {
	*Flow
	input     origins
	variables map[ast.Var]origins
	reads     reads
	tools     Scope
	// required says that the branch fails if what is being read does.
	required bool
}

// aside returns a body for expressions that may fail while this one holds.
func (b *body) aside() *body {
	return &body{Flow: b.Flow, input: b.input, variables: maps.Clone(b.variables), reads: b.reads}
}

func (b *body) require(tools Scope) {
	if b.required {
		b.tools = b.tools.And(tools)
	}
}

func (b *body) result(rule *ast.Rule, ref ast.Ref) origins {
	if len(rule.Head.Args) > 0 {
		return b.eval(rule.Head.Value)
	}
	var steps []string
	for _, key := range ref[1:] {
		steps = append(steps, stepOf(key))
	}
	if rule.Head.RuleKind() == ast.MultiValue {
		return b.eval(rule.Head.Key).inside(append(steps, Any)...)
	}
	return b.eval(rule.Head.Value).inside(steps...)
}

func (b *body) readAll(exprs ast.Body) {
	for _, expr := range exprs {
		if len(expr.With) > 0 {
			b.readWith(expr)
		} else {
			b.read(expr)
		}
	}
}

// readWith follows another input. After any other replacement, the rules that it calls
// may hold for other tools, and have other values, than they seem to.
func (b *body) readWith(expr *ast.Expr) {
	inner := b.aside()
	inner.reads = reads{}
	exact := !slices.ContainsFunc(expr.With, func(with *ast.With) bool { return !replacesInput(with) })
	for _, with := range expr.With {
		if given := b.eval(with.Value); replacesInput(with) {
			inner.input = given
		}
	}
	inner.required = exact
	inner.read(expr)
	b.require(inner.tools)
	for r, tools := range inner.reads {
		if !exact {
			tools = nil
		}
		b.reads.add(r.at, tools)
	}
	for name, bound := range inner.variables {
		if _, earlier := b.variables[name]; !earlier && !exact {
			bound = slices.Concat(bound, unknown)
		}
		b.variables[name] = bound
	}
}

func (b *body) read(expr *ast.Expr) {
	if expr.Negated {
		b = b.aside()
	}
	switch terms := expr.Terms.(type) {
	case *ast.Term:
		b.eval(terms)
		if ref, ok := terms.Value.(ast.Ref); ok {
			b.require(b.toolsAt(ref, func(s *summary) Scope { return s.holds }))
		}
	case []*ast.Term:
		b.readCall(expr.Operator(), expr.Operands())
	case *ast.Every:
		inner, domain := b.aside(), b.eval(terms.Domain)
		if terms.Key != nil {
			inner.match(terms.Key, domain.keys())
		}
		inner.match(terms.Value, domain.at(Any))
		inner.readAll(terms.Body)
	case *ast.Not:
		b.aside().readAll(terms.Body)
	case *ast.LogicalAnd:
		b.aside().readAll(slices.Concat(terms.Lhs, terms.Rhs))
	case *ast.LogicalOr:
		b.aside().readAll(terms.Lhs)
		b.aside().readAll(terms.Rhs)
	}
}

func (b *body) readCall(operator ast.Ref, operands []*ast.Term) {
	if operator.Equal(ast.Equality.Ref()) {
		left, right := b.eval(operands[0]), b.eval(operands[1])
		b.match(operands[0], right)
		b.match(operands[1], left)
		return
	}
	arity := b.compiled.GetArity(operator)
	if arity < 0 || arity > len(operands) {
		arity = len(operands)
	}
	given := make([]origins, arity)
	for i := range given {
		given[i] = b.eval(operands[i])
	}
	isTest := arity == len(operands) // and else its result goes to the last operand
	var result origins
	if builtin := ast.BuiltinMap[operator.String()]; builtin != nil {
		result = b.callBuiltin(builtin, given, operands, isTest)
	} else {
		result = b.callFunction(operator, given, isTest)
	}
	if !isTest {
		b.match(operands[arity], result)
	}
}

func (b *body) callFunction(operator ast.Ref, given []origins, isTest bool) (result origins) {
	var scopes []Scope
	for _, rule := range RulesAt(b.compiled, operator) {
		s := b.summarise(rule, b.input, given)
		maps.Copy(b.reads, s.reads)
		result = append(result, s.value...)
		if isTest {
			scopes = append(scopes, s.holds)
		} else {
			scopes = append(scopes, s.defined)
		}
	}
	if scopes == nil { // one that OPA has added
		return unknown
	}
	b.require(Union(scopes...))
	return result.distinct()
}

func (b *body) callBuiltin(builtin *ast.Builtin, given []origins, operands []*ast.Term, isTest bool) origins {
	switch builtin {
	case ast.Equal, ast.Member:
		other := given[1]
		if builtin == ast.Member {
			other = other.at(Any)
		}
		if tools := b.compare(given[0], other); isTest {
			b.require(tools)
		}
	case ast.NotEqual:
		b.compare(given[0], given[1])
	case ast.MemberWithKey:
		b.compare(given[0], given[2].keys())
	case ast.And, ast.Minus:
		b.compare(given[0].at(Any), given[1].at(Any))
	case ast.ObjectFilter, ast.ObjectRemove:
		b.compare(given[0].keys(), given[1].at(Any))
	case ast.ObjectKeys:
		return given[0].keys().inside(Any)
	case ast.ObjectGet:
		return slices.Concat(b.get(given[0], operands[1], given[1]), given[2])
	}
	switch builtin.Decl.Result().(type) {
	case types.Boolean, types.Number, types.String, nil:
		return unknown
	}
	// Most that return a collection keep the parts of their operands where they were.
	return slices.Concat(slices.Concat(given...), unknown).distinct()
}

// get takes a key, or an array of them, as object.get does.
func (b *body) get(object origins, key *ast.Term, given origins) origins {
	keys, isPath := key.Value.(*ast.Array)
	if !isPath {
		b.compare(object.keys(), given)
		inner := b.note(object.at(stepOf(key)))
		if stepOf(key) == Any { // it may be an array after all
			b.compare(object.keys(), given.at(Any))
			inner = append(inner, origin{})
		}
		return inner
	}
	keys.Foreach(func(key *ast.Term) { object = b.get(object, key, b.eval(key)) })
	return object
}

// compare notes a test of two values for equality, and returns the tools for which it can hold.
func (b *body) compare(left, right origins) (tools Scope) {
	for _, pair := range [][2]origins{{left, right}, {right, left}} {
		for _, o := range pair[0] {
			if !o.isInput || o.part != "" || !o.isKey && o != toolName {
				continue
			}
			texts, complete := pair[1].texts()
			if o.isKey {
				for _, name := range texts {
					b.note(origins{{isInput: true, from: o.from + pathOf(name)}})
				}
			} else if complete && len(pair[0].distinct()) == 1 {
				tools = Union(append(Scope{}, texts...))
			}
		}
	}
	return tools
}

// note keeps the parts of the arguments and of the state among some origins, which it returns.
func (b *body) note(all origins) origins {
	for _, o := range all {
		if field, below := o.from.cut(); o.isInput && o.part == "" && below != "" && (field == "args" || field == "state") {
			b.reads.add(o.from, nil)
		}
	}
	return all
}
