package gate

import (
	"context"
	"time"

	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// Rehearse decides a call of a test as if at some time. It records nothing, and asks
// no judge, whose answers vary. The Gate must be in no other use, now or later.
func (g *Gate) Rehearse(ctx context.Context, request *pb.DecideRequest, now time.Time, observe Observer) *pb.DecideResponse {
	g.text.judge = nil
	return g.decide(ctx, request, occasion{now: now, observe: observe})
}
