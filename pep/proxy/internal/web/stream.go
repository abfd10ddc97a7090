package web

import (
	"net/http"
	"time"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep/proxy/internal/rpc"
)

const (
	eventStream = "text/event-stream"
	// heartbeat is the longest that a stream is silent.
	heartbeat = 15 * time.Second
	// writeTime is how long a client gets to take a message.
	writeTime = time.Minute
)

// A stream is the body of one HTTP response. Any goroutine may offer it messages.
type stream struct {
	w       http.ResponseWriter
	r       *http.Request
	accepts bool        // events
	events  *rpc.Writer // nil until they have begun
	offers  chan rpc.Message
	over    chan struct{}
}

func newStream(w http.ResponseWriter, r *http.Request) *stream {
	return &stream{w: w, r: r, accepts: acceptsEvents(r), offers: make(chan rpc.Message, 16), over: make(chan struct{})}
}

// offer takes an empty message for a response that will not come.
func (s *stream) offer(m rpc.Message) {
	select {
	case s.offers <- m:
	case <-s.over:
	}
}

// next sends heartbeats while it waits. It reports false if the client or the link is gone.
func (s *stream) next(closed <-chan struct{}) (m rpc.Message, ok bool) {
	for beat := time.Tick(heartbeat); ; {
		select {
		case m := <-s.offers:
			return m, true
		case <-beat:
			if s.accepts && !s.write(":", nil) {
				return m, false
			}
		case <-s.r.Context().Done():
			return m, false
		case <-closed:
			return m, false
		}
	}
}

func (s *stream) send(text rawjson.Value) bool { return s.write("event: message\ndata: ", text) }

func (s *stream) write(field string, text []byte) bool {
	if s.events == nil {
		s.w.Header().Set("Content-Type", eventStream)
		s.w.Header().Set("Cache-Control", "no-cache, no-transform")
		s.w.Header().Set("X-Accel-Buffering", "no")
		s.events = rpc.NewWriter(s.w)
	}
	defer s.limit()()
	return s.events.Write(field, text, "\n\n") == nil && http.NewResponseController(s.w).Flush() == nil
}

// end sends the last message, which is plain JSON if it is the only one.
func (s *stream) end(status int, text rawjson.Value) {
	if s.events != nil {
		s.send(text)
		return
	}
	defer s.limit()()
	reply(s.w, status, text)
}

// limit keeps a client that does not read from holding up its link for ever.
func (s *stream) limit() (lift func()) {
	control := http.NewResponseController(s.w)
	_ = control.SetWriteDeadline(time.Now().Add(writeTime)) // a writer without deadlines is its server's business
	return func() { _ = control.SetWriteDeadline(time.Time{}) }
}
