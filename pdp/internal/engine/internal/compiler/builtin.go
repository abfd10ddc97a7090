package compiler

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/metrics"
	"github.com/open-policy-agent/opa/v1/topdown"
	"github.com/open-policy-agent/opa/v1/topdown/builtins"

	"github.com/interlock/interlock/pdp/internal/value"
)

// A builtin is OPA's own implementation of a built-in function. It is the
// definition: a native form handles the usual operands and leaves it the rest.
type builtin struct {
	name     string
	opa      topdown.BuiltinFunc
	relation bool // it has many results, which the IR takes as an array
	pure     bool // its result depends on its operands alone
	total    bool // it has a result for any operands
}

// findBuiltin returns nil for a built-in that needs more of OPA than its
// operands.
func findBuiltin(name string) *builtin {
	declared, opa := ast.BuiltinMap[name], topdown.GetBuiltin(name)
	if declared == nil || opa == nil || declared == ast.HTTPSend || declared == ast.NetLookupIPAddr {
		return nil
	}
	b := &builtin{name: name, opa: opa, relation: declared.Relation, pure: !declared.Nondeterministic}
	switch declared {
	case ast.Equal, ast.NotEqual, ast.LessThan, ast.LessThanEq, ast.GreaterThan, ast.GreaterThanEq, ast.Member, ast.MemberWithKey:
		b.total = true
	default:
		b.total = strings.HasPrefix(name, "is_")
	}
	return b
}

func newContext(c *clock) *topdown.BuiltinContext {
	return &topdown.BuiltinContext{Context: context.Background(), Cancel: c, Cache: builtins.Cache{}, Metrics: metrics.NoOp(), Seed: rand.Reader}
}

// call returns the built-in's result, which may be undefined.
func (b *builtin) call(ctx *topdown.BuiltinContext, args []value.Value) (value.Value, error) {
	if !b.pure && ctx.Time == nil {
		ctx.Time = value.Int(time.Now().UnixNano()).Term()
	}
	terms := make([]*ast.Term, len(args), len(args)+1)
	for i, arg := range args {
		terms[i] = arg.Term()
	}
	var result value.Value
	if b.relation {
		// walk looks at its output operand to narrow the search.
		terms = append(terms, ast.VarTerm("result"))
		result = value.New(value.KindArray)
	}
	err := b.opa(*ctx, terms, func(term *ast.Term) error {
		switch {
		case b.relation:
			result.Append(value.FromTerm(term))
			if ctx.Cancel.Cancelled() {
				return ErrBudget
			}
		case term == nil:
			result = value.Null() // a built-in with no result holds
		default:
			result = value.FromTerm(term)
		}
		return nil
	})
	return result, err
}
