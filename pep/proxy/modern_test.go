package proxy_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/interlock/interlock/pep/proxy"
)

const mirroring = `{"resultType":"complete","ttlMs":5,"cacheScope":"public","tools":[` +
	`{"name":"read_file","inputSchema":{"properties":{"path":{"type":"string","x-mcp-header":"Path"}}}},` +
	`{"name":"odd","inputSchema":{"properties":{"n":{"type":"number","x-mcp-header":"N"}}}}]}`

func TestMirroredHeadersAreRebuilt(t *testing.T) {
	m, other := newMock(t), proxy.Server{Name: "other", Command: []string{"/absent"}}
	m.Name = "fs"
	s := newStage(t, open+"allowed_dirs: [/srv]", proxy.Options{}, m.Server, other)
	read := modern("1", "tools/call", `"name":"fs__read_file","arguments":{"path":"é.txt"},`)
	headers := modernHeaders("tools/call", "Mcp-Name", "fs__read_file", "Mcp-Param-Path", "=?base64?w6kudHh0?=",
		"Mcp-Param-Unknown", "kept", "Authorization", "Bearer the-callers", "Cookie", "a=b")

	answer := s.post(read, headers...)
	m.post("tools/list").result(mirroring) // the client had the schema from elsewhere
	v := m.post(`"name":"read_file"`, `"path":"/srv/é.txt"`)
	v.wantHeaders(t, "MCP-Protocol-Version", "2026-07-28", "Mcp-Method", "tools/call", "Mcp-Name", "read_file",
		"Mcp-Param-Path", "=?base64?L3Nydi/DqS50eHQ=?=", "Mcp-Param-Unknown", "kept", "Authorization", "", "Cookie", "")
	v.result(text("hi"))
	answer.status(200)
	answer.expect(reply("1", text("hi")))

	for _, wrong := range [][]string{{"Mcp-Param-Path", "other.txt"}, {"Mcp-Name", "fs__odd"}, {"Mcp-Method", "ping"}, {"MCP-Protocol-Version", "2025-11-25"}} {
		answer = s.post(read, append(headers, wrong...)...)
		answer.status(400)
		answer.expectParts(`"id":1,`, `"code":-32020`)
	}

	// A stdio client sends no headers.
	c := s.client()
	c.send(modern("2", "tools/list", ""))
	m.post("tools/list").result(mirroring)
	if got := c.expectParts(`"fs__read_file"`, `"cacheScope":"private"`); strings.Contains(got, "odd") {
		t.Errorf("a tool whose header cannot be sent is listed: %s", got)
	}
	c.send(read)
	m.post("read_file").wantHeaders(t, "Mcp-Param-Path", "=?base64?L3Nydi/DqS50eHQ=?=")
}

func TestListsAreMarkedPrivate(t *testing.T) {
	r := start(t, setup{})
	for _, method := range []string{"tools/list", "resources/list", "server/discover"} {
		pass(r.client, r.server, modern("1", method, ""))
		r.server.send(reply("1", `{"ttlMs":5,"cacheScope":"public"}`))
		r.client.expect(reply("1", `{"ttlMs":5,"cacheScope":"private"}`))
	}
}

func TestRoundsOfOneCallAreApprovedAndCountedOnce(t *testing.T) {
	p := newPuppet(t, "")
	s := newStage(t, "approval: {timeout_seconds: 600, hold_seconds: 600}\ntools: {send: {mode: ask, rate_limit: 1/day}}", proxy.Options{}, p.Server)
	c := s.client()
	server, _ := p.started()
	round := func(id, more string) string {
		return modern(id, "tools/call", `"name":"send","arguments":{"to":"a"},`+more)
	}
	c.send(round("1", ""))
	s.point.AnswerNext(true)
	server.expect(round("1", ""))
	pass(server, c, reply("1", `{"resultType":"input_required","requestState":"s1","inputRequests":{"q":{"method":"roots/list"}}}`))

	c.send(round("2", `"requestState":"made up",`))
	c.expectParts("rate.limit")
	second := round("3", `"requestState":"s1","inputResponses":{"q":{"roots":[]}},`)
	pass(c, server, second)
	pass(server, c, reply("3", text("sent")))
	c.send(second)
	c.expectParts("rate.limit")
}

func TestModernRequestsShareAServerButNoIDs(t *testing.T) {
	p := newPuppet(t, "")
	s := newStage(t, open, proxy.Options{}, p.Server)
	withToken := `{"jsonrpc":"2.0","id":1,"method":"vendor/%s","params":{"_meta":{"progressToken":"p",` + modernMeta[len(`"_meta":{`):] + `}}`
	first := s.post(fmt.Sprintf(withToken, "a"), modernHeaders("vendor/a")...)
	server, _ := p.started()
	firstID := idOf(server.expectParts(`"progressToken":"p"`))
	second := s.post(fmt.Sprintf(withToken, "b"), modernHeaders("vendor/b")...)
	sent := server.expectParts("vendor/b")

	const progress = `{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%s,"progress":1}}`
	server.send(fmt.Sprintf(progress, between(sent, `"progressToken":`, ",")))
	server.send(reply(idOf(sent), `{"for":"b"}`))
	second.status(200)
	second.expect(fmt.Sprintf(progress, `"p"`))
	second.expect(reply("1", `{"for":"b"}`))
	first.cancel() // which is how a modern client cancels
	server.expect(cancellation(firstID))

	listening := s.post(modern(`"l"`, "subscriptions/listen", `"notifications":{"toolsListChanged":true},`), modernHeaders("subscriptions/listen")...)
	const notice = `{"jsonrpc":"2.0","method":"notifications/tools/list_changed","params":{"_meta":{"io.modelcontextprotocol/subscriptionId":%s}}}`
	server.send(fmt.Sprintf(notice, idOf(server.next())))
	listening.status(200)
	listening.expect(fmt.Sprintf(notice, `"l"`))
	s.do(http.MethodGet, "", modernHeaders("")...).status(405)
}
