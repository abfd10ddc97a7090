package pep_test

import (
	"context"
	"net"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/interlock/interlock/pep"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

var payTool = []pep.Tool{{Name: "pay"}}

func wantUnavailable(ctx context.Context, t *testing.T, guard *pep.Guard) {
	t.Helper()
	wantRefusal(t, guard.Check(ctx, call("pay", `{}`)), pb.EffectDeny, pep.RuleUnavailable)
	if visible, err := guard.Filter(ctx, "", payTool); err == nil || visible != nil {
		t.Errorf("Filter gave %v, %v; want only an error", visible, err)
	}
}

func TestCallsResumeWhenTheDecisionPointIsBack(t *testing.T) {
	p, _ := open(t, "")
	client, address := dial(t)
	guard, _ := newGuard(client)
	for range 3 {
		wantUnavailable(t.Context(), t, guard)
		stop := serve(t, p, address)
		// The first call normally passes, but on a busy machine it can give up
		// before the connection is made.
		d := guard.Check(t.Context(), call("pay", `{}`))
		for tries := 0; !d.Allowed && tries < 100; tries++ {
			d = guard.Check(t.Context(), call("pay", `{}`))
		}
		wantAllow(t, d, `{}`)
		stop()
	}
}

func TestSocketThatIsNoDecisionPoint(t *testing.T) {
	for name, reply := range map[string]string{"silent": "", "nonsense": "HTTP/1.1 200 OK\r\n\r\nallow"} {
		t.Run(name, func(t *testing.T) {
			client, address := dial(t)
			listener, err := new(net.ListenConfig).Listen(t.Context(), "unix", strings.TrimPrefix(address, "unix://"))
			must(t, err)
			defer listener.Close()
			go func() {
				for {
					conn, err := listener.Accept()
					if err != nil {
						return
					}
					defer conn.Close()
					_, _ = conn.Write([]byte(reply)) // the client may have left
				}
			}()
			guard, _ := newGuard(client, pep.WithTimeout(50*time.Millisecond))
			wantUnavailable(t.Context(), t, guard)
		})
	}
}

// A canned decision point has fixed answers.
type canned struct {
	pep.Decider
	decision *pb.DecideResponse
	tools    []*pb.ToolVisibility
	// late makes it answer only once the guard has stopped waiting.
	late bool
}

func (c canned) Decide(ctx context.Context, _ *pb.DecideRequest) (*pb.DecideResponse, error) {
	if c.late {
		<-ctx.Done()
	}
	return c.decision, nil
}

func (c canned) FilterTools(ctx context.Context, _ *pb.FilterToolsRequest) (*pb.FilterToolsResponse, error) {
	if c.late {
		<-ctx.Done()
	}
	return &pb.FilterToolsResponse{Tools: c.tools}, nil
}

var (
	allow   = &pb.DecideResponse{Effect: pb.EffectAllow}
	showPay = &pb.ToolVisibility{Name: "pay", Visible: true}
)

func TestAnswerCountsOnlyInTime(t *testing.T) {
	decider := canned{decision: allow, tools: []*pb.ToolVisibility{showPay}}
	guard, _ := newGuard(decider)
	wantAllow(t, guard.Check(t.Context(), call("pay", `{}`)), `{}`)
	if visible, err := guard.Filter(t.Context(), "", payTool); err != nil || !visible[0].Visible {
		t.Errorf("Filter gave %v, %v", visible, err)
	}

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	wantRefusal(t, guard.Check(cancelled, call("pay", `{}`)), pb.EffectDeny, "call.cancelled")

	decider.late = true
	guard, _ = newGuard(decider, pep.WithTimeout(time.Millisecond))
	wantUnavailable(t.Context(), t, guard)
}

func TestNonsenseAnswers(t *testing.T) {
	rewrite := func(args string) *pb.DecideResponse {
		return &pb.DecideResponse{Effect: pb.EffectAllow, ArgsJson: args}
	}
	for name, decider := range map[string]canned{
		"nothing":               {},
		"no effect, too many":   {decision: new(pb.DecideResponse), tools: []*pb.ToolVisibility{showPay, showPay}},
		"odd effect, odd tool":  {decision: &pb.DecideResponse{Effect: "ALLOW"}, tools: []*pb.ToolVisibility{{Name: "other", Visible: true}}},
		"rewrite not JSON":      {decision: rewrite(`{"a":1},"name":"other"`)},
		"rewrite not an object": {decision: rewrite(`[]`)},
		"rewrite as a Struct":   {decision: &pb.DecideResponse{Effect: pb.EffectAllow, Args: new(structpb.Struct)}},
	} {
		t.Run(name, func(t *testing.T) {
			guard, _ := newGuard(decider)
			wantUnavailable(t.Context(), t, guard)
		})
	}
	guard, _ := newGuard(canned{decision: rewrite(`{"a":1}`)})
	wantAllow(t, guard.Check(t.Context(), call("pay", `{}`)), `{"a":1}`)
}

func TestDialRefusesOtherAddresses(t *testing.T) {
	for _, address := range []string{"", "pdp.sock", "unix://", "https://localhost:1", "localhost:1,", "unix:///a,localhost:1", "unix:///" + strings.Repeat("x", 200)} {
		if client, err := pep.Dial(address); err == nil {
			client.Close()
			t.Errorf("Dial(%q) gave no error", address)
		}
	}
}
