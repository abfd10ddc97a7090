package session

import (
	"context"
	"fmt"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/proxy/internal/rpc"
)

// Send takes a message that [rpc.Take] has understood.
func (s *session) Send(m rpc.Message) {
	if m.Sender != nil {
		s.latest.Store(s.Guard.With(m.Sender))
	}
	if m.Method == rpc.Cancelled { // it takes effect now, however long the notice itself must wait
		id := m.Params.Get("requestId")
		s.backlog.withdraw(rpc.Key(id))
		s.requests.withdraw(id)
	}
	switch {
	case m.IsResponse() && (s.roots.answered(m) || s.toClient.Take(m)): // the proxy's own
	case m.ID == nil && m.IsGuarded():
		s.Log.Warn("dropped a request without an id, which could not be answered", "method", m.Method)
	case m.IsCall() && !isNamed(m):
		s.client(rpc.Refuse(s.Log, m.ID, rpc.CodeInvalidParams, fmt.Errorf("params.%s must be a string", m.NameKey())))
	case m.Method == "tasks/result" && m.IsModern():
		s.client(rpc.Failure(m.ID, rpc.CodeNoMethod, "This revision has no tasks/result."))
	case s.Shared && s.namesOthersTask(m):
		s.client(rpc.Failure(m.ID, rpc.CodeInvalidParams, "Unknown task"))
	default:
		s.admit(m)
	}
}

func isNamed(call rpc.Message) bool {
	_, named := rawjson.Text(call.Params.Get(call.NameKey()))
	return named
}

// admit starts a message on its way to the server, if the backlog has room for it.
func (s *session) admit(m rpc.Message) {
	switch done, ok := s.backlog.reserve(m); {
	case !ok && m.IsRequest():
		s.client(rpc.Refuse(s.Log, m.ID, rpc.CodeInternal, errBusy))
	case !ok:
		s.Log.Warn("dropped a message from the client", "method", m.Method, "because", errBusy)
	case m.IsCall():
		s.call(m, done)
	default:
		s.relay(m, done)
	}
}

// relay passes on a message that needs no decision, and then calls done.
func (s *session) relay(m rpc.Message, done func()) {
	s.observe(m)
	if m.IsRequest() {
		info := s.infoOf(m)
		m.Wanted, info.withdraw = context.WithCancel(s.wanted)
		done = onceOver(m.Wanted, done)
		if !s.opens(m, info) {
			done()
			return
		}
	}
	write := func() {
		defer done()
		s.server.Send(m)
	}
	switch {
	case m.IsResponse() || m.Method == "ping": // they must not wait behind a slow decision
		s.outbox.later(write)
	case m.Method == rpc.Cancelled:
		s.queue.then(func() {
			info := s.requests.cancel(m.Params.Get("requestId"))
			s.outbox.later(func() {
				write()
				s.ended(info, pep.OutcomeCancelled)
			})
		})
	default:
		s.queue.then(func() { s.outbox.later(write) })
	}
}

// onceOver puts off done until a request is no longer wanted. Its text is kept until it is answered.
func onceOver(wanted context.Context, done func()) func() {
	return func() { context.AfterFunc(wanted, done) }
}

// observe notes what a message says of the client.
func (s *session) observe(m rpc.Message) {
	switch m.Method {
	case rpc.ListTools:
		s.lists.expect(m)
	case rpc.Listen:
		s.lists.subscribe(m)
	case rpc.Initialize:
		capabilities := m.Params.Inner("capabilities")
		s.roots.initialize(capabilities.Get("roots").Kind() == '{' && !s.Shared)
		s.holds.initialize(capabilities)
	case "notifications/roots/list_changed":
		s.roots.changed()
	case rpc.Cancelled:
		s.lists.unsubscribe(m.Params.Get("requestId"))
	}
}

// opens notes a message that is about to go to the server, or refuses it.
func (s *session) opens(m rpc.Message, info requestInfo) bool {
	err := s.requests.add(m.ID, info)
	if err != nil {
		s.ended(info, pep.OutcomeError)
		s.client(rpc.Refuse(s.Log, m.ID, rpc.CodeInvalidRequest, err))
	}
	return err == nil
}
