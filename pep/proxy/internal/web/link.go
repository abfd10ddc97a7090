package web

import (
	"container/list"
	"errors"
	"log/slog"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep/proxy/internal/rpc"
)

// A link is a legacy session, or all the modern requests of one caller.
type link struct {
	linkKey
	conn   rpc.Conn
	log    *slog.Logger
	closed chan struct{}
	// oneStream says that the client speaks HTTP+SSE.
	oneStream atomic.Bool

	// The lock of links guards these.
	users int
	idle  *time.Timer
	used  time.Time

	mu       sync.Mutex
	open     map[string]*request // by the ID that the server knows
	tokens   map[string]*request // by the progress token that it knows
	order    list.List           // of the same, oldest first
	serial   int
	revision string  // in the answer to the handshake
	push     *stream // the client's GET
	backlog  backlog
}

// A request is one of the client's that is open.
type request struct {
	stream *stream
	// Modern requests of one caller share a server, which knows them by other IDs
	// and, if two have one token, tokens.
	id, sentID, token, sentToken rawjson.Value
	// takesNotices says that its stream can take what the server does not tie to any.
	takesNotices, subscribes bool
	element                  *list.Element
}

func (l *link) modern() bool { return l.session == "" }

func (l *link) agree(greeting rpc.Message) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.revision = rpc.String(greeting.At("result", "protocolVersion"))
}

func (l *link) agreed() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.revision
}

// exchange sends what came in a POST, and writes what comes back for it. It reports
// whether every request succeeded.
func (l *link) exchange(s *stream, in rpc.Intake) (succeeded bool) {
	var awaited []*request
	var accepted []rpc.Message
	for _, m := range in.Messages {
		if m.IsRequest() {
			r, err := l.expect(s, &m)
			if err != nil {
				in.Refusals = append(in.Refusals, rpc.Refuse(l.log, m.ID, rpc.CodeInvalidRequest, err))
				continue
			}
			awaited = append(awaited, r)
		}
		accepted = append(accepted, m)
	}
	var responses []rawjson.Value
	for _, refusal := range in.Refusals {
		responses = append(responses, refusal.Text)
	}
	if len(awaited)+len(responses) == 0 {
		l.send(accepted)
		s.w.WriteHeader(http.StatusAccepted)
		return true
	}
	sent := make(chan struct{})
	go func() { // since an answer may come at once, and wait for the stream
		defer close(sent)
		l.send(accepted)
	}()
	defer func() {
		s.close()
		<-sent
		l.abandon(awaited)
	}()

	succeeded, streamed, status := true, false, http.StatusOK
	for open := len(awaited); open > 0; {
		switch m, ok := s.next(l.closed); {
		case !ok && s.events == nil:
			refuse(s.w, http.StatusServiceUnavailable, "The session has ended before the answer came.")
			return false
		case !ok:
			return false
		case m.Method != "":
			if !s.pass(m) {
				return false
			}
		case m.Text == nil:
			open--
		default:
			open--
			succeeded = succeeded && !m.Failed()
			responses = append(responses, m.Text)
			if accepted[0].Method == rpc.Initialize {
				l.agree(m)
			}
			streamed = m.Streamed
			if l.modern() {
				status = statusOf(accepted[0].Method, m)
			}
		}
	}
	if !succeeded && accepted[0].Method == rpc.Initialize {
		s.w.Header().Del(mcp.HeaderSessionID)
	}
	switch {
	case len(responses) == 0:
		s.write(":", nil)
	case in.IsBatch:
		s.end(status, rawjson.Array(responses))
	case streamed && s.accepts && status == http.StatusOK:
		s.send(responses[0])
	default:
		s.end(status, responses[0])
	}
	return succeeded
}

// sendAll is for HTTP+SSE, where all comes back on the one stream.
func (l *link) sendAll(in rpc.Intake) {
	l.oneStream.Store(true)
	for _, refusal := range in.Refusals {
		l.unasked(refusal)
	}
	l.send(in.Messages)
}

func (l *link) send(messages []rpc.Message) {
	for _, m := range messages {
		l.conn.Send(m)
		if m.Method != rpc.Cancelled {
			continue
		}
		if r := l.take(m.Params.Get("requestId")); r != nil {
			l.offer(r.stream, rpc.Message{})
		}
	}
}

// maxOpen is the most requests that a link has open.
const maxOpen = 10_000

// expect notes a request, and changes it to how the server must get it.
func (l *link) expect(s *stream, m *rpc.Message) (*request, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	r := &request{stream: s, id: m.ID, token: m.Token(), takesNotices: s.accepts, subscribes: m.Method == rpc.Listen}
	l.serial++
	if l.modern() {
		r.takesNotices = s.accepts && !r.subscribes && m.Meta.Get("io.modelcontextprotocol/logLevel") != nil
		*m = m.Set(rawjson.Value(strconv.Itoa(l.serial)), "id")
		if r.token != nil && l.tokens[rpc.Key(r.token)] != nil {
			*m = m.Set(rpc.OwnID(), "params", "_meta", "progressToken")
		}
	}
	r.sentID, r.sentToken = m.ID, m.Token()
	switch {
	case l.open[rpc.Key(m.ID)] != nil:
		return nil, errors.New("an open request has the same id")
	case len(l.open) >= maxOpen:
		m.ID = r.id
		return nil, errors.New("too many requests are open")
	case r.token != nil:
		l.tokens[rpc.Key(r.sentToken)] = r
	}
	l.open[rpc.Key(m.ID)] = r
	r.element = l.order.PushBack(r)
	return r, nil
}

// take returns the request that the server knows by an ID, or nil, and forgets it.
func (l *link) take(id rawjson.Value) *request {
	l.mu.Lock()
	defer l.mu.Unlock()
	key, _ := rpc.Find(l.open, id)
	r := l.open[key]
	if r != nil {
		l.forget(r)
	}
	return r
}

// forget needs the lock.
func (l *link) forget(r *request) (wasOpen bool) {
	if l.open[rpc.Key(r.sentID)] != r {
		return false
	}
	delete(l.open, rpc.Key(r.sentID))
	l.order.Remove(r.element)
	if l.tokens[rpc.Key(r.sentToken)] == r {
		delete(l.tokens, rpc.Key(r.sentToken))
	}
	return true
}

// abandon forgets the requests of a stream that has closed. That cancels a modern
// one, while a legacy one goes on.
func (l *link) abandon(requests []*request) {
	for _, r := range requests {
		l.mu.Lock()
		wasOpen := l.forget(r)
		l.mu.Unlock()
		if wasOpen && l.modern() {
			l.conn.Send(rpc.Cancel(r.sentID))
		}
	}
}
