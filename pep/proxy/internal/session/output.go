package session

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/adapter"
	"github.com/interlock/interlock/pep/internal/tasks"
	"github.com/interlock/interlock/pep/proxy/internal/rpc"
)

// respond passes on a response. It waits for the notifications before it, such as
// its own progress, but never for another response.
func (s *session) respond(m rpc.Message) {
	leave, _ := s.awaitRoom(&m)
	info := s.requests.take(m.ID)
	info.release()
	s.lists.unsubscribe(m.ID)
	if s.Shared {
		m = s.ownTasks(m)
	}
	switch described := info.kind == "" && m.Get("error") == nil; {
	case described && info.method != rpc.ListTools:
		defer leave()
		s.client(private(s.announceChanges(m), info))
		return
	case described || !hasData(m) && !info.endsCall():
		defer leave()
		s.client(private(s.filter(m, info), info))
		return
	case m.Code() == rpc.CodeHeaders:
		s.tools.Forget(info.tool) // its schema may have changed
	case info.method == rpc.CallTool:
		s.rememberTask(m, info)
	}
	turn := s.notices.drained()
	s.responses.add(func() {
		defer leave()
		s.finish(&m, info, turn)
	})
}

// finish checks a response, and gives it to the client when its turn has come.
func (s *session) finish(m *rpc.Message, info requestInfo, turn <-chan struct{}) {
	call := cmp.Or(info.call, &adapter.Call{Gate: adapter.Messages(s.guardOf(info), s.ID)})
	outcome := pep.OutcomeOK
	switch {
	case m.MayHaveRun:
		outcome = pep.OutcomeCancelled
	case m.Failed() || adapter.IsError(m.Get("result")):
		outcome = pep.OutcomeError
	}
	check := func(gate adapter.Gate) pep.Decision { return s.checkOutput(m, info, gate) }
	call.Finish(s.ctx, outcome, check, func(d pep.Decision) {
		switch {
		case !d.Allowed:
			*m = info.refusal(m.ID, d)
		case m.Failed():
			*m = s.explain(s.filter(*m, info), info)
		default:
			*m = private(s.filter(*m, info), info)
		}
		<-turn
		s.client(*m)
		s.forget(info, outcome)
	})
}

// notify passes on a notification or a request from the server, in their order.
func (s *session) notify(m rpc.Message) {
	if m.Method == "roots/list" && !s.Shared {
		s.roots.askedByServer(m.ID)
	}
	if s.holds.isBehind(m) {
		return
	}
	leave, ok := s.awaitRoom(&m)
	if !ok {
		return
	}
	s.notices.awaitRoom() // until then, the server is not read
	if !hasData(m) {
		s.notices.then(func() {
			defer leave()
			s.client(m)
		})
		return
	}
	info := s.infoOf(m)
	s.notices.add(func(func()) func() {
		d := s.checkOutput(&m, info, adapter.Messages(s.guardOf(info), s.ID))
		return func() {
			defer leave()
			if d.Allowed {
				s.client(m)
			} else if m.ID != nil {
				s.admit(unknownRequest.refusal(m.ID, d))
			}
		}
	})
}

func isData(member rawjson.Member) bool {
	return member.Name != "jsonrpc" && member.Name != "id" && member.Name != "method" && string(member.Value) != "{}"
}

func hasData(m rpc.Message) bool { return slices.ContainsFunc(m.Object, isData) }

// endsCall says that the response is the answer to a call, and not news of a task.
func (info requestInfo) endsCall() bool {
	return info.call != nil || info.method == "tasks/result" && info.origin.Decision != ""
}

// callBehind returns the call that a member of a message answers, or only the tool that it is from.
func (info requestInfo) callBehind(member rawjson.Member) tasks.Call {
	if member.Name == "result" || member.Name == "params" || member.Name == "error" && info.endsCall() {
		return info.answered()
	}
	return tasks.Call{Tool: info.tool}
}

// checkOutput puts the masks into a message, unless the decision refuses it. The
// decision's Result is then the message's result, unless it is an error.
func (s *session) checkOutput(m *rpc.Message, info requestInfo, gate adapter.Gate) pep.Decision {
	gate.Of.Frozen = true
	d := pep.Decision{Allowed: true}
	masked := map[int]rawjson.Value{}
	for i, member := range m.Object {
		if !isData(member) && (member.Name != "result" || !info.endsCall()) { // rules may remember an empty result
			continue
		}
		kind := pep.KindMessage
		if member.Name == "result" || member.Name == "params" {
			kind = cmp.Or(info.kind, kind)
		}
		gate.Of.Root = s.roots.root(s.ctx, s.client, false)
		call := info.callBehind(member)
		gate.Of.Failed = call.Decision != "" && m.Failed()
		d = gate.As(kind).Answering(call).Check(info.within(s.ctx), json.RawMessage(member.Value))
		if !d.Allowed {
			return d
		}
		if !bytes.Equal(d.Result, member.Value) {
			masked[i] = rawjson.Value(d.Result)
		}
	}
	if len(masked) > 0 {
		m.Replace(masked)
	}
	d.Result = nil
	if !m.Failed() {
		d.Result = json.RawMessage(m.Get("result"))
	}
	return d
}
