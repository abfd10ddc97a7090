package session

import (
	"bytes"
	"context"
	"fmt"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/adapter"
	"github.com/interlock/interlock/pep/proxy/internal/rpc"
)

// call decides a tool call, a read or a prompt, forwards or answers it, and then calls done.
func (s *session) call(m rpc.Message, done func()) {
	o := s.originOf(m)
	m.Wanted, o.withdraw = context.WithCancel(s.wanted)
	done = onceOver(m.Wanted, done)
	untrack := s.backlog.track(rpc.Key(m.ID), o.withdraw)
	s.holds.calls.RLock()
	s.queue.add(func(yield func()) func() {
		defer s.holds.calls.RUnlock()
		checking, abandon := context.WithCancel(m.Wanted)
		conclude := s.decide(checking, m, o, func(ctx context.Context, hold pep.Hold) {
			yield() // a call that is held gives up its turn, and goes on by itself
			stop := context.AfterFunc(s.holds.ending, abandon)
			defer stop()
			s.whileHeld(ctx, hold, m)
			<-ctx.Done()
		})
		return func() {
			defer done()
			defer untrack()
			conclude()
		}
	})
}

// decide returns what to do with a call. One that is withdrawn by then is neither
// run nor answered.
func (s *session) decide(ctx context.Context, m rpc.Message, o origin, held func(context.Context, pep.Hold)) (conclude func()) {
	if m.IsWithdrawn() {
		return func() {}
	}
	call := adapter.ParseCall(o.kind, m.Params)
	call.Session = s.ID
	call.Held = held
	if s.Tracer == nil {
		call.Traceparent = traceOf(m).GetTraceparent()
	} else {
		s.startSpan(ctx, m, &o)
		ctx = o.within(ctx)
	}
	answer := s.begin(ctx, &m, &o, call)
	o.token = rpc.Key(m.Token())
	return func() {
		switch {
		case m.IsWithdrawn():
			s.ended(o, pep.OutcomeCancelled)
		case answer.Text != nil:
			s.ended(o, "")
			s.client(answer)
		default:
			s.outbox.await(func() { s.forward(m, o) })
		}
	}
}

// begin returns the proxy's own answer to a call. If it has no Text, the call is
// allowed, and m is then the request to forward.
func (s *session) begin(ctx context.Context, m *rpc.Message, o *origin, request pep.Call) (answer rpc.Message) {
	var tool adapter.Tool
	var offers adapter.Offers
	if o.kind == pep.KindTool {
		tool = s.toolFor(ctx, *m, request.Tool)
		offers = s.offers(request.Tool)
	}
	mirrors := mirrored(tool.Schema)
	if err := checkHeaders(*m, mirrors, tool.Listing); err != nil {
		return rpc.Refuse(s.Log, m.ID, rpc.CodeHeaders, err)
	}
	request.Schema = tool.Schema
	call := new(adapter.Call)
	var text string
	if offers != nil {
		text, call.Decision = offers.Answer(ctx, s.guard, request)
	} else {
		request.Root = s.roots.root(ctx, s.client, o.kind == pep.KindTool && bytes.ContainsRune(request.Args, '"'))
		*call = adapter.Begin(ctx, s.guard, request)
	}
	o.noteDecision(call.Decision)
	switch {
	case call.Hidden:
		return rpc.Failure(m.ID, rpc.CodeInvalidParams, "Unknown tool: "+request.Tool)
	case !call.Allowed:
		return o.refusal(m.ID, call.Decision)
	case offers != nil:
		return rpc.Success(m.ID, fmt.Appendf(nil, `{%s"content":[{"type":"text","text":%s}]}`, o.resultType(), rawjson.Quote(text)))
	}
	if name, value := adapter.ChangedParam(request, call.Args); name != "" {
		*m = m.Set(value, "params", name)
	}
	*m = o.traced(withHeaders(*m, mirrors))
	call.OneRound = !o.modern
	o.call = call
	return answer
}

// forward gives the server an allowed call, whose turn has come.
func (s *session) forward(m rpc.Message, o origin) {
	if m.IsWithdrawn() {
		s.ended(o, pep.OutcomeCancelled)
	} else if s.opens(m, o) {
		s.server.Send(m)
	}
}

// ended is for a request that gets no answer from the server.
func (s *session) ended(o origin, outcome pep.Outcome) {
	s.forget(o, outcome)
	if o.call != nil {
		o.call.End(s.ctx, outcome)
	}
}

func (s *session) forget(o origin, outcome pep.Outcome) {
	o.release()
	o.endSpan(outcome)
	s.holds.floors.Delete(o.token)
}

func (o origin) resultType() string {
	if o.modern {
		return `"resultType":"complete",`
	}
	return ""
}

// refusal is an isError result where there can be one.
func (o origin) refusal(id rawjson.Value, d pep.Decision) rpc.Message {
	meta := rawjson.Value(adapter.MetaJSON(d))
	if !o.wantsContent() {
		return rpc.Failure(id, rpc.CodeInternal, d.Message).Set(meta, "error", "data")
	}
	return rpc.Success(id, fmt.Appendf(nil, `{%s"content":[{"type":"text","text":%s}],"isError":true,"_meta":%s}`, o.resultType(), rawjson.Quote(d.Message), meta))
}
