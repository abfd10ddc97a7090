package session

import (
	"context"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/waiting"
	"github.com/interlock/interlock/pep/proxy/internal/rpc"
)

// holds is the calls that wait for a person.
type holds struct {
	ending  context.Context // it ends when nobody is left to wait for
	end     context.CancelFunc
	calls   sync.RWMutex // each call that is being decided holds it for reading
	floors  sync.Map     // a progress token, to the last progress that the proxy sent
	elicits atomic.Bool  // the client can show a form
}

func newHolds(ctx context.Context) *holds {
	h := new(holds)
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

// whileHeld keeps the client informed, and asks its user if the policy says so.
func (s *session) whileHeld(ctx context.Context, hold pep.Hold, m rpc.Message) {
	var beside sync.WaitGroup
	defer beside.Wait()
	if hold.Prompt != "" && s.holds.elicits.Load() && !m.IsModern() {
		beside.Go(func() { s.elicit(ctx, hold, m.ID) })
	}
	if token := m.Token(); token != nil {
		waiting.Beat(ctx, func(progress float64) {
			s.holds.floors.Store(rpc.Key(token), progress)
			s.client(rpc.Newf(`"method":%q,"params":{"progressToken":%s,"progress":%g,"message":%q}`, rpc.Progress, token, progress, waiting.Message))
		})
	}
}

// fallsBack reports whether a server's notice of progress is behind the proxy's.
func (h *holds) fallsBack(m rpc.Message) bool {
	if m.Method != rpc.Progress {
		return false
	}
	floor, held := h.floors.Load(rpc.Key(m.Params.Get("progressToken")))
	progress, err := strconv.ParseFloat(string(m.Params.Get("progress")), 64)
	return held && err == nil && progress <= floor.(float64)
}

func (s *session) elicit(ctx context.Context, hold pep.Hold, about rawjson.Value) {
	form := rpc.Newf(`"id":%s,"method":"elicitation/create","params":{"message":%s,"requestedSchema":%s}`, rpc.OwnID(), rawjson.Quote(hold.Prompt), waiting.Form)
	form.About = about
	answer, answered := s.toClient.Ask(ctx, form, s.client)
	if !answered {
		return
	}
	action := rpc.String(answer.At("result", "action")) // an error response has none
	if approve, answered := waiting.Verdict(action, string(answer.At("result", "content", "approve")) == "true"); answered {
		s.guard.AnswerPrompt(ctx, hold, approve)
	}
}
