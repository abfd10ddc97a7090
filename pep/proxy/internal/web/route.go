package web

import (
	"net/http"
	"slices"
	"strings"

	"github.com/interlock/interlock/pep/proxy/internal/rpc"
)

// deliver puts a message on the stream of the request that it belongs to.
func (l *link) deliver(m rpc.Message) {
	if m.IsResponse() {
		if r := l.take(m.ID); r != nil {
			l.offer(r.stream, l.restore(m, r))
		} else if l.oneStream.Load() {
			if l.agreed() == "" {
				l.agree(m) // the first answer is to the handshake
			}
			l.unasked(m)
		}
	} else if r := l.requestOf(m); r != nil && r.stream.accepts {
		l.offer(r.stream, l.restore(m, r))
	} else if !l.modern() {
		l.unasked(m)
	}
}

// offer answers a request of the server's that the client cannot be given.
func (l *link) offer(s *stream, m rpc.Message) {
	err := s.offer(m)
	if err == nil {
		return
	}
	l.log.Warn("dropped a message from the server", "because", err)
	if m.IsRequest() {
		l.conn.Send(rpc.Dropped(m.ID, err))
	}
}

// requestOf returns nil for a message that is about the session. A stdio server does
// not say which request a log message or a question belongs to, so that goes with the newest.
func (l *link) requestOf(m rpc.Message) *request {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case m.Meta.Get(rpc.SubscriptionKey) != nil:
		return l.open[rpc.Key(m.Meta.Get(rpc.SubscriptionKey))]
	case m.Method == rpc.Progress:
		return l.tokens[rpc.Key(m.Params.Get("progressToken"))]
	case m.About != nil:
		return l.open[rpc.Key(m.About)]
	case m.Method == "notifications/message" || !l.modern() && (m.ID != nil || l.push == nil && !strings.HasSuffix(m.Method, "list_changed")):
		for element := l.order.Back(); element != nil; element = element.Prev() {
			if r := element.Value.(*request); r.takesNotices {
				return r
			}
		}
	}
	return nil
}

// restore undoes what expect has changed.
func (l *link) restore(m rpc.Message, r *request) rpc.Message {
	switch {
	case !l.modern():
	case m.IsResponse():
		if r.subscribes && m.At("result", "_meta", rpc.SubscriptionKey) != nil {
			m = m.Set(r.id, "result", "_meta", rpc.SubscriptionKey)
		}
		return m.Set(r.id, "id")
	case m.Meta.Get(rpc.SubscriptionKey) != nil:
		return m.Set(r.id, "params", "_meta", rpc.SubscriptionKey)
	case m.Method == rpc.Progress:
		return m.Set(r.token, "params", "progressToken")
	}
	return m
}

// A backlog is what waits for the client's GET. Past its bounds, the oldest is dropped.
type backlog struct {
	messages []rpc.Message
	size     int
}

const maxBacklog, maxBacklogSize = 256, 1 << 20

// unasked sends a message on the client's GET, now or when there is one.
func (l *link) unasked(m rpc.Message) {
	l.mu.Lock()
	push, b := l.push, &l.backlog
	if push == nil {
		b.messages, b.size = append(b.messages, m), b.size+len(m.Text)
		for len(b.messages) > maxBacklog || b.size > maxBacklogSize {
			b.size -= len(b.messages[0].Text)
			b.messages = slices.Delete(b.messages, 0, 1)
		}
	}
	l.mu.Unlock()
	if push != nil {
		l.offer(push, m)
	}
}

// listen serves a GET until it ends or another takes its place. With an endpoint, it is
// that of HTTP+SSE.
func (l *link) listen(s *stream, endpoint string) {
	if !s.accepts {
		refuse(s.w, http.StatusNotAcceptable, "A GET must accept "+eventStream+".")
		return
	}
	l.mu.Lock()
	old, waiting := l.push, l.backlog.messages
	l.push = s
	l.backlog = backlog{}
	l.mu.Unlock()
	defer func() {
		s.close()
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.push == s {
			l.push = nil
		}
	}()
	if old != nil {
		go l.offer(old, rpc.Message{})
	}
	if endpoint != "" {
		s.write("event: endpoint\ndata: ", []byte(endpoint))
	} else {
		s.write(":", nil)
	}
	for _, m := range waiting {
		s.send(m.Text)
	}
	for {
		if m, ok := s.next(l.closed); !ok || m.Text == nil || !s.pass(m) {
			return
		}
	}
}
