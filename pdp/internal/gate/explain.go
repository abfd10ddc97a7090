package gate

import (
	"context"
	"time"

	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/value"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// An Observer is shown the input that the rules are about to get. It must not keep it.
type Observer func(*engine.Evaluator, value.Value)

// Explain decides a call, or else a past one, and records nothing.
func (g *Gate) Explain(ctx context.Context, request *pb.DecideRequest, past *Past, observe Observer) *pb.DecideResponse {
	o := occasion{now: time.Now()}
	if past != nil {
		request, o = past.Request, past.occasion()
	}
	o.observe = observe
	return g.decide(ctx, request, o)
}

// Policy returns what the files loaded as.
func (g *Gate) Policy() *policy.Policy { return g.policy }
