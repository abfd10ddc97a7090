package session

import (
	"bytes"
	"context"
	"fmt"
	"time"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/adapter"
	"github.com/interlock/interlock/pep/proxy/internal/rpc"
)

// turnTime is how long a decision may keep later messages waiting. Calls go on in their order
// as a rule, but one that waits for its prerequisite's result must not hold up the others.
const turnTime = 200 * time.Millisecond

// call decides a tool call, a read or a prompt, forwards or answers it, and then calls done.
func (s *session) call(m rpc.Message, done func()) {
	info := s.infoOf(m)
	m.Wanted, info.withdraw = context.WithCancel(s.wanted)
	done = onceOver(m.Wanted, done)
	untrack := s.backlog.track(rpc.Key(m.ID), info.withdraw)
	s.holds.calls.RLock()
	s.queue.add(func(yield func()) func() {
		defer s.holds.calls.RUnlock()
		checking, abandon := context.WithCancel(m.Wanted)
		concluded := make(chan struct{})
		slow := func() {
			s.overtaken.later(func() { <-concluded })
			yield()
		}
		conclude := s.decide(checking, m, info, slow, func(ctx context.Context, hold pep.Hold) {
			yield() // a call that is held gives up its turn, and goes on by itself
			stop := context.AfterFunc(s.holds.ending, abandon)
			defer stop()
			s.whileHeld(ctx, s.guardOf(info), hold, m)
			<-ctx.Done()
		})
		return func() {
			defer close(concluded)
			defer done()
			defer untrack()
			conclude()
		}
	})
}

// decide returns what to do with a call. One that is withdrawn by then is neither
// run nor answered. It calls slow if the decision takes longer than turnTime.
func (s *session) decide(ctx context.Context, m rpc.Message, info requestInfo, slow func(), held func(context.Context, pep.Hold)) (conclude func()) {
	if m.IsWithdrawn() {
		return func() {}
	}
	call := adapter.ParseCall(info.kind, m.Params)
	call.Session = s.ID
	call.Held = held
	if s.Tracer == nil {
		call.Traceparent = traceOf(m).GetTraceparent()
	} else {
		s.startSpan(ctx, m, &info)
		ctx = info.within(ctx)
	}
	answer := s.begin(ctx, &m, &info, call, slow)
	info.token = rpc.Key(m.Token())
	return func() {
		switch {
		case m.IsWithdrawn():
			s.ended(info, pep.OutcomeCancelled)
		case answer.Text != nil:
			s.ended(info, "")
			s.client(answer)
		default:
			s.outbox.await(func() { s.forward(m, info) })
		}
	}
}

// begin returns the proxy's own answer to a call. If it has no Text, the call is
// allowed, and m is then the request to forward.
func (s *session) begin(ctx context.Context, m *rpc.Message, info *requestInfo, request pep.Call, slow func()) (answer rpc.Message) {
	var tool adapter.Tool
	var offers adapter.Offers
	if info.kind == pep.KindTool {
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
		text, call.Decision = offers.Answer(ctx, s.guardOf(*info), request)
	} else {
		request.Root = s.roots.root(ctx, s.client, info.kind == pep.KindTool && bytes.ContainsRune(request.Args, '"'))
		if info.kind == pep.KindTool && request.Resumes == nil {
			request.Passed = s.Passed(request)
		}
		turn := time.AfterFunc(turnTime, slow)
		*call = adapter.Begin(ctx, s.guardOf(*info), request)
		turn.Stop()
	}
	info.noteDecision(call.Decision)
	switch {
	case call.Hidden:
		return rpc.Failure(m.ID, rpc.CodeInvalidParams, "Unknown tool: "+request.Tool)
	case !call.Allowed:
		return info.refusal(m.ID, call.Decision)
	case offers != nil:
		return rpc.Success(m.ID, fmt.Appendf(nil, `{%s"content":[{"type":"text","text":%s}]}`, info.resultType(), rawjson.Quote(text)))
	}
	if name, value := adapter.ChangedParam(request, call.Args); name != "" {
		*m = m.Set(value, "params", name)
	}
	*m = info.traced(withHeaders(*m, mirrors))
	call.OneRound = !info.modern
	info.call = call
	info.origin = call.Gate.Call()
	return answer
}

// forward gives the server an allowed call, whose turn has come.
func (s *session) forward(m rpc.Message, info requestInfo) {
	if m.IsWithdrawn() {
		s.ended(info, pep.OutcomeCancelled)
	} else if s.opens(m, info) {
		s.server.Send(m)
	}
}

// ended is for a request that gets no answer from the server.
func (s *session) ended(info requestInfo, outcome pep.Outcome) {
	s.forget(info, outcome)
	if info.call != nil {
		info.call.End(s.ctx, outcome)
	}
}

func (s *session) forget(info requestInfo, outcome pep.Outcome) {
	info.release()
	info.endSpan(outcome)
	s.holds.lastProgress.Delete(info.token)
}

func (info requestInfo) resultType() string {
	if info.modern {
		return `"resultType":"complete",`
	}
	return ""
}

// refusal is an isError result where there can be one.
func (info requestInfo) refusal(id rawjson.Value, d pep.Decision) rpc.Message {
	meta := rawjson.Value(adapter.MetaJSON(d))
	if !info.wantsContent() {
		return rpc.Failure(id, rpc.CodeInternal, d.Message).Set(meta, "error", "data")
	}
	return rpc.Success(id, fmt.Appendf(nil, `{%s"content":[{"type":"text","text":%s}],"isError":true,"_meta":%s}`, info.resultType(), rawjson.Quote(d.Message), meta))
}
