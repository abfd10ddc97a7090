package session

import (
	"context"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/adapter"
	"github.com/interlock/interlock/pep/proxy/internal/rpc"
)

// holds is the calls that wait for a person.
type holds struct {
	ending       context.Context // it ends when nobody is left to wait for
	end          context.CancelFunc
	calls        sync.RWMutex // each call that is being decided holds it for reading
	lastProgress sync.Map     // a progress token, to the last progress that the proxy sent
	elicits      atomic.Bool  // the client can show a form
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
func (s *session) whileHeld(ctx context.Context, guard *pep.Guard, hold pep.Hold, m rpc.Message) {
	var client adapter.Client
	if s.holds.elicits.Load() && !m.IsModern() {
		client.Elicit = func(ctx context.Context, message string) (string, bool) { return s.elicit(ctx, message, m.ID) }
	}
	if token := m.Token(); token != nil {
		client.Progress = func(_ context.Context, progress float64) {
			s.holds.lastProgress.Store(rpc.Key(token), progress)
			s.client(rpc.Newf(`"method":%q,"params":{"progressToken":%s,"progress":%g,"message":%q}`, rpc.Progress, token, progress, adapter.ProgressMessage))
		}
	}
	client.WhileHeld(ctx, guard, hold)
}

// isBehind reports whether a server's notice of progress is behind the proxy's.
func (h *holds) isBehind(m rpc.Message) bool {
	if m.Method != rpc.Progress {
		return false
	}
	last, held := h.lastProgress.Load(rpc.Key(m.Params.Get("progressToken")))
	progress, err := strconv.ParseFloat(string(m.Params.Get("progress")), 64)
	return held && err == nil && progress <= last.(float64)
}

func (s *session) elicit(ctx context.Context, message string, about rawjson.Value) (action string, approve bool) {
	form := rpc.Newf(`"id":%s,"method":"elicitation/create","params":{"message":%s,"requestedSchema":%s}`, rpc.OwnID(), rawjson.Quote(message), adapter.Form)
	form.About = about
	answer, _ := s.toClient.Ask(ctx, form, s.client) // without a result, there is no action
	return rpc.String(answer.At("result", "action")), string(answer.At("result", "content", "approve")) == "true"
}
