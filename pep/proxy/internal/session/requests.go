package session

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"go.opentelemetry.io/otel/trace"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/adapter"
	"github.com/interlock/interlock/pep/internal/tasks"
	"github.com/interlock/interlock/pep/proxy/internal/rpc"
)

// An origin is what must be known of the request behind a response.
type origin struct {
	// kind is empty for a result that describes the server and carries no data.
	kind         pep.Kind
	method, tool string
	// revision is the one that the request names, if any.
	revision string
	modern   bool
	id       string        // the request's, with all its digits
	written  rawjson.Value // the same, as the client wrote it
	// For an allowed call: the call, and its progress token.
	call  *adapter.Call
	token string
	span  trace.Span // nil unless it is a call that is traced
	// withdraw ends the request's Wanted. It is nil if the request is not known.
	withdraw context.CancelFunc
}

// release is for a request that is over.
func (o origin) release() {
	if o.withdraw != nil {
		o.withdraw()
	}
}

// unknownOrigin is that of a response to no known request.
var unknownOrigin = origin{kind: pep.KindMessage}

func (s *session) originOf(m rpc.Message) origin {
	o := origin{kind: pep.KindMessage, method: m.Method, modern: m.IsModern()}
	if o.modern {
		o.revision = rpc.String(m.Meta.Get(rpc.RevisionKey))
	}
	switch m.Method {
	case rpc.Initialize:
		o.kind, o.revision = "", cmp.Or(o.revision, rpc.String(m.Params.Get("protocolVersion")))
	case rpc.Discover, rpc.ListTools:
		o.kind = ""
	case rpc.CallTool:
		o.kind, o.tool = pep.KindTool, rpc.String(m.Params.Get("name"))
	case "tasks/result", "tasks/get", "notifications/tasks":
		if id := m.Params.Get("taskId"); rpc.String(id) != "" {
			o.kind, o.tool = pep.KindTool, s.toolOf(id)
		}
	case rpc.Read:
		o.kind = pep.KindResource
	case rpc.GetPrompt:
		o.kind = pep.KindPrompt
	}
	return o
}

// wantsContent says that a refusal can be an isError result.
func (o origin) wantsContent() bool { return o.method == rpc.CallTool || o.method == "tasks/result" }

// openRequests holds the client's requests that the server has yet to answer.
type openRequests struct {
	mu   sync.Mutex
	byID map[string][]origin
	// cancelled has the IDs under which an answer may still come, each to a dot and its tool.
	cancelled tasks.Tools
}

var errIDInUse = errors.New("an open or cancelled call of another tool has the same id")

// add lets an ID stand for one tool at most, and gives that tool to each request that
// has the ID: their answers cannot be told apart, and none may escape its settings.
func (r *openRequests) add(id rawjson.Value, o origin) error {
	if id == nil {
		return nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byID == nil {
		r.byID = map[string][]origin{}
	}
	o.id, o.written = rpc.Key(id), id
	rounded := rpc.RoundedKey(id)
	open := r.byID[rounded]
	tool, shared := strings.CutPrefix(r.cancelled.Of(o.id), ".")
	if i := slices.IndexFunc(open, func(other origin) bool { return other.id == o.id }); i >= 0 {
		tool, shared = open[i].tool, true
	}
	if tool != "" && o.tool != "" && tool != o.tool {
		return errIDInUse
	}
	open = append(open, o)
	for i := range open {
		if shared && open[i].id == o.id {
			open[i] = open[i].orOf(cmp.Or(tool, o.tool))
		}
	}
	r.byID[rounded] = open
	return nil
}

// orOf returns the origin of a response that may be to another request, with that tool or none.
func (o origin) orOf(tool string) origin {
	o.kind = cmp.Or(o.kind, pep.KindMessage)
	if tool != "" {
		o.kind, o.tool = pep.KindTool, tool
	}
	return o
}

// withdraw keeps the requests with an ID from the server, unless it has got them.
func (r *openRequests) withdraw(id rawjson.Value) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, o := range r.byID[rpc.RoundedKey(id)] {
		if o.id == rpc.Key(id) {
			o.release()
		}
	}
}

// all returns the IDs and methods of the open requests.
func (r *openRequests) all() (requests []rpc.Message) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, key := range slices.Sorted(maps.Keys(r.byID)) {
		for _, o := range r.byID[key] {
			requests = append(requests, rpc.Message{ID: o.written, Method: o.method})
		}
	}
	return requests
}

// cancel is take for a request that the server may answer all the same.
func (r *openRequests) cancel(id rawjson.Value) origin {
	r.mu.Lock()
	defer r.mu.Unlock()
	o := r.remove(id)
	if o.method != "" {
		r.cancelled.Add(o.id, "."+o.tool)
	}
	return o
}

// take returns the oldest request with an ID. If several have it, none goes unchecked.
func (r *openRequests) take(id rawjson.Value) origin {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.remove(id)
}

func (r *openRequests) remove(id rawjson.Value) origin {
	rounded := rpc.RoundedKey(id)
	open := r.byID[rounded]
	switch len(open) {
	case 0:
		return unknownOrigin.orOf(strings.TrimPrefix(r.cancelled.Of(rpc.Key(id)), "."))
	case 1:
		delete(r.byID, rounded)
		return open[0]
	}
	for i := range open {
		open[i] = open[i].orOf("")
	}
	i := max(0, slices.IndexFunc(open, func(o origin) bool { return o.id == rpc.Key(id) }))
	o := open[i]
	r.byID[rounded] = slices.Delete(open, i, i+1)
	return o
}
