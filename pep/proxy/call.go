package proxy

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep"
)

// call decides a tools/call, and forwards or answers it.
func (s *session) call(m message) {
	params := m.Inner("params")
	name, named := rawjson.Text(params.Get("name"))
	switch err := params.Unambiguous("name", "arguments"); {
	case m.Get("id") == nil:
		s.log.Warn("dropped a tools/call without an id, which could not be answered")
		return
	case m.id == nil:
		s.client.send(s.reject(nil, codeInvalidRequest, errors.New("the id must be a string or a number")))
		return
	case err != nil:
		s.answer(m.id, s.reject(m.id, codeInvalidRequest, err))
		return
	case !named:
		s.answer(m.id, s.reject(m.id, codeInvalidParams, errors.New("params.name must be the name of a tool")))
		return
	}

	call := pep.Call{Tool: name, Args: json.RawMessage(params.Get("arguments")), Schema: s.tools.schema(name), Session: s.id}
	ctx, cancel := context.WithCancel(s.ctx)
	s.undecided.Store(key(m.id), &cancel)
	s.queue.add(func() func() {
		call.Root = s.roots.root(ctx, s.client, bytes.ContainsRune(call.Args, '"'))
		decision := s.guard.Check(ctx, call)
		return func() {
			defer cancel()
			s.undecided.CompareAndDelete(key(m.id), &cancel)
			switch {
			case ctx.Err() != nil: // a cancelled call is neither run nor answered
			case decision.Hidden:
				s.answer(m.id, failure(m.id, codeInvalidParams, "Unknown tool: "+name))
			case !decision.Allowed:
				s.answer(m.id, success(m.id, refusal(decision, isModern(params))))
			case bytes.Equal(decision.Args, call.Args):
				s.requests.add(m.id, s.originOf(m, params))
				s.server.send(m.text)
			default:
				s.requests.add(m.id, s.originOf(m, params))
				s.server.send(m.With("params", params.With("arguments", rawjson.Value(decision.Args)).JSON()).JSON())
			}
		}
	})
}

// refusal has no structuredContent, which clients would check against the tool's
// outputSchema.
func refusal(d pep.Decision, modern bool) rawjson.Value {
	var resultType string
	if modern {
		resultType = `"resultType":"complete",`
	}
	return fmt.Appendf(nil, `{%s"content":[{"type":"text","text":%s}],"isError":true,"_meta":%s}`, resultType, rawjson.Quote(d.Message), decisionMeta(d))
}

func decisionMeta(d pep.Decision) rawjson.Value {
	return fmt.Appendf(nil, `{"interlock/decision":{"id":%s,"effect":%s,"rule":%s}}`, rawjson.Quote(d.ID), rawjson.Quote(d.Effect), rawjson.Quote(d.Rule))
}
