package session

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"go.opentelemetry.io/otel/trace"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/adapter"
	"github.com/interlock/interlock/pep/internal/tasks"
	"github.com/interlock/interlock/pep/proxy/internal/rpc"
)

// A requestInfo is what must be known of the request behind a response.
type requestInfo struct {
	// kind is empty for a result that describes the server and carries no data.
	kind         pep.Kind
	method, tool string
	// revision is the one that the request names, if any.
	revision string
	modern   bool
	id       string        // the request's, with all its digits
	written  rawjson.Value // the same, as the client wrote it
	guard    *pep.Guard    // nil unless the request has a sender of its own
	// origin is the call whose result the response holds, if that is certain.
	origin tasks.Call
	// For an allowed call: the call, and its progress token.
	call  *adapter.Call
	token string
	span  trace.Span // nil unless it is a call that is traced
	// withdraw ends the request's Wanted. It is nil if the request is not known.
	withdraw context.CancelFunc
}

// answered returns the origin, with the tool whose settings apply.
func (info requestInfo) answered() tasks.Call {
	info.origin.Tool = info.tool
	return info.origin
}

// release is for a request that is over.
func (info requestInfo) release() {
	if info.withdraw != nil {
		info.withdraw()
	}
}

// unknownRequest is that of a response to no known request.
var unknownRequest = requestInfo{kind: pep.KindMessage}

func (s *session) infoOf(m rpc.Message) requestInfo {
	info := requestInfo{kind: pep.KindMessage, method: m.Method, modern: m.IsModern()}
	if m.Sender != nil {
		info.guard = s.Guard.With(m.Sender)
	}
	if info.modern {
		info.revision = rpc.String(m.Meta.Get(rpc.RevisionKey))
	}
	switch m.Method {
	case rpc.Initialize:
		info.kind = ""
		info.revision = cmp.Or(info.revision, rpc.String(m.Params.Get("protocolVersion")))
	case rpc.Discover, rpc.ListTools:
		info.kind = ""
	case rpc.CallTool:
		info.kind, info.tool = pep.KindTool, rpc.String(m.Params.Get("name"))
	case "tasks/result", "tasks/get", "notifications/tasks":
		if id := m.Params.Get("taskId"); rpc.String(id) != "" {
			info.origin = s.starterOf(id)
			info.kind, info.tool = pep.KindTool, info.origin.Tool
		}
	case rpc.Read:
		info.kind = pep.KindResource
	case rpc.GetPrompt:
		info.kind = pep.KindPrompt
	}
	return info
}

// wantsContent says that a refusal can be an isError result.
func (info requestInfo) wantsContent() bool {
	return info.method == rpc.CallTool || info.method == "tasks/result"
}

// openRequests holds the client's requests that the server has yet to answer.
type openRequests struct {
	mu   sync.Mutex
	byID map[string][]requestInfo
	// cancelled has the IDs under which an answer may still come, each with its call.
	cancelled tasks.Calls
}

var (
	errIDInUse = errors.New("an open or cancelled call of another tool has the same id")
	errIDBlurs = errors.New("an open or cancelled request has the same id, and rules must know which call a result is from")
)

// add lets an ID stand for one tool at most, and gives that tool to each request that
// has the ID: their answers cannot be told apart, and none may escape its settings.
func (r *openRequests) add(id rawjson.Value, info requestInfo) error {
	if id == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byID == nil {
		r.byID = map[string][]requestInfo{}
	}
	info.id, info.written = rpc.Key(id), id
	rounded := rpc.RoundedKey(id)
	open := r.byID[rounded]
	earlier, shared := r.cancelled.Of(info.id)
	if i := slices.IndexFunc(open, func(other requestInfo) bool { return other.id == info.id }); i >= 0 {
		earlier, shared = open[i].answered(), true
	}
	// A server that rounds large IDs may answer any of the open ones under another's.
	wantsArgs := earlier.WantsArgs || info.origin.WantsArgs || slices.ContainsFunc(open, func(other requestInfo) bool { return other.origin.WantsArgs })
	switch {
	case earlier.Tool != "" && info.tool != "" && earlier.Tool != info.tool:
		return errIDInUse
	case wantsArgs && (shared || len(open) > 0):
		return errIDBlurs
	}
	open = append(open, info)
	for i := range open {
		if shared && open[i].id == info.id {
			open[i] = open[i].orOf(cmp.Or(earlier.Tool, info.tool))
			open[i].origin = tasks.Call{}
		}
	}
	r.byID[rounded] = open
	return nil
}

// orOf returns what is known of a response that may be to another request, with that tool or none.
func (info requestInfo) orOf(tool string) requestInfo {
	info.kind = cmp.Or(info.kind, pep.KindMessage)
	if tool != "" {
		info.kind, info.tool = pep.KindTool, tool
	}
	return info
}

// withdraw keeps the requests with an ID from the server, unless it has got them.
func (r *openRequests) withdraw(id rawjson.Value) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, info := range r.byID[rpc.RoundedKey(id)] {
		if info.id == rpc.Key(id) {
			info.release()
		}
	}
}

// all returns the IDs and methods of the open requests.
func (r *openRequests) all() (requests []rpc.Message) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, key := range slices.Sorted(maps.Keys(r.byID)) {
		for _, info := range r.byID[key] {
			requests = append(requests, rpc.Message{ID: info.written, Method: info.method})
		}
	}
	return requests
}

// cancel is take for a request that the server may answer all the same.
func (r *openRequests) cancel(id rawjson.Value) requestInfo {
	r.mu.Lock()
	defer r.mu.Unlock()
	info := r.remove(id)
	if info.method != "" {
		r.cancelled.Add(info.id, info.answered())
	}
	return info
}

// take returns the oldest request with an ID. If several have it, none goes unchecked.
func (r *openRequests) take(id rawjson.Value) requestInfo {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.remove(id)
}

func (r *openRequests) remove(id rawjson.Value) requestInfo {
	rounded := rpc.RoundedKey(id)
	open := r.byID[rounded]
	switch len(open) {
	case 0:
		call, _ := r.cancelled.Of(rpc.Key(id))
		info := unknownRequest.orOf(call.Tool)
		info.origin = call
		return info
	case 1:
		delete(r.byID, rounded)
		return open[0]
	}
	for i := range open {
		open[i] = open[i].orOf("")
	}
	i := max(0, slices.IndexFunc(open, func(info requestInfo) bool { return info.id == rpc.Key(id) }))
	info := open[i]
	r.byID[rounded] = slices.Delete(open, i, i+1)
	return info
}
