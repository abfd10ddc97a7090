package proxy

import (
	"context"
	"io"
	"log/slog"
	"sync"
	"time"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/tasks"
)

// A session is the conversation between one client and one server. One goroutine
// reads from each side. The two sides number their requests independently.
type session struct {
	ctx            context.Context
	id             string
	guard          *pep.Guard
	log            *slog.Logger
	client, server *writer
	roots          *roots
	holds          *holds
	queue          *queue // on its way to the server
	notices        *queue // the server's notifications and requests
	responses      *pool  // the server's, while they are checked
	requests       openRequests
	tasks          tasks.Tools
	batches        batches
	tools          toolLists
	undecided      sync.Map // the ID of a call that has not been forwarded, to its *context.CancelFunc
}

func newSession(ctx context.Context, guard *pep.Guard, roots *roots, client, server io.Writer, log *slog.Logger) *session {
	return &session{
		ctx: ctx, id: wire.NewID(time.Now()), guard: guard, log: log, roots: roots, holds: newHolds(ctx),
		tools: toolLists{expected: map[string]int{}, known: map[string]*knownTool{}, subscriptions: map[string]rawjson.Value{}},
		queue: newQueue(), notices: newQueue(), responses: newPool(),
		client: &writer{out: client, broken: make(chan struct{})},
		server: &writer{out: server, broken: make(chan struct{})},
	}
}

// answer gives the client the response to one of its requests.
func (s *session) answer(id, response rawjson.Value) {
	if !s.batches.settle(id, response) {
		s.client.send(response)
	}
}

// delivered is closed when the server is done, and all that it sent is passed on.
func (s *session) delivered(serverDone <-chan struct{}) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		<-serverDone
		<-s.notices.drained()
		s.responses.group.Wait()
	}()
	return done
}

// A writer writes whole messages, one at a time.
type writer struct {
	mu     sync.Mutex
	out    io.Writer
	broken chan struct{} // closed when a write fails
	line   []byte
}

func (w *writer) send(message []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if isClosed(w.broken) {
		return
	}
	line := append(append(w.line[:0], message...), '\n')
	// In valid JSON a carriage return is only space, but some readers end a line
	// there, and would find a message that was never checked.
	for i, b := range message {
		if b == '\r' {
			line[i] = ' '
		}
	}
	if _, err := w.out.Write(line); err != nil {
		close(w.broken)
	}
	if len(line) <= 64<<10 {
		w.line = line
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
