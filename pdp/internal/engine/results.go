package engine

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"
)

// exactResults is OPA's memory of what rules and functions have given in one evaluation,
// made to tell 1 from 1.0. OPA's own answers f(1.0) with f(1), if it has met that first.
type exactResults struct{ topdown.VirtualCache }

// Put keeps the key beside the result, which is nil if it is undefined.
func (r exactResults) Put(key ast.Ref, result *ast.Term) {
	r.VirtualCache.Put(key, ast.NewTerm(append(ast.Call{result}, key...)))
}

func (r exactResults) Get(key ast.Ref) (result *ast.Term, isUndefined bool) {
	entry, _ := r.VirtualCache.Get(key)
	if entry == nil {
		return nil, false
	}
	kept := entry.Value.(ast.Call)
	if !slices.EqualFunc(kept[1:], key, areSpelledAlike) {
		return nil, false
	}
	return kept[0], kept[0] == nil
}

// areSpelledAlike takes two equal terms.
func areSpelledAlike(a, b *ast.Term) bool {
	switch a.Value.(type) {
	case ast.Number, *ast.Array, ast.Object, ast.Set:
		return a.Value == b.Value || a.String() == b.String()
	default:
		return true
	}
}
