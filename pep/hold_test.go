package pep_test

import (
	"context"
	"log/slog"
	"testing"

	"github.com/interlock/interlock/internal/pdptest"
	"github.com/interlock/interlock/pep"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

const sendAsks = "approval: {timeout_seconds: 600, hold_seconds: 600}\ntools: {send: {mode: ask}}"

// A cancelling point cancels a call at one moment of its way.
type cancelling struct {
	*pdptest.Point
	cancel context.CancelFunc
	moment string
}

func (p cancelling) Decide(ctx context.Context, request *pb.DecideRequest) (*pb.DecideResponse, error) {
	if p.moment == "asked" {
		defer p.cancel()
	}
	return p.Point.Decide(ctx, request)
}

func (p cancelling) AwaitApproval(ctx context.Context, request *pb.AwaitApprovalRequest) (*pb.AwaitApprovalResponse, error) {
	switch p.moment {
	case "held":
		p.cancel()
	case "approved":
		p.AnswerNext(true)
		defer p.cancel()
	}
	return p.Point.AwaitApproval(ctx, request)
}

func TestCancellationAtTheEdgesOfAHold(t *testing.T) {
	pdptest.Each(t, sendAsks, func(t *testing.T, p *pdptest.Point) {
		t.Helper()
		for _, moment := range []string{"asked", "held", "approved"} {
			ctx, cancel := context.WithCancel(t.Context())
			guard := pep.New(cancelling{p, cancel, moment}, pep.WithLogger(slog.New(slog.DiscardHandler)))
			if d := guard.Check(ctx, pep.Call{Tool: "send"}); d.Allowed || d.Rule != "call.cancelled" {
				t.Errorf("got %+v, want a cancellation", d)
			}
			p.AwaitNone("pending")
		}
		p.AwaitAllowed("send approval.approved cancelled")
	})
}
