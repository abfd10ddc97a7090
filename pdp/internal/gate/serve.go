package gate

import (
	"context"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/interlock/interlock/internal/large"
	"github.com/interlock/interlock/internal/wire"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// Serve answers a request of the decision API, once there is memory for it.
func (g *Gate) Serve(ctx context.Context, request *pb.DecideRequest) *pb.DecideResponse {
	return g.serve(ctx, Live{}, request)
}

func (g *Gate) serve(ctx context.Context, env Live, request *pb.DecideRequest) *pb.DecideResponse {
	done, err := large.AwaitRoom(ctx, request.GetArgsJson(), request.GetResultJson(), request.GetText())
	if err != nil { // whoever asked has gone
		return g.denial(request, givenUp())
	}
	defer done()
	if isLog(request) {
		return g.maskLog(request)
	}
	d := g.Decide(ctx, env, g.respelled(request))
	if outcome := request.GetOutcome(); outcome != "" && isText(request) {
		d.Reported = g.Report(ctx, request.GetResultOf(), outcome) == nil // or else ReportOutcome says why
	}
	return d
}

// respelled returns a request with its tool's name as the settings have it.
func (g *Gate) respelled(request *pb.DecideRequest) *pb.DecideRequest {
	if !request.GetLooseToolName() {
		return request
	}
	request = proto.CloneOf(request)
	request.Tool = g.Policy.Respell(request.Server, request.Tool)
	return request
}

// maskLog masks what a server has logged. No agent sees that, so no rule does, and it leaves no record.
func (g *Gate) maskLog(request *pb.DecideRequest) *pb.DecideResponse {
	const rule = "output.ok"
	return &pb.DecideResponse{
		Id: wire.NewID(time.Now()), Effect: pb.EffectAllow, Rule: rule, Rules: []string{rule}, Revision: g.Policy.Revision,
		Text: new(g.Masker.For(request).Redact(request.GetText())),
	}
}
