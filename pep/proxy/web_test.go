package proxy_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/interlock/interlock/pep/proxy"
)

// session starts a legacy session of a caller, and returns its headers.
func (s *stage) session(m *mock, caller string) []string {
	s.t.Helper()
	greeting := s.post(hello, "Caller", caller)
	m.post("initialize").result(welcome)
	return []string{"Caller", caller, "Mcp-Session-Id", greeting.status(200)}
}

func TestSessionBelongsToItsCaller(t *testing.T) {
	m := newMock(t)
	s := newStage(t, open, proxy.Options{}, m.Server)
	own := s.session(m, "a")
	for _, method := range []string{http.MethodPost, http.MethodGet, http.MethodDelete} {
		s.do(method, ping, append(own, "Caller", "b")...).status(404)
		s.do(method, ping, append(own, "Role", "admin")...).status(404)
	}
	s.post(ping, "Caller", "a").status(400)
	answer := s.post(ping, own...)
	m.post("ping").result("{}")
	answer.status(200)
	s.do(http.MethodDelete, "", own...).status(204)
	s.post(ping, own...).status(404)

	refused := s.post(hello)
	m.post("initialize").answer(http.StatusServiceUnavailable, "")
	if session := refused.status(200); session != "" {
		t.Errorf("a failed handshake got the session %s", session)
	}
	refused.expectParts(`"id":0,"error"`, "HTTP 503")
}

func TestTaskBelongsToItsCaller(t *testing.T) {
	m := newMock(t)
	s := newStage(t, open, proxy.Options{}, m.Server)
	a, aAgain, b := s.session(m, "a"), s.session(m, "a"), s.session(m, "b")
	started := s.post(call("1", "work", "{}"), a...)
	m.post("work").result(`{"task":{"taskId":"t1"}}`)
	started.status(200)

	for _, body := range []string{
		request("2", "tasks/get", `{"taskId":"t1"}`), request("2", "tasks/result", `{"taskId":"t1"}`), request("2", "tasks/cancel", `{"taskId":"t1"}`),
		request("2", "tasks/update", `{"taskId":"t1"}`), request("2", "subscriptions/listen", `{"notifications":{"taskIds":["t1"]}}`),
	} {
		refused := s.post(body, b...)
		refused.status(200)
		refused.expectParts("Unknown task")
		answer := s.post(body, aAgain...)
		m.post(body).result("{}")
		answer.status(200)
	}
	s.post(request("3", "tasks/get", `{"taskId":"own","TaskID":"t1"}`), b...).status(400)
	s.post(request("3", "Tasks/Get", `{"taskId":"t1"}`), b...).status(400)
	for want, caller := range map[string][]string{`[{"taskId":"t1"}]`: a, `[]`: b} {
		listed := s.post(request("4", "tasks/list", "{}"), caller...)
		m.post("tasks/list").result(`{"tasks":[{"taskId":"t1"},{"taskId":"t2"}]}`)
		listed.status(200)
		listed.expect(reply("4", `{"tasks":`+want+`}`))
	}

	// Nor does the list come under another request's ID.
	other := s.post(request("5", "vendor/thing", "{}"), b...)
	m.post("vendor/thing").result(`{"tasks":[{"taskId":"t1"},"wash up"]}`)
	other.status(200)
	other.expect(reply("5", `{"tasks":["wash up"]}`))
}

func TestWhatAServerSendsFindsItsStream(t *testing.T) {
	p := newPuppet(t, "")
	s := newStage(t, open, proxy.Options{}, p.Server)
	greeting := s.post(hello)
	server, _ := p.started()
	server.expect(hello)
	server.send(reply("0", welcome))
	session := []string{"Mcp-Session-Id", greeting.status(200)}

	first := s.post(request("1", "tools/call", `{"name":"a","_meta":{"progressToken":5}}`), session...)
	server.expectParts(`"name":"a"`)
	second := s.post("["+call("2", "b", "{}")+",7,"+initialized+"]", session...)
	server.expectParts(`"name":"b"`)
	server.expect(initialized)
	s.post(call("2", "again", "{}"), session...).status(200)

	const progress = `{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":5,"progress":1}}`
	question := request("1", "elicitation/create", `{"message":"sure?"}`)
	server.send(listChanged + "\n" + progress + "\n" + question)
	first.status(200)
	first.expect(progress)
	second.status(200)
	second.expect(question)
	s.post(reply("1", `{"action":"accept"}`), session...).status(202)
	server.expectParts("accept")
	server.send(reply("2", text("b")))
	second.expectParts("-32600", reply("2", text("b")))

	pushed := s.do(http.MethodGet, "", session...)
	pushed.status(200)
	pushed.expect(listChanged) // it has waited for the stream
	s.post(cancellation("1"), session...).status(202)
	server.expect(cancellation("1"))
	first.expectEnd()
}

func TestBadBodyFailsAlone(t *testing.T) {
	m := newMock(t)
	s := newStage(t, open, proxy.Options{MaxMessageSize: 100_000}, m.Server)
	session := s.session(m, "")
	large := s.post(call("1", "save", `{"a":"`+strings.Repeat("x", 100_000)+`"}`), session...)
	large.status(413)
	large.expectParts(`"id":1,`, "100000 bytes")
	s.post(call("1", "save", strings.Repeat("[", 20_000)+strings.Repeat("]", 20_000)), session...).status(400)
	s.post("{", session...).status(400)
	s.post(ping, append(session, "Content-Type", "text/plain")...).status(415)
	answer := s.post("\uFEFF"+strings.ReplaceAll(ping, ",", ",\r\n"), session...)
	m.post("ping").result("{}")
	answer.status(200)
}
