package analysis

import (
	"maps"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

// eval returns what a term may be. That is unknown for a variable that is not yet bound.
func (b *body) eval(term *ast.Term) (all origins) {
	if ast.IsConstant(term.Value) {
		return b.constant(term)
	}
	switch v := term.Value.(type) {
	case ast.Var:
		return b.variable(v)
	case ast.Ref:
		return b.evalRef(v)
	case ast.Object:
		v.Foreach(func(key, inner *ast.Term) { all = append(all, b.eval(inner).inside(stepOf(key))...) })
	case *ast.Array:
		v.Foreach(func(inner *ast.Term) { all = append(all, b.eval(inner).inside(Any)...) })
	case ast.Set:
		v.Foreach(func(inner *ast.Term) { all = append(all, b.eval(inner).inside(Any)...) })
	case *ast.ArrayComprehension:
		return b.collect(v.Body, v.Term)
	case *ast.SetComprehension:
		return b.collect(v.Body, v.Term)
	case *ast.ObjectComprehension:
		return b.collect(v.Body, v.Value)
	default:
		return unknown
	}
	return all.distinct()
}

func (b *body) variable(name ast.Var) origins {
	if bound, ok := b.variables[name]; ok {
		return bound
	}
	switch {
	case ast.InputRootDocument.Equal(ast.NewTerm(name)):
		return b.input
	case ast.DefaultRootDocument.Equal(ast.NewTerm(name)):
		return b.data
	}
	return unknown
}

func (b *body) collect(exprs ast.Body, element *ast.Term) origins {
	inner := b.aside()
	inner.readAll(exprs)
	return inner.eval(element).inside(Any)
}

func (b *body) evalRef(ref ast.Ref) origins {
	at := slices.Clone(b.eval(ref[0]))
	for _, rule := range RulesAt(b.compiled, ref) {
		s := b.summarise(rule, b.input, nil)
		maps.Copy(b.reads, s.reads)
		at = append(at, s.value...)
	}
	b.require(b.toolsAt(ref, func(s *summary) Scope { return s.defined }))
	if ref.HasPrefix(ast.DefaultRootRef) && b.isOfRules(ref) {
		at = at[len(b.data):]
	}
	for _, key := range ref[1:] {
		if stepOf(key) == Any {
			b.match(key, at.keys())
		}
		at = at.at(stepOf(key))
	}
	return b.note(at.distinct())
}

// isOfRules reports whether a reference leads to or into rules, where there can be no data.
func (b *body) isOfRules(ref ast.Ref) bool {
	rules := RulesAt(b.compiled, ref)
	return len(rules) > 0 && !slices.ContainsFunc(rules, func(rule *ast.Rule) bool { return !ref.HasPrefix(Path(rule)) })
}

// toolsAt returns the tools for which the rules at a reference can give it a value.
func (b *body) toolsAt(ref ast.Ref, scope func(*summary) Scope) Scope {
	if !b.isOfRules(ref) {
		return nil
	}
	var scopes []Scope
	for _, rule := range RulesAt(b.compiled, ref) {
		depth := len(fullRef(rule))
		if rule.Head.RuleKind() == ast.MultiValue {
			depth++
		}
		if len(ref) < depth { // a set or an object is defined even if it is empty
			return nil
		}
		scopes = append(scopes, scope(b.summarise(rule, b.input, nil)))
	}
	return Union(scopes...)
}

// match binds the variables of a pattern to the parts of a value, and compares the rest.
func (b *body) match(pattern *ast.Term, given origins) {
	switch v := pattern.Value.(type) {
	case ast.Object:
		v.Foreach(func(key, inner *ast.Term) { b.match(inner, b.note(given.at(stepOf(key)))) })
		return
	case *ast.Array:
		v.Foreach(func(inner *ast.Term) { b.match(inner, given.at(Any)) })
		return
	case ast.Var:
		if _, bound := b.variables[v]; !bound && !ast.RootDocumentNames.Contains(pattern) {
			b.variables[v] = given
			return
		}
	}
	b.require(b.compare(b.eval(pattern), given))
}
