package proxy_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/proxy"
)

// A trio is two servers, and a third that cannot be started.
type trio struct {
	*stage
	client, a, b *peer
	puppetB      *puppet
	processB     io.Closer
}

func merged(t *testing.T, greeting string) trio {
	t.Helper()
	a, b := newPuppet(t, "a"), newPuppet(t, "my b")
	const settings = open + "tools: {a/wipe: {enabled: false}, my b/save: {mode: deny}}\napproval: {tool_requests: false}"
	m := trio{stage: newStage(t, settings, proxy.Options{}, b.Server, proxy.Server{Name: "dead", Command: []string{"/absent"}}, a.Server), puppetB: b}
	m.client = m.stage.client()
	m.client.send(greeting)
	m.a, _ = a.started()
	m.b, m.processB = b.started()
	m.a.expect(greeting)
	m.b.expect(greeting)
	return m
}

func mergedLegacy(t *testing.T) trio {
	t.Helper()
	m := merged(t, hello)
	m.a.send(reply("0", `{"protocolVersion":"2025-06-18","capabilities":{"tools":{},"resources":{"subscribe":false},"tasks":{}},"instructions":"Be brief."}`))
	m.b.send(reply("0", `{"protocolVersion":"2025-11-25","capabilities":{"tools":{},"resources":{"subscribe":true},"prompts":{}}}`))
	m.client.expectParts(`"protocolVersion":"2025-11-25"`, `"resources":{"subscribe":true,"listChanged":true}`, `"prompts":`, `start with a__:\nBe brief.`)
	return m
}

func TestMergedTools(t *testing.T) {
	m := mergedLegacy(t)
	m.client.send(list)
	m.a.expect(list)
	m.b.expect(list)
	m.b.send(reply("5", `{"tools":[{"name":"wipe","later":1}]}`))
	m.a.send(reply("5", `{"tools":[{"name":"wipe"},{"name":"save"}],"nextCursor":""}`))
	page := m.client.expectParts(`"tools":[{"name":"a__save"},{"name":"my_b__wipe","later":1}]`)
	m.client.send(request("6", "tools/list", `{"cursor":`+between(page, `"nextCursor":`, "}")+`}`))
	m.a.expect(request("6", "tools/list", `{"cursor":""}`))
	m.a.send(reply("6", `{"tools":[{"name":"x__y"}]}`))
	m.client.expect(reply("6", `{"tools":[{"name":"a__x__y"}]}`))

	for line, want := range map[string]string{
		request("1", "tools/list", `{"cursor":"?"}`): "Invalid cursor",
		call("1", "a__wipe", "{}"):                   "Unknown tool",
		call("1", "save", "{}"):                      "Unknown tool",
		call("1", "my_b__save", "{}"):                "tool.deny",
		call("1", "dead__save", "{}"):                "cannot reach the server",
		request("1", "vendor/thing", "{}"):           "-32601",
	} {
		m.client.send(line)
		m.client.expectParts(want)
	}
	m.client.send(call("2", "a__save", `{"n":1234567890123456789}`))
	m.a.expect(call("2", "save", `{"n":1234567890123456789}`))
	m.client.send(call("3", "my_b__wipe", "{}") + "\n" + cancellation("2"))
	m.b.expect(call("3", "wipe", "{}"))
	m.a.expect(cancellation("2"))

	// Both servers number their own requests from 1.
	m.a.send(request("1", "sampling/createMessage", "{}"))
	fromA := idOf(m.client.next())
	m.b.send(request("1", "sampling/createMessage", "{}"))
	m.client.send(reply(idOf(m.client.next()), `{"for":"b"}`) + "\n" + reply(fromA, `{"for":"a"}`))
	m.a.expect(reply("1", `{"for":"a"}`))
	m.b.expect(reply("1", `{"for":"b"}`))

	m.processB.Close()
	m.client.expectParts(`"id":3,"error"`, "may have run")
	m.client.send(call("4", "a__save", "{}"))
	m.a.expect(call("4", "save", "{}"))
	m.a.send(reply("4", `{"task":{"taskId":"1"}}`))
	m.client.expect(reply("4", `{"task":{"taskId":"a__1"}}`))
	m.client.send(request("5", "tasks/get", `{"taskId":"a__1"}`))
	m.a.expect(request("5", "tasks/get", `{"taskId":"1"}`))

	back, _ := m.puppetB.started()
	back.send(reply(idOf(back.expectParts("initialize")), welcome))
	m.client.expect(listChanged)
}

func TestMergedResourcesAndPrompts(t *testing.T) {
	m := mergedLegacy(t)
	read := request("1", "resources/read", `{"uri":"note://1"}`)
	pass(m.client, m.a, read) // nobody has listed it
	m.a.send(`{"jsonrpc":"2.0","id":1,"error":{"code":-32002,"message":"no"}}`)
	m.b.expect(read)
	pass(m.b, m.client, reply("1", `{"contents":[]}`))

	pass(m.client, m.a, request("2", "resources/templates/list", "{}"))
	m.b.next()
	m.a.send(reply("2", `{"resourceTemplates":[]}`))
	pass(m.b, m.client, reply("2", `{"resourceTemplates":[{"uriTemplate":"note://{n}"}]}`))
	pass(m.client, m.b, read)
	pass(m.client, m.b, request("3", "resources/subscribe", `{"uri":"note://1"}`))
	pass(m.b, m.client, reply("3", "{}"))
	m.client.send(request("4", "resources/read", `{"uri":"file:///etc/passwd"}`))
	m.client.expectParts(`"id":4,"error"`, "path.outside")

	pass(m.client, m.b, request("5", "prompts/list", "{}"))
	m.b.send(reply("5", `{"prompts":[{"name":"p"}]}`))
	m.client.expect(reply("5", `{"prompts":[{"name":"my_b__p"}]}`))
	m.client.send(request("6", "prompts/get", `{"name":"my_b__p"}`))
	m.b.expect(request("6", "prompts/get", `{"name":"p"}`))
	m.client.send(request("7", "completion/complete", `{"ref":{"type":"ref/prompt","name":"my_b__p"}}`))
	m.b.expect(request("7", "completion/complete", `{"ref":{"type":"ref/prompt","name":"p"}}`))
}

func TestMergedModern(t *testing.T) {
	const discovered, unknown = `{"supportedVersions":[%s],"capabilities":{"tools":{}},"ttlMs":9}`, `{"jsonrpc":"2.0","id":0,"error":{"code":-32601,"message":"no"}}`
	discover := modern("0", "server/discover", "")
	m := merged(t, discover)
	m.a.send(reply("0", fmt.Sprintf(discovered, `"2026-07-28","2025-11-25"`)))
	m.b.send(unknown)
	m.client.expectParts(`"code":-32601`, "my b: no") // so that the client falls back, and gets both

	pass(m.client, m.a, discover)
	m.b.expect(discover)
	m.a.send(reply("0", fmt.Sprintf(discovered, `"2026-07-28","2025-11-25"`)))
	m.b.send(reply("0", fmt.Sprintf(discovered, `"2026-07-28"`)))
	m.client.expectParts(`"supportedVersions":["2026-07-28"]`, `"ttlMs":0`, `"cacheScope":"private"`, `"resultType":"complete"`)

	listen := modern("1", "subscriptions/listen", `"notifications":{"toolsListChanged":true,"promptsListChanged":true},`)
	pass(m.client, m.a, listen)
	m.b.expect(listen)
	const on = `{"jsonrpc":"2.0","method":"notifications/%s","params":{"_meta":{"io.modelcontextprotocol/subscriptionId":1}%s}}`
	m.a.send(fmt.Sprintf(on, "subscriptions/acknowledged", `,"notifications":{"toolsListChanged":true}`))
	m.b.send(fmt.Sprintf(on, "subscriptions/acknowledged", `,"notifications":{"promptsListChanged":true}`))
	m.client.expect(fmt.Sprintf(on, "subscriptions/acknowledged", `,"notifications":{"toolsListChanged":true,"promptsListChanged":true}`))
	pass(m.b, m.client, fmt.Sprintf(on, "prompts/list_changed", ""))
	pass(m.client, m.a, cancellation("1"))
	m.b.expect(cancellation("1"))
}

func TestServersThatCannotBeToldApart(t *testing.T) {
	for _, names := range [][2]string{{"a b", "a_b"}, {"a", "a__b"}, {"a", "a_"}} {
		_, err := proxy.Merge(pep.New(nil), []proxy.Server{{Name: names[0], URL: "http://a"}, {Name: names[1], URL: "http://b"}}, proxy.Options{})
		if err == nil || !strings.Contains(err.Error(), "rename one") {
			t.Errorf("%q: got %v", names, err)
		}
	}
	_, err := proxy.Merge(pep.New(nil), []proxy.Server{{Name: "git", URL: "http://a"}, {Name: "git_hub", URL: "http://b"}}, proxy.Options{})
	check(t, err)
}
