package proxy

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/ondemand"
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

	ctx, cancel := context.WithCancel(s.ctx)
	s.undecided.Store(key(m.id), &cancel)
	s.holds.calls.RLock()
	s.queue.add(func() func() {
		// A call that is held gives up its turn, and goes on by itself.
		turn, isHeld := make(chan func(), 1), false
		checking, abandon := context.WithCancel(ctx)
		call := pep.Call{Tool: name, Args: json.RawMessage(params.Get("arguments")), Schema: s.tools.schema(name), Session: s.id}
		call.Traceparent, _ = rawjson.Text(params.Inner("_meta").Get("traceparent"))
		call.Held = func(ctx context.Context, hold pep.Hold) {
			isHeld = true
			turn <- func() {}
			stop := context.AfterFunc(s.holds.ending, abandon)
			context.AfterFunc(ctx, func() { stop() })
			s.whileHeld(ctx, hold, params)
		}
		go func() {
			conclude := s.decide(checking, m, params, call)
			s.holds.calls.RUnlock()
			finish := func() {
				defer cancel()
				s.undecided.CompareAndDelete(key(m.id), &cancel)
				conclude(ctx.Err() != nil)
			}
			if isHeld {
				finish()
			} else {
				turn <- finish
			}
		}()
		return <-turn
	})
}

// decide returns what to do with a call. One that is cancelled by then is neither
// run nor answered.
func (s *session) decide(ctx context.Context, m message, params rawjson.Object, call pep.Call) (conclude func(cancelled bool)) {
	var d pep.Decision
	var answer rawjson.Value
	if offers := s.tools.offers(call.Tool); offers != nil {
		var text string
		text, d = ondemand.Answer(ctx, s.guard, call, offers)
		answer = success(m.id, fmt.Appendf(nil, `{%s"content":[{"type":"text","text":%s}]}`, resultType(isModern(params)), rawjson.Quote(text)))
	} else {
		call.Root = s.roots.root(ctx, s.client, bytes.ContainsRune(call.Args, '"'))
		d = s.guard.Check(ctx, call)
	}
	if d.Hidden {
		answer = failure(m.id, codeInvalidParams, "Unknown tool: "+call.Tool)
	} else if !d.Allowed {
		answer = success(m.id, refusal(d, isModern(params)))
	}
	return func(cancelled bool) {
		o := s.originOf(m, params)
		if o.token = key(progressToken(params)); answer == nil {
			o.decision = d.ID
		}
		switch {
		case cancelled:
			s.ended(o, pep.OutcomeCancelled)
		case answer != nil:
			s.ended(o, "")
			s.answer(m.id, answer)
		case bytes.Equal(d.Args, call.Args):
			s.requests.add(m.id, o)
			s.server.send(m.text)
		default:
			s.requests.add(m.id, o)
			s.server.send(m.With("params", params.With("arguments", rawjson.Value(d.Args)).JSON()).JSON())
		}
	}
}

// ended forgets a request, and reports the outcome of a call that was allowed.
func (s *session) ended(o origin, outcome pep.Outcome) {
	if s.holds.floors.Delete(o.token); o.decision != "" {
		s.guard.Report(s.ctx, o.decision, outcome)
	}
}

func resultType(modern bool) string {
	if modern {
		return `"resultType":"complete",`
	}
	return ""
}

// refusal has no structuredContent, which clients would check against the tool's
// outputSchema.
func refusal(d pep.Decision, modern bool) rawjson.Value {
	return fmt.Appendf(nil, `{%s"content":[{"type":"text","text":%s}],"isError":true,"_meta":%s}`, resultType(modern), rawjson.Quote(d.Message), decisionMeta(d))
}

func decisionMeta(d pep.Decision) rawjson.Value {
	return fmt.Appendf(nil, `{"interlock/decision":{"id":%s,"effect":%s,"rule":%s}}`, rawjson.Quote(d.ID), rawjson.Quote(d.Effect), rawjson.Quote(d.Rule))
}
