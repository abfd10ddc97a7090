package session

import (
	"context"

	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/proxy/internal/rpc"
)

// Send takes a message that [rpc.Take] has understood.
func (s *session) Send(m rpc.Message) {
	switch {
	case m.IsResponse():
		if own := s.roots.answered(m) || s.toClient.Take(m); !own {
			s.server.Send(m)
		}
	case m.ID == nil && m.IsGuarded():
		s.Log.Warn("dropped a request without an id, which could not be answered", "method", m.Method)
	case m.Method == rpc.CallTool || m.Method == rpc.Read || m.Method == rpc.GetPrompt:
		s.call(m)
	case m.Method == "ping": // it must not wait behind a slow decision
		if s.opens(m, s.originOf(m)) {
			s.server.Send(m)
		}
	case m.Method == "tasks/result" && m.IsModern():
		s.client(rpc.Failure(m.ID, rpc.CodeNoMethod, "This revision has no tasks/result."))
	case s.Shared && s.namesOthersTask(m):
		s.client(rpc.Failure(m.ID, rpc.CodeInvalidParams, "Unknown task"))
	default:
		s.relay(m)
	}
}

func (s *session) relay(m rpc.Message) {
	switch m.Method {
	case rpc.ListTools:
		s.tools.expect(m)
	case rpc.Listen:
		s.tools.subscribe(m)
	case rpc.Initialize:
		capabilities := m.Params.Inner("capabilities")
		s.roots.initialize(capabilities.Get("roots").Kind() == '{' && !s.Shared)
		s.holds.initialize(capabilities)
	case "notifications/roots/list_changed":
		s.roots.changed()
	case rpc.Cancelled:
		id := m.Params.Get("requestId")
		if cancel, ok := s.undecided.Load(rpc.Key(id)); ok {
			(*cancel.(*context.CancelFunc))()
		}
		s.tools.unsubscribe(id)
		defer s.queue.then(func() { s.ended(s.requests.cancel(id), pep.OutcomeCancelled) })
	}
	if s.opens(m, s.originOf(m)) {
		s.queue.then(func() { s.server.Send(m) })
	}
}

// opens notes a message that is about to go to the server, or refuses it.
func (s *session) opens(m rpc.Message, o origin) bool {
	err := s.requests.add(m.ID, o)
	if err != nil {
		s.ended(o, pep.OutcomeError)
		s.client(rpc.Refuse(s.Log, m.ID, rpc.CodeInvalidRequest, err))
	}
	return err == nil
}
