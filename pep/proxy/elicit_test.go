package proxy_test

import (
	"encoding/json"
	"testing"

	"github.com/interlock/interlock/internal/pdptest"
)

func (r *rig) initialize(capabilities string) {
	pass(r.client, r.server, `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"capabilities":`+capabilities+`}}`)
}

// form makes a call that asks, and returns the ID of the form that the client gets.
func (r *rig) form(t *testing.T) string {
	t.Helper()
	r.client.send(call("1", "send", `{"to":"all"}`))
	var request struct{ ID json.RawMessage }
	check(t, json.Unmarshal([]byte(r.client.expectParts(`"elicitation/create"`, "call send?", `\"to\":\"all\"`)), &request))
	return string(request.ID)
}

func TestClientsUserAnswers(t *testing.T) {
	eachPoint(t, elicits, func(t *testing.T, r *rig, _ *pdptest.Point) {
		t.Helper()
		r.initialize(`{"elicitation":{}}`)
		for _, no := range []string{
			`{"action":"decline"}`, `{"action":"accept"}`, `{"action":"accept","content":{"approve":false}}`,
			`{"action":"accept","content":{"approve":"true"}}`, `{"action":"decline","content":{"approve":true}}`,
		} {
			r.client.send(reply(r.form(t), no))
			r.client.expectParts(`"id":1`, "approval.denied")
		}
		r.client.send(reply(r.form(t), `{"action":"accept","content":{"approve":true}}`))
		r.server.expect(call("1", "send", `{"to":"all"}`))
	})
}

func TestDismissedFormLeavesTheCallToOthers(t *testing.T) {
	eachPoint(t, elicits, func(t *testing.T, r *rig, p *pdptest.Point) {
		t.Helper()
		r.initialize(`{"elicitation":{"form":{}}}`)
		for _, end := range []string{`"result":{"action":"cancel"}`, `"error":{"code":-32601,"message":"no"}`} {
			r.client.send(`{"jsonrpc":"2.0","id":` + r.form(t) + `,` + end + `}`)
			pass(r.client, r.server, ping)
			p.AnswerNext(true)
			r.server.expect(call("1", "send", `{"to":"all"}`))
		}
	})
}

func TestLateAnswerGoesNowhere(t *testing.T) {
	eachPoint(t, elicits, func(t *testing.T, r *rig, p *pdptest.Point) {
		t.Helper()
		r.initialize(`{"elicitation":{}}`)
		id := r.form(t)
		p.AnswerNext(false)
		r.client.expect(cancellation(id))
		r.client.expectParts(`"id":1`, "approval.denied")
		r.client.send(reply(id, `{"action":"accept","content":{"approve":true}}`))
		pass(r.client, r.server, ping)
	})
}

func TestFormIsNotOffered(t *testing.T) {
	legacy, modern := call("1", "send", "{}"), `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"send",`+modernMeta+`}}`
	for name, c := range map[string]struct{ settings, capabilities, call string }{
		"unless the policy opts in": {longHold, `{"elicitation":{}}`, legacy},
		"to a client without forms": {elicits, `{"elicitation":{"url":{}}}`, legacy},
		"to a client without any":   {elicits, `{}`, legacy},
		"in a modern request":       {elicits, `{"elicitation":{}}`, modern},
	} {
		t.Run(name, func(t *testing.T) {
			p := pdptest.Embedded(t, c.settings)
			r := startOn(t, p)
			r.initialize(c.capabilities)
			r.client.send(c.call)
			p.AnswerNext(false)
			r.client.expectParts(`"id":1`, "approval.denied")
		})
	}
}
