package mcpgo_test

import (
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/interlock/interlock/internal/pdptest"
)

const requestTool = "interlock_request_tool"

func TestAgentAsksForATool(t *testing.T) {
	pdptest.Each(t, longHold, func(t *testing.T, p *pdptest.Point) {
		t.Helper()
		a := attendedFixture(t, p).connectWithSession()
		a.lists(requestTool, "lookup", "send")
		a.unknown("wipe", "{}")
		if got := a.call(requestTool, "{}"); !strings.Contains(got.Content[0].Text, "- wipe") {
			t.Errorf("on offer: %+v", got)
		}
		answering(p, false, func() { a.refused(requestTool, `{"tool":"wipe"}`, "deny", "approval.denied") })
		answering(p, true, func() { a.call(requestTool, `{"tool":"wipe"}`) })
		a.lists("lookup", "send", "wipe")
		a.f.take()
		a.allowed("wipe", "{}")
	})
}

func TestLegacyClientHearsOfSwitches(t *testing.T) {
	pdptest.Each(t, "tools: {lookup: {}, send: {}}", func(t *testing.T, p *pdptest.Point) {
		t.Helper()
		f := attendedFixture(t, p)
		a := f.start(f.overStdio(), legacyOnly)
		changes := a.notices(mcp.MethodNotificationToolsListChanged)
		a.lists("lookup", "send")
		p.Switch("send", false)
		next(t, changes)
		a.unknown("send", "{}")
	})
}

func TestModernClientHearsOnItsSubscription(t *testing.T) {
	p := pdptest.Embedded(t, longHold)
	f := attendedFixture(t, p)
	a := f.start(f.overHTTP())
	changes, listening := a.notices(mcp.MethodNotificationToolsListChanged), a.notices("notifications/subscriptions/acknowledged")
	stop, err := a.ListenAsync(t.Context(), mcp.SubscriptionFilter{ToolsListChanged: true}, nil)
	must(t, err)
	defer stop()
	next(t, listening)
	p.Switch("wipe", true)
	next(t, changes)
	a.lists("lookup", "send", "wipe")
}

func TestClientHearsWhenTheDecisionPointIsBack(t *testing.T) {
	p := pdptest.Dialled(t, "tools: {lookup: {}}")
	p.Stop()
	f := attendedFixture(t, p)
	a := f.start(f.overStdio(), legacyOnly)
	changes := a.notices(mcp.MethodNotificationToolsListChanged)
	a.lists()
	p.Start()
	next(t, changes)
	a.lists("lookup")
}

func TestModernClientSeesWhatIsOnOffer(t *testing.T) {
	f := attendedFixture(t, pdptest.Embedded(t, longHold))
	a := f.start(f.overHTTP())
	a.lists(requestTool, "lookup", "send")
	got, err := a.CallTool(t.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{Name: requestTool}})
	if err != nil || !strings.Contains(got.Content[0].(mcp.TextContent).Text, "- wipe") {
		t.Errorf("on offer: %+v, %v", got, err)
	}
}
