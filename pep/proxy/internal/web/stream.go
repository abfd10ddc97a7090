package web

import (
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/internal/share"
	"github.com/interlock/interlock/pep/proxy/internal/rpc"
)

const (
	eventStream = "text/event-stream"
	// heartbeat is the longest that a stream is silent.
	heartbeat = 15 * time.Second
	// writeTime is how long a client gets to take a message.
	writeTime = share.TransferTime
	// maxUnread is the most bytes that the streams of all clients hold.
	maxUnread = 128 << 20
)

var errUnread = fmt.Errorf("%d MiB of messages are already waiting for clients to read them", maxUnread>>20)

// A stream is the body of one HTTP response. Any goroutine may offer it messages.
type stream struct {
	w       http.ResponseWriter
	r       *http.Request
	accepts bool        // events
	events  *rpc.Writer // nil until they have begun
	offers  chan rpc.Message
	over    chan struct{}

	unread share.Account
	mu     sync.Mutex
	held   int // on that account
	closed bool
}

func newStream(w http.ResponseWriter, r *http.Request, unread share.Account) *stream {
	return &stream{w: w, r: r, accepts: acceptsEvents(r), offers: make(chan rpc.Message, 16), over: make(chan struct{}), unread: unread}
}

// offer takes an empty message for a response that will not come. If there is no room for
// a message, a response becomes an error, and any other is lost.
func (s *stream) offer(m rpc.Message) (err error) {
	if !s.hold(m) {
		if !m.IsResponse() {
			return errUnread
		}
		m, err = rpc.Dropped(m.ID, errUnread), errUnread
	}
	select {
	case s.offers <- m:
	case <-s.over:
	}
	return err
}

// freeSize is the size up to which the number of open requests bounds messages well enough.
const freeSize = 1 << 10

func weight(m rpc.Message) int { return max(len(m.Text)-freeSize, 0) }

func (s *stream) hold(m rpc.Message) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed || weight(m) == 0 {
		return true
	}
	if !s.unread.Take(weight(m)) {
		return false
	}
	s.held += weight(m)
	return true
}

// pass sends a message that next has returned, and makes room for others.
func (s *stream) pass(m rpc.Message) bool {
	sent := s.send(m.Text)
	s.mu.Lock()
	defer s.mu.Unlock()
	size := min(weight(m), s.held) // an error in place of a response was not counted
	s.held -= size
	s.unread.Give(size)
	return sent
}

// close is for when nothing more is written.
func (s *stream) close() {
	close(s.over)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.unread.Give(s.held)
	s.held = 0
	s.closed = true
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
