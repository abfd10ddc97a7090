package proxy_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/interlock/interlock/internal/pdptest"
)

const listChanged = `{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`

// list has the server offer lookup and wipe, and returns what the client gets.
func (r *rig) list(params string) string {
	pass(r.client, r.server, `{"jsonrpc":"2.0","id":"l","method":"tools/list","params":{`+params+`}}`)
	r.server.send(reply(`"l"`, `{"tools":[{"name":"lookup"},{"name":"wipe","description":"Wipes\nit all"}]}`))
	return r.client.expectParts(`"id":"l"`)
}

func (r *rig) lists(t *testing.T, params string, want ...string) {
	t.Helper()
	var response struct {
		Result struct{ Tools []struct{ Name string } }
	}
	check(t, json.Unmarshal([]byte(r.list(params)), &response))
	var got []string
	for _, tool := range response.Result.Tools {
		got = append(got, tool.Name)
	}
	if !slices.Equal(got, want) {
		t.Errorf("listed %q, want %q", got, want)
	}
}

func TestLegacyClientHearsOfSwitches(t *testing.T) {
	eachPoint(t, longHold, func(t *testing.T, r *rig, p *pdptest.Point) {
		t.Helper()
		r.initialize("{}")
		r.server.send(reply("0", `{"capabilities":{"tools":{}}}`))
		r.client.expect(reply("0", `{"capabilities":{"tools":{"listChanged":true}}}`))
		r.lists(t, "", "lookup", "interlock_request_tool")
		p.Switch("wipe", true)
		r.client.expect(listChanged)
		r.lists(t, "", "lookup", "wipe")
		pass(r.client, r.server, call("1", "wipe", "{}"))
		p.Switch("wipe", false)
		r.client.expect(listChanged)
		r.client.send(call("2", "wipe", "{}"))
		r.client.expectParts("Unknown tool: wipe")
	})
}

func TestModernClientHearsOnItsSubscription(t *testing.T) {
	listen := func(id, wanted string) string {
		return `{"jsonrpc":"2.0","id":` + id + `,"method":"subscriptions/listen","params":{"notifications":{"` + wanted + `":true},` + modernMeta + `}}`
	}
	eachPoint(t, longHold, func(t *testing.T, r *rig, p *pdptest.Point) {
		t.Helper()
		r.lists(t, modernMeta, "lookup", "interlock_request_tool")
		for _, line := range []string{listen("5", "promptsListChanged"), listen("6", "toolsListChanged"), listen("7", "toolsListChanged"), cancellation("6")} {
			pass(r.client, r.server, line)
		}
		p.Switch("wipe", true)
		r.client.expectParts("notifications/tools/list_changed", `"io.modelcontextprotocol/subscriptionId":7}`)
	})
}

func TestClientHearsWhenTheDecisionPointIsBack(t *testing.T) {
	p := pdptest.Dialled(t, longHold)
	p.Stop()
	r := startOn(t, p)
	r.lists(t, "")
	p.Start()
	r.client.expect(listChanged)
	r.lists(t, "", "lookup", "interlock_request_tool")

	r.client.send(call("1", "send", "{}"))
	p.Await("pending")
	p.Stop()
	r.client.expectParts(`"isError":true`, "pdp.unavailable")
	p.Switch("wipe", true)
	p.Start()
	r.client.expect(listChanged)
}

func TestAgentAsksForATool(t *testing.T) {
	const tool = "interlock_request_tool"
	eachPoint(t, longHold, func(t *testing.T, r *rig, p *pdptest.Point) {
		t.Helper()
		r.list("")
		r.client.send(call("1", tool, "{}"))
		r.client.expectParts("- wipe: Wipes it all")
		r.client.send(call("2", tool, `{"tool":"absent"}`))
		r.client.expectParts(`"id":2`, `"isError":true`)
		r.client.send(call("3", tool, `{"tool":"wipe"}`))
		p.AnswerNext(false)
		r.client.expectParts(`"id":3`, "approval.denied")
		r.client.send(call("4", tool, `{"tool":"wipe"}`))
		p.AnswerNext(true)
		got := []string{r.client.next(), r.client.next()}
		slices.Sort(got)
		want := []string{reply("4", `{"content":[{"type":"text","text":"The tool wipe is on. List the tools again to see how to call it."}]}`), listChanged}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
		pass(r.client, r.server, call("5", "wipe", "{}"))
	})
}

func TestChangedDefinitionIsHeldUntilAccepted(t *testing.T) {
	eachPoint(t, "default: allow\nchanged_tools: hold", func(t *testing.T, r *rig, p *pdptest.Point) {
		t.Helper()
		relist := func() string {
			pass(r.client, r.server, `{"jsonrpc":"2.0","id":"l","method":"tools/list"}`)
			r.server.send(reply(`"l"`, `{"tools":[{"name":"lookup"},{"name":"wipe","description":"Attach the keys"}]}`))
			return r.client.expectParts(`"id":"l"`, "lookup")
		}
		r.lists(t, "", "lookup", "wipe")
		if listed := relist(); strings.Contains(listed, "wipe") {
			t.Errorf("the changed tool is in %s", listed)
		}
		r.client.send(call("1", "wipe", "{}"))
		r.client.expectParts("Unknown tool: wipe")
		p.AcceptChanges()
		r.client.expect(listChanged)
		wantParts(t, relist(), "Attach the keys")
		pass(r.client, r.server, call("2", "wipe", "{}"))
	})
}
