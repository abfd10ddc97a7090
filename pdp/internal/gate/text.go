package gate

import (
	"context"
	"time"

	"github.com/interlock/interlock/internal/wire"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// textGates decides the input and output stages.
type textGates struct{ *Gate }

func newTextGates(g *Gate) (*textGates, error) { return &textGates{g}, nil }

func (*textGates) decide(_ context.Context, request *pb.DecideRequest, _ time.Time) *pb.DecideResponse {
	return wire.Deny(RuleUnsupported, "this version does not check the "+request.GetStage()+" stage", "This version of Interlock checks tool calls only.")
}
