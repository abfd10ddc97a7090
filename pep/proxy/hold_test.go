package proxy_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/interlock/interlock/internal/pdptest"
	"github.com/interlock/interlock/pep"
)

const (
	askTools = "\ntools: {send: {mode: ask}, lookup: {}, wipe: {enabled: false}}"
	longHold = "approval: {timeout_seconds: 600, hold_seconds: 600, valid_seconds: 600}" + askTools
	elicits  = "approval: {timeout_seconds: 600, hold_seconds: 600, elicitation: true}" + askTools

	modernMeta = `"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{"elicitation":{}}}`
)

func startOn(t *testing.T, p *pdptest.Point) *rig {
	t.Helper()
	return start(t, setup{wrap: func(pep.Decider) pep.Decider { return p }})
}

// eachPoint runs a test with an embedded and a dialled decision point.
func eachPoint(t *testing.T, settings string, test func(*testing.T, *rig, *pdptest.Point)) {
	t.Helper()
	pdptest.Each(t, settings, func(t *testing.T, p *pdptest.Point) {
		t.Helper()
		test(t, startOn(t, p), p)
	})
}

func cancellation(id string) string {
	return `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":` + id + `}}`
}

func TestHeldCallLetsOthersThrough(t *testing.T) {
	eachPoint(t, longHold, func(_ *testing.T, r *rig, p *pdptest.Point) {
		held := call("1", "send", `{"n":1234567890123456789}`)
		r.client.send(held)
		p.Await("pending")
		pass(r.client, r.server, ping)
		pass(r.client, r.server, call("2", "lookup", "{}"))
		pass(r.server, r.client, reply("2", `{"content":[]}`))
		p.AnswerNext(true)
		r.server.expect(held)
		pass(r.server, r.client, reply("1", `{"content":[]}`))
		p.AwaitAllowed("lookup tool.auto ok", "send approval.approved ok")

		r.client.send(held)
		p.AnswerNext(false)
		r.client.expectParts(`"id":1`, `"isError":true`, "approval.denied")
	})
}

func TestCancelledCallNeverRuns(t *testing.T) {
	eachPoint(t, longHold, func(t *testing.T, r *rig, p *pdptest.Point) {
		t.Helper()
		r.client.send(call("1", "send", "{}"))
		id := p.Await("pending")
		pass(r.client, r.server, ping)
		pass(r.client, r.server, cancellation("1"))
		p.Await("cancelled")
		if p.Answer(id, true) == nil {
			t.Error("a cancelled call was approved")
		}
	})
}

func TestClientThatGoesAwayWithdrawsItsApproval(t *testing.T) {
	pdptest.Each(t, longHold, func(t *testing.T, p *pdptest.Point) {
		t.Helper()
		for name, wait := range map[string]bool{"at once": false, "while it is held": true} {
			t.Run(name, func(t *testing.T) {
				r := startOn(t, p)
				r.client.send(call("1", "send", "{}"))
				if wait {
					p.Await("pending")
				}
				check(t, r.stdin.Close())
				r.client.expectParts(`"id":1`, `"isError":true`, "call.cancelled")
			})
			p.AwaitNone("pending")
		}
	})
}

func TestApprovalTimesOut(t *testing.T) {
	eachPoint(t, "approval: {timeout_seconds: 1}"+askTools, func(_ *testing.T, r *rig, _ *pdptest.Point) {
		r.client.send(call("1", "send", "{}"))
		r.client.expectParts(`"isError":true`, `"rule":"approval.timeout"`, "interlock approvals watch")
	})
}

func TestPendingApprovalIsHonouredOnTheRetry(t *testing.T) {
	eachPoint(t, "approval: {timeout_seconds: 600, hold_seconds: 1}"+askTools, func(_ *testing.T, r *rig, p *pdptest.Point) {
		r.client.send(call("1", "send", "{}"))
		r.client.expectParts(`"isError":true`, `"effect":"ask"`, "pending", "Retry")
		p.AnswerNext(true)
		pass(r.client, r.server, call("2", "send", "{}"))
	})
}

func TestProgressRises(t *testing.T) {
	progress := func(n string) string {
		return `{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":"p","progress":` + n + `}}`
	}
	eachPoint(t, longHold, func(t *testing.T, r *rig, p *pdptest.Point) {
		t.Helper()
		const held = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"send","_meta":{"progressToken":"p"}}}`
		r.client.send(held)
		beats, last := 1, 0.0
		if strings.HasSuffix(t.Name(), "embedded") { // the second is five seconds away
			beats = 2
		}
		for range beats {
			var notice struct{ Params struct{ Progress float64 } }
			check(t, json.Unmarshal([]byte(r.client.expectParts(`"progressToken":"p"`, "Waiting for a person")), &notice))
			if notice.Params.Progress <= last {
				t.Errorf("the progress went from %g to %g", last, notice.Params.Progress)
			}
			last = notice.Params.Progress
		}
		p.AnswerNext(true)
		r.server.expect(held)
		r.server.send(progress("0"))
		pass(r.server, r.client, progress("0.01"))
		pass(r.server, r.client, reply("1", `{"content":[]}`))
	})
}

func TestOutcomesReachTheAuditLog(t *testing.T) {
	eachPoint(t, longHold, func(_ *testing.T, r *rig, p *pdptest.Point) {
		for id, end := range []string{`"result":{}`, `"result":{"content":[],"isError":true}`, `"error":{"code":1,"message":"no"}`} {
			pass(r.client, r.server, call(fmt.Sprint(id), "lookup", "{}"))
			pass(r.server, r.client, fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,%s}`, id, end))
		}
		pass(r.client, r.server, call("9", "lookup", "{}"))
		pass(r.client, r.server, cancellation("9"))
		p.AwaitAllowed("lookup tool.auto ok", "lookup tool.auto error", "lookup tool.auto error", "lookup tool.auto cancelled")
	})
}
