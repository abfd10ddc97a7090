package upstream

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/http/httptrace"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/interlock/interlock/internal/bearer"
	"github.com/interlock/interlock/internal/login"
	"github.com/interlock/interlock/pep/proxy/internal/rpc"
)

// noticeTime is how long a server gets to accept a message that needs no answer.
const noticeTime = 10 * time.Second

const eventStream = "text/event-stream"

var client = sync.OnceValue(func() *http.Client {
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true,
		MaxIdleConnsPerHost: 64, IdleConnTimeout: 90 * time.Second, TLSHandshakeTimeout: noticeTime,
		HTTP2: &http.HTTP2Config{MaxReceiveBufferPerStream: 256 << 10}, // what a response holds while it is not read
	}
	return &http.Client{Transport: transport, CheckRedirect: login.RedirectInOrigin}
})

// A remote is one session with a server that has a URL. Only responses may be sent
// from more than one goroutine.
type remote struct {
	receiver
	server    Server
	lost      func(error)
	life      context.Context
	end       context.CancelFunc
	listening bool
	turns     chan struct{}          // of its paced bodies
	endpoint  atomic.Pointer[string] // where HTTP+SSE takes messages, once its stream is open

	mu                     sync.Mutex
	url, session, revision string
	exchanges              map[string]*exchange
}

func newRemote(life context.Context, server Server, r receiver, lost func(error)) *remote {
	remote := &remote{receiver: r, server: server, lost: lost, url: server.URL, exchanges: map[string]*exchange{}, turns: make(chan struct{}, maxTurns)}
	remote.life, remote.end = context.WithCancel(context.WithoutCancel(life))
	return remote
}

func (r *remote) Send(m rpc.Message) {
	switch {
	case m.IsWithdrawn():
	case r.server.Transport == SSE || r.endpoint.Load() != nil:
		r.sendLegacy(m)
	case m.Method == rpc.Initialize && m.ID != nil && !m.IsModern():
		r.initialize(m)
	case m.IsRequest():
		x := r.begin(m)
		go func() { x.finish(r.post(untilWritten(x.ctx, m, x.cancel), m)) }()
	case m.IsResponse():
		go r.notify(m)
	case m.Method == rpc.Cancelled:
		r.cancel(m)
	default:
		r.notify(m)
		if m.Method == rpc.Initialized && !r.listening {
			r.listening = true
			go r.listen()
		}
	}
}

// untilWritten returns the context for a POST, and calls abort if its message is withdrawn
// before it is written. A busy server can take long to accept a connection.
func untilWritten(ctx context.Context, m rpc.Message, abort context.CancelFunc) context.Context {
	if m.Wanted == nil {
		return ctx
	}
	stop := context.AfterFunc(m.Wanted, abort)
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteHeaders: func() { stop() }})
}

// Close ends the session at the server too.
func (r *remote) Close(context.Context) {
	r.end()
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if address, header := r.sessionHeader(); header.Get(mcp.HeaderSessionID) != "" {
		if response, err := r.do(ctx, http.MethodDelete, address, header, rpc.Message{}); err == nil {
			response.Body.Close()
		}
	}
}

func (r *remote) sessionHeader() (address string, header http.Header) {
	r.mu.Lock()
	defer r.mu.Unlock()
	header = http.Header{}
	if r.session != "" {
		header.Set(mcp.HeaderSessionID, r.session)
	}
	if r.revision != "" {
		header.Set(mcp.HeaderProtocolVersion, r.revision)
	}
	return r.url, header
}

// post builds a modern request's headers from its body, as that now is.
func (r *remote) post(ctx context.Context, m rpc.Message) (*http.Response, error) {
	address, header := r.sessionHeader()
	if m.IsModern() {
		header = http.Header{mcp.HeaderProtocolVersion: {rpc.String(m.Meta.Get(rpc.RevisionKey))}, mcp.HeaderMethod: {m.Method}}
		if key := m.NameKey(); key != "" {
			name, _ := mcp.EncodeHeaderValue(rpc.String(m.Params.Get(key))) // any string can be encoded
			header.Set(mcp.HeaderName, name)
		}
		maps.Copy(header, m.Header)
	}
	for name, value := range map[string]string{"Traceparent": m.Trace.GetTraceparent(), "Tracestate": m.Trace.GetTracestate()} {
		if value != "" {
			header.Set(name, value)
		}
	}
	header.Set("Accept", "application/json, "+eventStream)
	return r.do(ctx, http.MethodPost, address, header, m)
}

func (r *remote) send(ctx context.Context, method, address string, header http.Header, body []byte, token string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	var response *http.Response
	if err == nil {
		maps.Copy(request.Header, r.server.Header)
		maps.Copy(request.Header, header)
		request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
		if body != nil {
			request.Header.Set("Content-Type", "application/json")
		}
		if token != "" {
			request.Header.Set("Authorization", "Bearer "+token)
		}
		response, err = client().Do(request)
	}
	return response, bearer.WithoutURL(err)
}

func (r *remote) notify(m rpc.Message) {
	ctx, cancel := context.WithTimeout(r.life, noticeTime)
	defer cancel()
	response, err := r.post(ctx, m)
	if err == nil {
		defer response.Body.Close()
		err = r.refusal(response)
	}
	if errors.Is(err, errForgotten) {
		r.lost(err)
	} else if err != nil && r.life.Err() == nil {
		r.Log.Warn("the server did not take a message", "because", err)
	}
}

var errForgotten = errors.New("it has forgotten the session")

// A statusError is an answer whose status is not a success.
type statusError struct {
	status int
	body   []byte
}

func (e *statusError) Error() string {
	text := fmt.Sprintf("it answered HTTP %d %s", e.status, http.StatusText(e.status))
	if e.status == http.StatusUnauthorized || e.status == http.StatusForbidden {
		text += " to the proxy's credentials"
	}
	return text
}

// refusal returns nil for a success.
func (r receiver) refusal(response *http.Response) error {
	if response.StatusCode/100 == 2 {
		return nil
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10)) // the status says enough without it
	// The specification wants 404, but many servers copy an example that answers 400.
	unknown := response.StatusCode == http.StatusBadRequest && bytes.Contains(bytes.ToLower(body), []byte("session id"))
	if (response.StatusCode == http.StatusNotFound || unknown) && response.Request.Header.Get(mcp.HeaderSessionID) != "" {
		return errForgotten
	}
	return &statusError{response.StatusCode, r.Login.Hide(body)}
}

func isStream(response *http.Response) bool {
	media, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	return media == eventStream
}

// stream opens the server's own stream, or resumes any.
func (r *remote) stream(ctx context.Context, lastID string) (*http.Response, error) {
	address, header := r.sessionHeader()
	header.Set("Accept", eventStream)
	if lastID != "" {
		header.Set(mcp.HeaderLastEventID, lastID)
	}
	response, err := r.do(ctx, http.MethodGet, address, header, rpc.Message{})
	if err != nil {
		return nil, err
	}
	if err = r.refusal(response); err == nil && !isStream(response) {
		err = &statusError{status: response.StatusCode}
	}
	if err != nil {
		return nil, errors.Join(err, response.Body.Close())
	}
	return response, nil
}

// listen keeps the server's own stream open, if it has one.
func (r *remote) listen() {
	var at cursor
	for opened, delay := false, time.Duration(0); ; delay = longer(delay) {
		if !sleep(r.life, max(delay, at.retry)) {
			return
		}
		response, err := r.stream(r.life, at.lastID)
		refused, isRefused := errors.AsType[*statusError](err)
		switch forgotten := errors.Is(err, errForgotten); {
		case err == nil:
			opened = true
			delay = 0
			r.events(r.pace(r.life, response), &at, nil)
			response.Body.Close()
		case neededIn(err) != nil:
			for !neededIn(err).IsMet() && sleep(r.life, loginPoll) {
				delay = 0
			}
		case forgotten && opened:
			r.lost(errForgotten)
			return
		case forgotten || isRefused && !opened && refused.status < http.StatusInternalServerError:
			return
		case isRefused:
			at.lastID = ""
		}
	}
}

// sleep reports whether the time passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}
