package engine

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/open-policy-agent/opa/v1/topdown"
	"github.com/open-policy-agent/opa/v1/topdown/cache"

	"github.com/interlock/interlock/pdp/internal/engine/internal/compiler"
	"github.com/interlock/interlock/pdp/internal/value"
)

// A reference evaluates a ruleset as an OPA prepared query.
type reference struct {
	query  func() (rego.PreparedEvalQuery, error) // prepared on first use
	budget time.Duration
	caches cache.InterQueryValueCache // set for the Baseline only
}

func newReference(compiled *checked, refs []ast.Ref, data value.Value, options Options) *reference {
	r := &reference{budget: options.Budget}
	if options.Mode == Baseline {
		config, _ := cache.ParseCachingConfig(nil) // the defaults cannot be invalid
		r.caches = cache.NewInterQueryValueCache(context.Background(), config)
	}
	r.query = sync.OnceValues(func() (rego.PreparedEvalQuery, error) {
		var body ast.Body
		for _, ref := range refs {
			body.Append(ast.NewExpr(ast.NewTerm(ref)))
		}
		compiled.Lock()
		defer compiled.Unlock()
		return rego.New(
			rego.Compiler(compiled.Compiler),
			rego.Store(LiveStore(inmem.NewFromASTObject(data.Term().Value.(ast.Object)))),
			rego.Query(body.String()),
			rego.StrictBuiltinErrors(true),
			rego.GenerateJSON(func(term *ast.Term, _ *rego.EvalContext) (any, error) { return term, nil }),
		).PrepareForEval(context.Background())
	})
	return r
}

// An opaCall is what OPA is given of one call.
type opaCall struct {
	input        ast.Value
	memory, data value.Value
}

// newOPACall leaves the memory as it was asked before, though the copy has read all of it.
func newOPACall(input, data value.Value) *opaCall {
	call := &opaCall{memory: memoryIn(input), data: data}
	call.memory.Quietly(func() { call.input = input.Term().Value })
	return call
}

// context gives the user's rules the live data. The library has data of its own.
func (call *opaCall) context(isUsers bool) context.Context {
	if !isUsers {
		return context.Background()
	}
	return WithData(context.Background(), call.data)
}

func (r *reference) evaluate(call *opaCall, isUsers bool, out compiler.Sink) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v", cause)
		}
	}()
	query, err := r.query()
	if err != nil {
		return err
	}
	cancel := topdown.NewCancel()
	options := []rego.EvalOption{rego.EvalParsedInput(call.input), rego.EvalExternalCancel(cancel)}
	if call.memory.IsPartial() {
		options = append(options, rego.EvalQueryTracer(memoryTracer{call.memory}))
	}
	if r.caches != nil {
		options = append(options, rego.EvalInterQueryBuiltinValueCache(r.caches))
	} else {
		options = append(options, rego.EvalRuleIndexing(false), rego.EvalVirtualCache(exactResults{topdown.NewVirtualCache()}))
		defer time.AfterFunc(r.budget, cancel.Cancel).Stop()
	}
	results, err := query.Eval(call.context(isUsers), options...)
	switch {
	case cancel.Cancelled():
		return fmt.Errorf("%w: the rules ran for over %v", compiler.ErrBudget, r.budget)
	case err != nil:
		return err
	case len(results) != 1:
		return fmt.Errorf("the rules have %d results", len(results))
	}
	for i, expression := range results[0].Expressions {
		out.Result(i, value.FromTerm(expression.Value.(*ast.Term)))
	}
	return nil
}
