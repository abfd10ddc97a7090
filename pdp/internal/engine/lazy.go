package engine

import (
	"context"
	"slices"
	"strconv"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/interlock/interlock/pdp/internal/value"
)

// Memory and live data are [value.Partial] objects. A compiled program asks those for what it
// reads. OPA works on a copy of its own, so this file asks in its place.

// memoryPath leads to the one part of the input that may be partial.
var memoryPath = []string{"state", "memory"}

func memoryIn(input value.Value) value.Value { return input.Field(memoryPath[0]).Field(memoryPath[1]) }

// A memoryTracer asks the memory for what the references in each expression lead to.
// Whatever a rule knows of its input has come through such a reference.
type memoryTracer struct{ memory value.Value }

func (memoryTracer) Enabled() bool               { return true }
func (memoryTracer) Config() topdown.TraceConfig { return topdown.TraceConfig{} }

func (t memoryTracer) TraceEvent(event topdown.Event) {
	expr, ok := event.Node.(*ast.Expr)
	if !ok || event.Op != topdown.EvalOp {
		return
	}
	var visitor *ast.GenericVisitor
	visitor = ast.NewGenericVisitor(func(node any) bool {
		switch node := node.(type) {
		case ast.Body: // its expressions have events of their own
			return true
		case *ast.With:
			visitor.Walk(node.Value)
			return true
		case ast.Ref:
			if node.HasPrefix(ast.InputRootRef) {
				t.follow(node[1:], event)
			}
		}
		return false
	})
	visitor.Walk(expr)
}

func (t memoryTracer) follow(steps ast.Ref, event topdown.Event) {
	at := t.memory
	for i, step := range steps {
		step = event.Plug(step)
		key, isString := step.Value.(ast.String)
		switch {
		case !ast.IsConstant(step.Value):
			at.AskWhole()
			return
		case !isString || i < len(memoryPath) && string(key) != memoryPath[i]:
			return
		case i >= len(memoryPath):
			at = at.Field(string(key))
		}
	}
	at.AskWhole()
}

// LiveStore returns a store that answers from the document which [WithData] has put in a context, if there is one.
func LiveStore(files storage.Store) storage.Store { return liveStore{files} }

// WithData takes an undefined document for none.
func WithData(ctx context.Context, data value.Value) context.Context {
	if !data.Defined() {
		return ctx
	}
	return context.WithValue(ctx, dataKey{}, data)
}

type liveStore struct{ storage.Store }

type dataKey struct{}

func (s liveStore) Read(ctx context.Context, txn storage.Transaction, path storage.Path) (any, error) {
	at, ok := ctx.Value(dataKey{}).(value.Value)
	if !ok {
		return s.Store.Read(ctx, txn, path)
	}
	for _, step := range path {
		key := value.String(step)
		if position, err := strconv.ParseInt(step, 10, 64); err == nil && at.Kind() == value.KindArray {
			key = value.Int(position)
		}
		at = element(at, key)
	}
	if !at.Defined() {
		return nil, &storage.Error{Code: storage.NotFoundErr, Message: path.String() + ": document does not exist"}
	}
	at.AskWhole() // its term may have been made before
	return at.Term().Value, nil
}

// readsLive reports whether a reference could lead to live data.
func readsLive(ref ast.Ref, live []string) bool {
	if len(live) == 0 || !ref.HasPrefix(ast.DefaultRootRef) {
		return false
	}
	return len(ref) == 1 || !ref[1].IsGround() || slices.Contains(live, value.FromTerm(ref[1]).Str())
}
