package proxy_test

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/interlock/interlock/pep/proxy"
)

// greet plays the server's part of a handshake.
func (m *mock) greet(session string) {
	m.t.Helper()
	v := m.post(`"method":"initialize"`)
	v.w.Header().Set("Mcp-Session-Id", session)
	v.result(welcome)
	m.post(initialized).answer(http.StatusAccepted, "")
}

func remote(t *testing.T, options proxy.Options) (*stage, *peer, *mock) {
	t.Helper()
	m := newMock(t)
	m.Header = http.Header{"authorization": {"Bearer upstream"}}
	s := newStage(t, open, options, m.Server)
	c := s.client()
	c.send(hello + "\n" + initialized)
	m.greet("first")
	c.expect(reply("0", welcome))
	return s, c, m
}

func (v *visit) wantHeaders(t *testing.T, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := v.Header.Get(pairs[i]); got != pairs[i+1] {
			t.Errorf("the header %s is %q, want %q", pairs[i], got, pairs[i+1])
		}
	}
}

func TestUpstreamRestartStartsANewSession(t *testing.T) {
	for status, body := range map[int]string{404: "", 400: `{"jsonrpc":"2.0","error":{"code":-32000,"message":"No valid session ID provided"}}`} {
		_, c, m := remote(t, proxy.Options{})
		c.send(request("1", "resources/subscribe", `{"uri":"a:b"}`))
		m.post("a:b").result("{}")
		c.expect(reply("1", "{}"))

		c.send(call("2", "save", `{"n":2}`))
		v := m.post(`"n":2`)
		v.wantHeaders(t, "Mcp-Session-Id", "first", "MCP-Protocol-Version", "2025-11-25", "Authorization", "Bearer upstream")
		v.answer(status, body)
		m.greet("second")
		m.post("resources/subscribe", "a:b").result("{}")
		wantParts(t, c.next()+c.next(), `"id":2,"error"`, "not sent again", listChanged)

		c.send(call("3", "save", `{"n":3}`))
		v = m.post(`"n":3`) // and not the second call again
		v.wantHeaders(t, "Mcp-Session-Id", "second")
		v.result(text("saved"))
		c.expect(reply("3", text("saved")))
	}
}

func TestOnlyTheRefusedRequestIsSaidNotToHaveRun(t *testing.T) {
	_, c, m := remote(t, proxy.Options{})
	c.send(call("1", "save", "{}"))
	m.post("save")
	c.send(call("2", "save", "{}"))
	m.post("save").answer(http.StatusNotFound, "")
	for range 2 {
		got := c.next()
		wantParts(t, got, map[string]string{"1": "may have run", "2": "has not run"}[idOf(got)], `"error"`)
	}
}

func TestAFailedRequestFailsAlone(t *testing.T) {
	s, c, m := remote(t, proxy.Options{MaxMessageSize: 1000})
	large := reply("1", text(strings.Repeat("x", 1000)))
	for want, respond := range map[string]func(*visit){
		"502 Bad Gateway. The request may have run": func(v *visit) { v.answer(http.StatusBadGateway, "<html>") },
		"the proxy's credentials":                   func(v *visit) { v.answer(http.StatusUnauthorized, "") },
		`"code":-32602`: func(v *visit) {
			v.answer(http.StatusBadRequest, `{"jsonrpc":"2.0","id":null,"error":{"code":-32602,"message":""}}`)
		},
		"may have run":             func(v *visit) { v.events("data: {\"jsonrpc\""); close(v.done) },
		"limit of 1000 bytes":      func(v *visit) { v.answer(http.StatusOK, large) },
		"larger than the limit of": func(v *visit) { v.events("data: " + large + "\n\n"); close(v.done) },
		"HTTP 307": func(v *visit) {
			v.w.Header().Set("Location", s.url) // another origin
			v.answer(http.StatusTemporaryRedirect, "")
		},
	} {
		c.send(call("1", "save", "{}"))
		respond(m.post("save"))
		c.expectParts(`"id":1,"error"`, want)
	}
	c.send(ping)
	m.post("ping").result("{}")
	c.expect(reply(`"ping"`, "{}"))
	if strings.Contains(s.log.String(), "hunter2") {
		t.Errorf("the log has the key in the URL:\n%s", s.log)
	}
}

func TestAWrongURLIsNotRepeatedToTheClient(t *testing.T) {
	m := newMock(t)
	c := newStage(t, open, proxy.Options{}, m.Server).client()
	c.send(hello)
	m.post("initialize").answer(http.StatusNotFound, "Cannot POST /s/hunter2/mcp")
	c.expectParts(`HTTP 404 Not Found."`)
}

func TestACommandIsFoundInItsOwnPath(t *testing.T) {
	p := newPuppet(t, "")
	folder, name := filepath.Split(p.Command[0])
	p.Command[0], p.Env = name, append(p.Env, "PATH="+folder)
	newStage(t, open, proxy.Options{}, p.Server).client().send(hello)
	server, _ := p.started()
	server.expect(hello)
}

func TestStreamsOfAnUpstream(t *testing.T) {
	_, c, m := remote(t, proxy.Options{})
	own := m.next(m.gets)
	own.events(": hello\r\n\r\nid: 7\r\nretry: 1\r\ndata: {\"jsonrpc\":\"2.0\",\r\ndata: \"method\":\"a\"}\r\n\r\n")
	c.expect(`{"jsonrpc":"2.0", "method":"a"}`)
	close(own.done)
	m.next(m.gets).wantHeaders(t, "Last-Event-ID", "7", "Mcp-Session-Id", "first")

	// The server may close a call's stream, and be asked for the rest.
	c.send(call("1", "save", "{}"))
	v := m.post("save")
	v.events("id: c1\ndata:\n\ndata: " + request("1", "sampling/createMessage", "{}") + "\n\n")
	c.expect(request("1", "sampling/createMessage", "{}"))
	c.send(reply("1", `{"model":"m"}`))
	m.post(`"model":"m"`).answer(http.StatusAccepted, "")
	close(v.done)
	rest := m.next(m.gets)
	rest.wantHeaders(t, "Last-Event-ID", "c1")
	rest.events("data: " + reply("1", text("saved")) + "\n\n")
	c.expect(reply("1", text("saved")))

	c.send(call("2", "save", "{}"))
	v = m.post("save")
	c.send(cancellation("2"))
	m.post(cancellation("2")).answer(http.StatusAccepted, "")
	<-v.Context().Done()
}

func TestStdioServerIsStartedAgainForAnHTTPClient(t *testing.T) {
	p := newPuppet(t, "")
	s := newStage(t, open, proxy.Options{}, p.Server)
	greeting := s.post(hello)
	server, process := p.started()
	server.expect(hello)
	server.send(reply("0", welcome))
	session := []string{"Mcp-Session-Id", greeting.status(200)}
	pushed := s.do(http.MethodGet, "", session...)
	pushed.status(200)

	lost := s.post(call("1", "save", "{}"), session...)
	server.expectParts("save")
	process.Close()
	lost.status(200)
	lost.expectParts(`"id":1,"error"`, "may have run")
	server, _ = p.started()
	server.send(reply(idOf(server.expectParts(`"method":"initialize"`)), welcome))
	server.expect(initialized)
	pushed.expect(listChanged)
	s.post(ping, session...)
	server.expect(ping) // and not the call again
}

func TestNoSharedRevisionIsExplained(t *testing.T) {
	r := start(t, setup{})
	pass(r.client, r.server, hello)
	r.server.send(`{"jsonrpc":"2.0","id":0,"error":{"code":-32022,"message":"no","data":{"supported":["2026-07-28"]}}}`)
	r.client.expectParts(`"code":-32022`, `asks for MCP revision 2025-11-25, but the server speaks [\"2026-07-28\"]`, `"data":{"supported":["2026-07-28"]}`)
	pass(r.client, r.server, modern("1", "server/discover", ""))
	r.server.send(`{"jsonrpc":"2.0","id":1,"error":{"code":-32601,"message":"no"}}`)
	r.client.expectParts(`"code":-32601`, "asks for MCP revision 2026-07-28", "start with initialize")
	pass(r.client, r.server, modern("2", "vendor/thing", ""))
	pass(r.server, r.client, `{"jsonrpc":"2.0","id":2,"error":{"code":-32601,"message":"no"}}`)
}
