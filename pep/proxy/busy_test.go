package proxy_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/interlock/interlock/pep/proxy"
)

// bulk is more than a pipe and a socket hold, so a server that does not read is stuck in it.
var bulk = strings.Repeat("x", 12<<20)

var filler = `{"jsonrpc":"2.0","method":"notifications/filler","params":{"text":"` + bulk + `"}}`

// stalled returns the next process, which reads nothing until it is given a peer.
func (p *puppet) stalled() net.Conn {
	conn, err := p.listener.Accept()
	check(p.t, err)
	p.t.Cleanup(func() { conn.Close() })
	return conn
}

// taken returns once the proxy has read all that a stdio client has sent.
func taken(client *peer) {
	client.t.Helper()
	client.send("{")
	client.expectParts(`"code":-32700`)
}

// callsUntil returns the IDs of the requests that a server gets before the one with an ID.
func callsUntil(server *peer, last string) (ids []string) {
	server.t.Helper()
	for {
		switch id := idOf(server.next()); id {
		case last:
			return ids
		case "", `"ping"`:
		default:
			ids = append(ids, id)
		}
	}
}

// eachShape runs a test with one server, and with that server among others. Its tools have the prefix.
func eachShape(t *testing.T, test func(t *testing.T, s *stage, server *puppet, prefix string)) {
	t.Helper()
	for name, prefix := range map[string]string{"single": "", "merged": "a__"} {
		t.Run(name, func(t *testing.T) {
			server := newPuppet(t, "a")
			servers := []proxy.Server{server.Server}
			if prefix != "" {
				servers = append(servers, proxy.Server{Name: "dead", Command: []string{"/absent"}})
			}
			test(t, newStage(t, longHold, proxy.Options{}, servers...), server, prefix)
		})
	}
}

func TestCallsThatAreCancelledWhileTheServerIsBusyNeverRun(t *testing.T) {
	eachShape(t, func(t *testing.T, s *stage, server *puppet, prefix string) {
		t.Helper()
		client := s.client()
		client.send(call(`"first"`, prefix+"lookup", "{}"))
		conn := server.stalled()
		client.send(call(`"held"`, prefix+"send", "{}"))
		held := s.point.Await("pending")
		client.send(filler)
		client.send(call(`"approved"`, prefix+"send", `{"n":1}`))

		const queued = 600
		for id := range queued {
			client.send(call(strconv.Itoa(id), prefix+"lookup", "{}"))
		}
		if prefix == "" {
			client.send(ping)
			client.send(request(`"other"`, "jobs/start", "{}"))
		}
		client.send(cancellation(`"other"`))
		client.send(cancellation(`"held"`))
		s.point.Await("cancelled")
		if s.point.Answer(held, true) == nil {
			t.Error("a cancelled call was approved")
		}
		s.point.AnswerNext(true)
		client.send(cancellation(`"approved"`))
		for id := range queued {
			if id%200 != 7 {
				client.send(cancellation(strconv.Itoa(id)))
			}
		}
		client.send(call(`"last"`, prefix+"lookup", "{}"))
		taken(client)

		if got := fmt.Sprint(callsUntil(newPeer(t, "server", conn, conn), `"last"`)); got != `["first" 7 207 407]` {
			t.Errorf("the server got the calls %.200s", got)
		}
	})
}

func TestAnHTTPClientsCancelledCallNeverRuns(t *testing.T) {
	server := newPuppet(t, "")
	s := newStage(t, longHold, proxy.Options{}, server.Server)
	greeting := s.post(hello)
	conn := server.stalled()
	_, err := io.ReadFull(conn, make([]byte, len(hello)+1))
	check(t, err)
	fmt.Fprintln(conn, reply("0", welcome))
	session := []string{"Mcp-Session-Id", greeting.status(http.StatusOK)}
	s.post(filler, session...).status(http.StatusAccepted)

	cancelled := s.post(call("1", "lookup", "{}"), session...)
	s.point.AwaitAllowed("lookup tool.auto ")
	s.post(cancellation("1"), session...).status(http.StatusAccepted)
	cancelled.status(http.StatusOK)
	s.post(call("2", "lookup", "{}"), session...)
	if got := callsUntil(newPeer(t, "server", conn, conn), "2"); got != nil {
		t.Errorf("the server got the calls %s", got)
	}
	s.point.AwaitAllowed("lookup tool.auto cancelled", "lookup tool.auto ")
}

func TestACancelledCallIsNotPostedToABusyServer(t *testing.T) {
	_, client, server := remote(t, proxy.Options{})
	client.send(`{"jsonrpc":"2.0","method":"notifications/slow"}`)
	slow := server.post("notifications/slow")
	client.send(call("1", "lookup", "{}"))
	client.send(call("2", "lookup", "{}"))
	client.send(cancellation("1"))
	taken(client)
	slow.answer(http.StatusAccepted, "")
	for range 2 { // the other call and the notice, in either order
		if v := server.post(); idOf(v.body) == "1" {
			t.Errorf("the server got %s", v.body)
		}
	}
}

func TestTheProxyEndsWithItsClientWhileTheServerIsBusy(t *testing.T) {
	eachShape(t, func(t *testing.T, s *stage, server *puppet, prefix string) {
		t.Helper()
		in, out := s.pipes()
		client := newPeer(t, "client", in, out)
		client.send(call(`"first"`, prefix+"lookup", "{}"))
		server.stalled()
		client.send(filler)
		for id := range 600 {
			client.send(call(strconv.Itoa(id), prefix+"lookup", "{}"))
		}
		client.send(ping)
		check(t, out.Close())
		for line := client.next(); line != ""; line = client.next() { // until its output ends
			wantParts(t, line, `"id":`)
		}
	})
}

func TestPastTheBacklogRequestsAreRefusedAndCancellationsCount(t *testing.T) {
	server := newPuppet(t, "")
	client := newStage(t, longHold, proxy.Options{}, server.Server).client()
	conn := server.stalled()
	client.send(filler)
	const fitting = 10
	for id := range fitting + 1 {
		client.send(request(strconv.Itoa(id), "jobs/start", `{"text":"`+bulk+`"}`))
	}
	client.expectParts(fmt.Sprintf(`"id":%d,`, fitting), "already waiting for the server")
	for id := range fitting {
		client.send(cancellation(strconv.Itoa(id)))
	}
	client.send(call(`"small"`, "lookup", "{}"))
	taken(client)

	resumed := newPeer(t, "server", conn, conn)
	if got := callsUntil(resumed, `"small"`); got != nil {
		t.Errorf("the server got the requests %s", got)
	}
	pass(client, resumed, request(`"again"`, "jobs/start", `{"text":"`+bulk+`"}`))
}

func TestAClientThatDoesNotReadCanStillCancel(t *testing.T) {
	server := newPuppet(t, "")
	s := newStage(t, longHold, proxy.Options{}, server.Server)
	in, out := s.pipes()
	t.Cleanup(func() { in.(*os.File).Close() })
	client := &peer{t: t, name: "client", out: out}
	server.started()
	client.send(call("1", "send", "{}"))
	s.point.Await("pending")
	const refusals = 1000 // more than a pipe holds
	client.send(strings.Repeat("{\n", refusals) + cancellation("1"))
	s.point.Await("cancelled")

	client = newPeer(t, "client", in, out)
	for range refusals {
		client.expectParts(`"code":-32700`)
	}
}
