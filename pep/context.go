package pep

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// WithContext gives rules input.context at every gate, from the call's context. The value is a
// map, a struct or anything else that [json.Marshal] writes as an object, or nil for none. Any
// other refuses the call. Never take it from an agent.
func WithContext[T any](of func(context.Context) T) Option {
	return func(g *Guard) { g.context = func(ctx context.Context) any { return of(ctx) } }
}

// CallerIn returns an Option that fixes the principal and the context as g finds them in ctx.
// It is for work that goes on apart from the request that has caused it.
func (g *Guard) CallerIn(ctx context.Context) Option {
	principal := g.principal(ctx)
	var value any
	if g.context != nil {
		value = g.context(ctx)
	}
	return func(other *Guard) {
		other.principal = func(context.Context) *pb.Principal { return principal }
		other.context = func(context.Context) any { return value }
	}
}

func (g *Guard) contextJSON(ctx context.Context) (string, error) {
	if g.context == nil {
		return "", nil
	}
	switch text, err := json.Marshal(g.context(ctx)); {
	case err != nil:
		return "", fmt.Errorf("the guard's context cannot be written as JSON: %w", err)
	case string(text) == "null":
		return "", nil
	case text[0] != '{':
		return "", errors.New("the guard's context is not a JSON object")
	default:
		return valid(string(text)), nil
	}
}
