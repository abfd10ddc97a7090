package proxy_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/interlock/interlock/internal/pdptest"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/proxy"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A stage is a proxy of any shape, with a real decision point.
type stage struct {
	*proxy.Proxy
	t     *testing.T
	point *pdptest.Point
	log   *syncBuffer
	url   string
}

type callerKey struct{}

// newStage merges the servers if there are several.
func newStage(t *testing.T, settings string, options proxy.Options, servers ...proxy.Server) *stage {
	t.Helper()
	s := &stage{t: t, point: pdptest.Embedded(t, settings), log: new(syncBuffer)}
	options.Logger = slog.New(slog.NewTextHandler(s.log, nil))
	guard := pep.New(s.point, pep.WithRoot("/srv"), pep.WithLogger(options.Logger), pep.WithTimeout(time.Minute),
		pep.WithPrincipal(func(ctx context.Context) *pb.Principal {
			caller, _ := ctx.Value(callerKey{}).(*pb.Principal)
			return caller
		}))
	var err error
	if len(servers) == 1 {
		s.Proxy, err = proxy.New(guard, servers[0], options)
	} else {
		s.Proxy, err = proxy.Merge(guard, servers, options)
	}
	check(t, err)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		caller := &pb.Principal{Id: r.Header.Get("Caller"), Roles: r.Header.Values("Role")}
		s.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, caller)))
	}))
	s.url = web.URL + "/mcp"
	t.Cleanup(func() {
		s.Close()
		web.Close()
		if t.Failed() {
			t.Log(s.log)
		}
	})
	return s
}

// pipes returns the ends of a stdio client.
func (s *stage) pipes() (io.Reader, io.WriteCloser) {
	stdin, toProxy, err := os.Pipe()
	check(s.t, err)
	fromProxy, stdout, err := os.Pipe()
	check(s.t, err)
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() {
		defer stdout.Close()
		_, err := s.Stdio(ctx, stdin, stdout)
		done <- err
	}()
	s.t.Cleanup(func() {
		cancel()
		check(s.t, <-done)
		toProxy.Close()
	})
	return fromProxy, toProxy
}

func (s *stage) client() *peer {
	in, out := s.pipes()
	return newPeer(s.t, "client", in, out)
}

// A puppet is a stdio server whose part the test plays, once for each process.
type puppet struct {
	proxy.Server
	t        *testing.T
	listener net.Listener
}

func newPuppet(t *testing.T, name string) *puppet {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { listener.Close() })
	command := []string{os.Args[0], "puppet", listener.Addr().String()}
	return &puppet{proxy.Server{Name: name, Command: command, Env: []string{"GORACE=atexit_sleep_ms=0"}}, t, listener}
}

// started returns the next process, and what ends it.
func (p *puppet) started() (*peer, io.Closer) {
	conn, err := p.listener.Accept()
	check(p.t, err)
	p.t.Cleanup(func() { conn.Close() })
	return newPeer(p.t, "server "+p.Name, conn, conn), conn
}

// A mock is an HTTP server whose part the test plays. It has no stream of its own
// unless the test reads gets.
type mock struct {
	proxy.Server
	t           *testing.T
	posts, gets chan *visit
}

// A visit is a request to a mock, which stays open until the test ends it.
type visit struct {
	*http.Request
	body string
	w    http.ResponseWriter
	done chan struct{}
}

func newMock(t *testing.T) *mock {
	t.Helper()
	m := &mock{t: t, posts: make(chan *visit, 100), gets: make(chan *visit, 100)}
	over := make(chan struct{})
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		v := &visit{r, string(body), w, make(chan struct{})}
		switch r.Method {
		case http.MethodDelete:
			return
		case http.MethodGet:
			m.gets <- v
		default:
			m.posts <- v
		}
		select {
		case <-v.done:
		case <-over:
		}
	}))
	t.Cleanup(func() {
		close(over)
		web.Close()
	})
	m.URL, m.Transport = web.URL+"/mcp?key=hunter2", "http"
	return m
}

func (m *mock) next(visits chan *visit, parts ...string) *visit {
	m.t.Helper()
	select {
	case v := <-visits:
		wantParts(m.t, v.body, parts...)
		return v
	case <-time.After(time.Minute):
		m.t.Fatalf("the server got no %s", parts)
		return nil
	}
}

func (m *mock) post(parts ...string) *visit {
	m.t.Helper()
	return m.next(m.posts, parts...)
}

func (v *visit) answer(status int, body string) {
	v.w.Header().Set("Content-Type", "application/json")
	v.w.WriteHeader(status)
	fmt.Fprint(v.w, body)
	close(v.done)
}

// result answers with the request's own ID.
func (v *visit) result(result string) { v.answer(http.StatusOK, reply(idOf(v.body), result)) }

func (v *visit) events(text string) {
	v.w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprint(v.w, text)
	v.w.(http.Flusher).Flush()
}

func idOf(message string) string { return between(message, `"id":`, ",") }

func between(text, before, after string) string {
	_, text, _ = strings.Cut(text, before)
	text, _, _ = strings.Cut(text, after)
	return text
}

func wantParts(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Fatalf("got\n%.1000s\nwithout %s", got, part)
		}
	}
}

// A posted is a request to the proxy. Its lines are the messages of its response,
// after one with the status and the session.
type posted struct {
	*peer
	cancel func()
}

// do takes headers as pairs of name and value.
func (s *stage) do(method, body string, headers ...string) posted {
	ctx, cancel := context.WithCancel(s.t.Context())
	r, err := http.NewRequestWithContext(ctx, method, s.url, strings.NewReader(body))
	check(s.t, err)
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set("Accept", "application/json, text/event-stream")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	p := &peer{t: s.t, name: "client", lines: make(chan string, 100)}
	go func() {
		defer close(p.lines)
		response, err := http.DefaultClient.Do(r)
		if err != nil {
			return
		}
		defer response.Body.Close()
		p.lines <- fmt.Sprint(response.StatusCode, " ", response.Header.Get("Mcp-Session-Id"))
		for lines := bufio.NewScanner(response.Body); lines.Scan(); {
			if line := strings.TrimPrefix(lines.Text(), "data: "); strings.IndexAny(line, "{[") == 0 {
				p.lines <- line
			}
		}
	}()
	return posted{p, cancel}
}

func (s *stage) post(body string, headers ...string) posted {
	return s.do(http.MethodPost, body, headers...)
}

// status returns the session's ID, if the response has one.
func (p posted) status(want int) string {
	p.t.Helper()
	got, session, _ := strings.Cut(p.next(), " ")
	if got != fmt.Sprint(want) {
		p.t.Fatalf("got the status %s, want %d: %s", got, want, p.next())
	}
	return session
}

const (
	open        = "default: allow\n"
	hello       = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{}}}`
	initialized = `{"jsonrpc":"2.0","method":"notifications/initialized"}`
	welcome     = `{"protocolVersion":"2025-11-25","capabilities":{"tools":{"listChanged":true}}}`
)

func modern(id, method, params string) string { return request(id, method, "{"+params+modernMeta+"}") }

func modernHeaders(method string, more ...string) []string {
	return append([]string{"MCP-Protocol-Version", "2026-07-28", "Mcp-Method", method}, more...)
}
