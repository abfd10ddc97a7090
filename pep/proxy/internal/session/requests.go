package session

import (
	"cmp"
	"slices"
	"sync"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep"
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
	id       string // the request's, with all its digits
	// For an allowed call: its decision, and its progress token.
	decision *pep.Decision
	token    string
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
}

func (r *openRequests) add(id rawjson.Value, o origin) {
	if id == nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byID == nil {
		r.byID = map[string][]origin{}
	}
	o.id = rpc.Key(id)
	r.byID[rpc.RoundedKey(id)] = append(r.byID[rpc.RoundedKey(id)], o)
}

// take returns the oldest request with an ID. If several have it, none goes unchecked.
func (r *openRequests) take(id rawjson.Value) origin {
	r.mu.Lock()
	defer r.mu.Unlock()
	rounded := rpc.RoundedKey(id)
	open := r.byID[rounded]
	switch len(open) {
	case 0:
		return unknownOrigin
	case 1:
		delete(r.byID, rounded)
		return open[0]
	}
	for i := range open {
		if open[i].kind == "" {
			open[i].kind = pep.KindMessage
		}
	}
	i := max(0, slices.IndexFunc(open, func(o origin) bool { return o.id == rpc.Key(id) }))
	o := open[i]
	r.byID[rounded] = slices.Delete(open, i, i+1)
	return o
}
