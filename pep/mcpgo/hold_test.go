package mcpgo_test

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/interlock/interlock/internal/pdptest"
)

const (
	askTools = "\ntools: {send: {mode: ask}, lookup: {}, fail: {}, wipe: {enabled: false}}"
	longHold = "approval: {timeout_seconds: 600, hold_seconds: 600, valid_seconds: 600}" + askTools
	elicits  = "approval: {timeout_seconds: 600, hold_seconds: 600, elicitation: true}" + askTools
)

// attendedFixture guards send, lookup and wipe with a decision point that has a state.
func attendedFixture(t *testing.T, p *pdptest.Point) *fixture {
	t.Helper()
	f := newFixture(t)
	f.Decider = p
	for _, name := range []string{"send", "lookup", "wipe"} {
		f.AddTool(tool(name, mcp.WithTaskSupport(mcp.TaskSupportOptional)), f.handle)
	}
	f.protect()
	return f
}

// answering has the operator answer the next approval, while the test makes a call.
func answering(p *pdptest.Point, approve bool, call func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		p.AnswerNext(approve)
	}()
	call()
	<-done
}

func (a *agent) notices(method string) <-chan mcp.JSONRPCNotification {
	notices := make(chan mcp.JSONRPCNotification, 100)
	a.OnNotification(func(n mcp.JSONRPCNotification) {
		if n.Method == method {
			notices <- n
		}
	})
	return notices
}

func next[T any](t *testing.T, from <-chan T) (got T) {
	t.Helper()
	select {
	case got = <-from:
	case <-time.After(30 * time.Second):
		t.Fatalf("no %T came", got)
	}
	return got
}

// begin makes a call with the ID "held" in the background, until ctx ends.
func (a *agent) begin(ctx context.Context, params mcp.CallToolParams) <-chan error {
	done := make(chan error, 1)
	go func() {
		_, err := a.GetTransport().SendRequest(ctx, transport.JSONRPCRequest{
			JSONRPC: mcp.JSONRPC_VERSION, ID: mcp.NewRequestId("held"), Method: "tools/call", Params: params,
		})
		done <- err
	}()
	return done
}

func (f *fixture) wantRuns(want int) {
	f.t.Helper()
	if ran, _ := f.take(); len(ran) != want {
		f.t.Errorf("%d calls ran, want %d", len(ran), want)
	}
}

func TestHeldCallLetsOthersThrough(t *testing.T) {
	pdptest.Each(t, longHold, func(t *testing.T, p *pdptest.Point) {
		t.Helper()
		f := attendedFixture(t, p)
		a := f.start(f.overStdio(), legacyOnly)
		progress := a.notices("notifications/progress")
		held := a.begin(t.Context(), mcp.CallToolParams{Name: "send", Meta: &mcp.Meta{ProgressToken: "p"}})
		if got := next(t, progress).Params.AdditionalFields; got["progressToken"] != "p" || got["progress"].(float64) <= 0 {
			t.Errorf("the progress is %v", got)
		}
		must(t, a.Ping(t.Context())) //nolint:staticcheck // this client is a legacy one
		f.wantRuns(0)
		a.allowed("lookup", "{}")
		p.AnswerNext(true)
		must(t, next(t, held))
		f.wantRuns(1)
		answering(p, false, func() { a.refused("send", "{}", "deny", "approval.denied") })

		f.AddTool(tool("fail"), func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) { return nil, errors.New("no") })
		a.call("fail", "{}")
		p.AwaitAllowed("lookup tool.auto ok", "send approval.approved ok", "fail tool.auto error")
	})
}

func TestHeldTask(t *testing.T) {
	p := pdptest.Embedded(t, longHold)
	f := attendedFixture(t, p)
	a := f.connectWithSession()
	a.asTask = true
	for range 2 {
		answering(p, true, func() { a.allowed("send", "{}") })
		answering(p, false, func() { a.refused("send", "{}", "deny", "approval.denied") })
		f.DeleteTools("send")
		f.AddTaskTool(tool("send", mcp.WithTaskSupport(mcp.TaskSupportRequired)), f.handleTask)
	}
}

func TestCancelledCallNeverRuns(t *testing.T) {
	pdptest.Each(t, longHold, func(t *testing.T, p *pdptest.Point) {
		t.Helper()
		f := attendedFixture(t, p)
		a := f.start(f.overStdio(), legacyOnly)
		a.begin(t.Context(), mcp.CallToolParams{Name: "send"})
		id := p.Await("pending")
		must(t, a.GetTransport().SendNotification(t.Context(), mcp.JSONRPCNotification{JSONRPC: mcp.JSONRPC_VERSION, Notification: mcp.Notification{
			Method: "notifications/cancelled", Params: mcp.NotificationParams{AdditionalFields: map[string]any{"requestId": "held"}},
		}}))
		p.Await("cancelled")
		if p.Answer(id, true) == nil {
			t.Error("a cancelled call was approved")
		}
		f.wantRuns(0)
	})
}

func TestClientThatGoesAwayWithdrawsItsApproval(t *testing.T) {
	t.Run("modern HTTP", func(t *testing.T) {
		p := pdptest.Dialled(t, longHold)
		f := attendedFixture(t, p)
		ctx, cancel := context.WithCancel(t.Context())
		a := f.start(f.overHTTP())
		go func() { _, _ = a.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: "send"}}) }()
		p.Await("pending")
		cancel()
		p.Await("cancelled")
		f.wantRuns(0)
	})
	t.Run("stdio", func(t *testing.T) {
		p := pdptest.Embedded(t, longHold)
		f := attendedFixture(t, p)
		a := f.start(f.overStdio(), legacyOnly)
		a.begin(t.Context(), mcp.CallToolParams{Name: "send"})
		p.Await("pending")
		must(t, a.Close())
		p.Await("cancelled")
		f.wantRuns(0)
	})
}

func TestTimeoutAndRetry(t *testing.T) {
	attendedFixture(t, pdptest.Embedded(t, "approval: {timeout_seconds: 1}"+askTools)).connect().refused("send", "{}", "deny", "approval.timeout")

	p := pdptest.Dialled(t, "approval: {timeout_seconds: 600, hold_seconds: 1}"+askTools)
	a := attendedFixture(t, p).connect()
	a.refused("send", "{}", "ask", "tool.ask")
	p.AnswerNext(true)
	a.allowed("send", "{}")
}

// A user gives one answer to every form.
type user struct {
	answer mcp.ElicitationResponse
	asked  atomic.Int64
	shown  chan string
}

func (u *user) Elicit(_ context.Context, request mcp.ElicitationRequest) (*mcp.ElicitationResult, error) {
	u.asked.Add(1)
	u.shown <- request.Params.Message
	return &mcp.ElicitationResult{ElicitationResponse: u.answer}, nil
}

func TestClientsUserAnswers(t *testing.T) {
	yes := map[string]any{"approve": true}
	for name, c := range map[string]struct {
		settings string
		answer   mcp.ElicitationResponse
		forms    int64
		test     func(*agent, *pdptest.Point, *user)
	}{
		"approve": {elicits, mcp.ElicitationResponse{Action: "accept", Content: yes}, 1, func(a *agent, _ *pdptest.Point, _ *user) { a.allowed("send", "{}") }},
		"decline": {elicits, mcp.ElicitationResponse{Action: "decline"}, 1, func(a *agent, _ *pdptest.Point, _ *user) {
			a.refused("send", "{}", "deny", "approval.denied")
		}},
		"dismiss": {elicits, mcp.ElicitationResponse{Action: "cancel"}, 1, func(a *agent, p *pdptest.Point, u *user) {
			held := a.begin(a.f.t.Context(), mcp.CallToolParams{Name: "send"})
			next(a.f.t, u.shown)
			p.AnswerNext(true)
			must(a.f.t, next(a.f.t, held))
			a.f.wantRuns(1)
		}},
		"no opt-in": {longHold, mcp.ElicitationResponse{Action: "accept", Content: yes}, 0, func(a *agent, p *pdptest.Point, _ *user) {
			answering(p, false, func() { a.refused("send", "{}", "deny", "approval.denied") })
		}},
	} {
		t.Run(name, func(t *testing.T) {
			pdptest.Each(t, c.settings, func(t *testing.T, p *pdptest.Point) {
				t.Helper()
				f, u := attendedFixture(t, p), &user{answer: c.answer, shown: make(chan string, 10)}
				c.test(f.start(f.overStdio(), legacyOnly, client.WithElicitationHandler(u)), p, u)
				if got := u.asked.Load(); got != c.forms {
					t.Errorf("the user got %d forms, want %d", got, c.forms)
				}
			})
		})
	}
}
