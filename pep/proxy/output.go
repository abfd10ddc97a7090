package proxy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep"
)

// respond passes on a response. It waits for the notifications before it, such as
// its own progress, but never for another response.
func (s *session) respond(m message) {
	o := s.requests.take(m.id)
	s.tools.unsubscribe(m.id)
	if o.kind == "" && o.greeting && m.Get("error") == nil {
		s.answer(m.id, s.announceChanges(m))
		return
	}
	if !hasData(m) && o.decision == "" || o.kind == "" && m.Get("error") == nil {
		s.answer(m.id, s.filter(m))
		return
	}
	turn := s.notices.drained()
	if o.kind == pep.KindTool && o.tool != "" {
		s.rememberTask(m, o.tool)
	}
	s.responses.add(func() {
		checked, d := s.checkOutput(m, o)
		var response rawjson.Value
		switch {
		case d.Allowed:
			response = s.filter(checked)
		case o.wantsContent:
			response = success(m.id, refusal(d, o.modern))
		default:
			response = withheld(m.id, d)
		}
		<-turn
		s.answer(m.id, response)
		if m.Get("error") != nil || bytes.Contains(m.text, []byte(`"isError"`)) && string(m.Inner("result").Get("isError")) == "true" {
			s.ended(o, pep.OutcomeError)
		} else {
			s.ended(o, pep.OutcomeOK)
		}
	})
}

// rememberTask runs before the client can know of the task, and so ask for it.
func (s *session) rememberTask(m message, tool string) {
	if bytes.Contains(m.text, []byte(`"taskId"`)) {
		result := m.Inner("result")
		if id := cmp.Or(taskID(result.Inner("task")), taskID(result)); id != "" {
			s.tasks.Add(id, tool)
		}
	}
}

// notify passes on a notification or a request from the server, in their order.
func (s *session) notify(m message) {
	if s.holds.fallsBack(m) {
		return
	}
	if !hasData(m) {
		s.notices.then(func() { s.client.send(m.text) })
		return
	}
	o := s.originOf(m, m.Inner("params"))
	s.notices.add(func() func() {
		checked, d := s.checkOutput(m, o)
		return func() {
			if d.Allowed {
				s.client.send(checked.text)
			} else if m.id != nil {
				// The server may not read until its own output has been read.
				go s.server.send(withheld(m.id, d))
			}
		}
	})
}

func isData(member rawjson.Member) bool {
	return member.Name != "jsonrpc" && member.Name != "id" && member.Name != "method" && string(member.Value) != "{}"
}

func hasData(m message) bool { return slices.ContainsFunc(m.Object, isData) }

// checkOutput returns a message with its masks, or the decision that refuses it.
func (s *session) checkOutput(m message, o origin) (message, pep.Decision) {
	d, changed := pep.Decision{Allowed: true}, false
	members := slices.Clone(m.Object)
	for i, member := range members {
		if !isData(member) {
			continue
		}
		kind := pep.KindMessage
		if member.Name == "result" || member.Name == "params" {
			kind = cmp.Or(o.kind, kind)
		}
		d = s.guard.CheckResult(s.ctx, pep.Result{JSON: json.RawMessage(member.Value), Kind: kind, Tool: o.tool, Session: s.id})
		if !d.Allowed {
			return m, d
		}
		changed = changed || !bytes.Equal(d.Result, member.Value)
		members[i].Value = rawjson.Value(d.Result)
	}
	if changed {
		m.Object, m.text = members, members.JSON()
	}
	return m, d
}

// withheld is the error in place of what cannot be an isError result.
func withheld(id rawjson.Value, d pep.Decision) rawjson.Value {
	if id == nil {
		id = rawjson.Value("null")
	}
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%s,"data":%s}}`, id, codeInternal, rawjson.Quote(d.Message), decisionMeta(d))
}
