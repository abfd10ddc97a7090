package proxy_test

import (
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/interlock/interlock/pep/proxy"
)

func TestInvalidRevisionHeaderIsRefused(t *testing.T) {
	const header, own = "MCP-Protocol-Version", "2024-10-07"
	m := newMock(t)
	s := newStage(t, open, proxy.Options{}, m.Server)
	greeting := s.post(hello)
	m.post("initialize").result(`{"protocolVersion":"` + own + `"}`)
	session := []string{"Mcp-Session-Id", greeting.status(http.StatusOK)}
	for _, revision := range []string{"1900-01-01", "1.0", "latest"} {
		for _, method := range []string{http.MethodPost, http.MethodGet, http.MethodDelete} {
			s.do(method, initialized, append(session, header, revision)...).status(http.StatusBadRequest)
		}
		s.post(hello, header, revision).status(http.StatusBadRequest)
		s.do(http.MethodGet, "", header, revision).status(http.StatusBadRequest)
	}
	for _, revision := range []string{"", "2025-03-26", own} {
		answer := s.post(ping, append(session, header, revision)...)
		m.post("ping").result("{}")
		answer.status(http.StatusOK)
	}
}

func TestOpenRequestsGetAnErrorWhenTheOneServerDies(t *testing.T) {
	p := newPuppet(t, "")
	client := newStage(t, open, proxy.Options{}, p.Server).client()
	server, process := p.started()
	for _, line := range []string{call("1", "lookup", "{}"), call(`"two"`, "lookup", "{}"), request("3", "tools/list", "{}"), call("4", "lookup", "{}"), cancellation("4")} {
		pass(client, server, line)
	}
	server.send(reply("1", text("done")))
	check(t, process.Close())
	got := map[string]bool{}
	for line := range client.lines {
		got[idOf(line)] = strings.Contains(line, "The request may have run")
	}
	if lost, answered := got["1"]; len(got) != 3 || !answered || lost || !got[`"two"`] || !got["3"] {
		t.Errorf("these were answered, and with an error: %v", got)
	}
}

func TestACallThatMayHaveRunGivesNothingBack(t *testing.T) {
	p := newPuppet(t, "")
	s := newStage(t, "tools: {pay: {budget: {limit: 1, give_back: true}}}", proxy.Options{}, p.Server)
	client := s.client()
	server, process := p.started()
	pass(client, server, call("1", "pay", "{}"))
	check(t, process.Close())
	client.expectParts("may have run")
	s.point.AwaitAllowed("pay tool.auto cancelled")
	again := s.client()
	again.send(call("2", "pay", "{}"))
	again.expectParts("tool.budget")
}

func TestLargeAnswersOfAServerOverHTTPAllArrive(t *testing.T) {
	_, client, server := remote(t, proxy.Options{})
	const calls = 8
	result := text(strings.Repeat("a b ", 50_000))
	for id := range calls {
		client.send(call(strconv.Itoa(id), "lookup", "{}"))
	}
	for id := range calls {
		if v := server.post("lookup"); id%2 == 0 {
			v.result(result)
		} else { // its stream stays open, and must keep no other waiting
			v.events("data: " + reply(idOf(v.body), result) + "\n\n")
		}
	}
	for range calls {
		client.expectParts(result)
	}
}
