package server

import (
	"context"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc/metadata"

	"github.com/interlock/interlock/pdp/internal/point"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func TestHoldThatMovedEndsBeforeItsDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, err := point.OpenPath(nil, point.Options{Log: slog.New(slog.DiscardHandler), State: t.TempDir()})
		must(t, err)
		defer func() { must(t, g.Close()) }()
		call := &pb.DecideRequest{Tool: "launch"}
		asked := g.Current().Serve(t.Context(), call)
		ctx, cancel := context.WithTimeout(metadata.NewIncomingContext(t.Context(), metadata.Pairs("grpc-previous-rpc-attempts", "1")), 3*time.Second)
		defer cancel()
		response, err := Service{Point: g}.AwaitApproval(ctx, &pb.AwaitApprovalRequest{ApprovalId: asked.ApprovalId, Call: call})
		if d := response.GetDecision(); err != nil || d.Effect != pb.EffectAsk || d.ApprovalId != asked.ApprovalId {
			t.Errorf("got %v, %v; want the approval still pending", d, err)
		}
	})
}
