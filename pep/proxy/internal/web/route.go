package web

import (
	"net/http"
	"strings"

	"github.com/interlock/interlock/pep/proxy/internal/rpc"
)

// deliver puts a message on the stream of the request that it belongs to.
func (l *link) deliver(m rpc.Message) {
	if m.IsResponse() {
		if r := l.take(m.ID); r != nil {
			r.stream.offer(l.restore(m, r))
		} else if l.oneStream.Load() {
			l.unasked(m)
		}
	} else if r := l.requestOf(m); r != nil && r.stream.accepts {
		r.stream.offer(l.restore(m, r))
	} else if !l.modern() {
		l.unasked(m)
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
		for place := l.order.Back(); place != nil; place = place.Prev() {
			if r := place.Value.(*request); r.chatty {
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
			b.messages, b.size = b.messages[1:], b.size-len(b.messages[0].Text)
		}
	}
	l.mu.Unlock()
	if push != nil {
		push.offer(m)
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
	l.push, l.backlog = s, backlog{}
	l.mu.Unlock()
	defer func() {
		close(s.over)
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.push == s {
			l.push = nil
		}
	}()
	if old != nil {
		go old.offer(rpc.Message{})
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
		if m, ok := s.next(l.closed); !ok || m.Text == nil || !s.send(m.Text) {
			return
		}
	}
}
