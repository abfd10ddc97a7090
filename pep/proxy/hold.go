package proxy

import (
	"context"
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/waiting"
)

// holds is the calls that wait for a person.
type holds struct {
	ending  context.Context // it ends when nobody is left to wait for
	end     context.CancelFunc
	calls   sync.RWMutex // each call that is being decided holds it for reading
	floors  sync.Map     // a progress token, to the last progress that the proxy sent
	elicits atomic.Bool  // the client can show a form

	prefix  string // of the IDs of the proxy's forms. The server cannot guess it.
	answers sync.Map
}

func newHolds(ctx context.Context) *holds {
	h := &holds{prefix: "interlock-" + rand.Text()}
	h.ending, h.end = context.WithCancel(ctx)
	return h
}

// close ends the waits, and returns when their approvals are withdrawn.
func (h *holds) close() {
	h.end()
	h.calls.Lock()
	defer h.calls.Unlock()
}

func (h *holds) initialize(capabilities rawjson.Object) {
	offered := capabilities.Inner("elicitation")
	h.elicits.Store(capabilities.Get("elicitation").Kind() == '{' && (len(offered) == 0 || offered.Get("form") != nil))
}

func progressToken(params rawjson.Object) rawjson.Value {
	if token := params.Inner("_meta").Get("progressToken"); token.Kind() == '"' || token.Kind() == '0' {
		return token
	}
	return nil
}

// whileHeld keeps the client informed, and asks its user if the policy says so.
func (s *session) whileHeld(ctx context.Context, hold pep.Hold, params rawjson.Object) {
	var beside sync.WaitGroup
	defer beside.Wait()
	if hold.Prompt != "" && s.holds.elicits.Load() && !isModern(params) {
		beside.Go(func() { s.elicit(ctx, hold) })
	}
	if token := progressToken(params); token != nil {
		waiting.Beat(ctx, func(progress float64) {
			s.holds.floors.Store(key(token), progress)
			s.client.send(fmt.Appendf(nil, `{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%s,"progress":%g,"message":%q}}`,
				token, progress, waiting.Message))
		})
	}
}

// fallsBack reports whether a server's notice of progress is behind the proxy's.
func (h *holds) fallsBack(m message) bool {
	if m.method != "notifications/progress" {
		return false
	}
	params := m.Inner("params")
	floor, held := h.floors.Load(key(params.Get("progressToken")))
	progress, err := strconv.ParseFloat(string(params.Get("progress")), 64)
	return held && err == nil && progress <= floor.(float64)
}

func (s *session) elicit(ctx context.Context, hold pep.Hold) {
	id, answer := rawjson.Quote(s.holds.prefix+rand.Text()), make(chan rawjson.Object, 1)
	s.holds.answers.Store(key(id), answer)
	defer s.holds.answers.Delete(key(id))
	s.client.send(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"method":"elicitation/create","params":{"message":%s,"requestedSchema":%s}}`,
		id, rawjson.Quote(hold.Prompt), waiting.Form))
	select {
	case <-ctx.Done():
		s.client.send(fmt.Appendf(nil, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":%s}}`, id))
	case result := <-answer:
		action, _ := rawjson.Text(result.Get("action")) // an error response has none
		if approve, answered := waiting.Verdict(action, string(result.Inner("content").Get("approve")) == "true"); answered {
			s.guard.AnswerPrompt(ctx, hold, approve)
		}
	}
}

// answered reports whether a response from the client is to one of the proxy's forms.
func (h *holds) answered(m message) bool {
	if answer, ok := h.answers.LoadAndDelete(key(m.id)); ok {
		answer.(chan rawjson.Object) <- m.Inner("result")
	}
	id, _ := rawjson.Text(m.id)
	return strings.HasPrefix(id, h.prefix)
}
