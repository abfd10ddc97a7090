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
		s.server.Send(m)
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
		// An answer that comes all the same is checked under the general settings.
		defer s.queue.then(func() { s.ended(s.requests.take(id), pep.OutcomeCancelled) })
	}
	s.requests.add(m.ID, s.originOf(m))
	s.queue.then(func() { s.server.Send(m) })
}
