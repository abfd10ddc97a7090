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

// A cancelling point cancels a call just before its wait, or just after its approval.
type cancelling struct {
	*pdptest.Point
	cancel   context.CancelFunc
	approved bool
}

func (p cancelling) AwaitApproval(ctx context.Context, request *pb.AwaitApprovalRequest) (*pb.AwaitApprovalResponse, error) {
	if p.approved {
		p.AnswerNext(true)
		defer p.cancel()
	} else {
		p.cancel()
	}
	return p.Point.AwaitApproval(ctx, request)
}

func TestCancellationAtTheEdgesOfAHold(t *testing.T) {
	pdptest.Each(t, sendAsks, func(t *testing.T, p *pdptest.Point) {
		for _, approved := range []bool{false, true} {
			ctx, cancel := context.WithCancel(t.Context())
			guard := pep.New(cancelling{p, cancel, approved}, pep.WithLogger(slog.New(slog.DiscardHandler)))
			if d := guard.Check(ctx, pep.Call{Tool: "send"}); d.Allowed || d.Rule != "call.cancelled" {
				t.Errorf("got %+v, want a cancellation", d)
			}
			p.Await("cancelled")
		}
		p.AwaitAllowed("send approval.approved cancelled")
	})
}
