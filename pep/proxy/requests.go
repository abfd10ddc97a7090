package proxy

import (
	"slices"
	"sync"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep"
)

// An origin is what the output gate needs to know of the request behind a response.
type origin struct {
	// kind is empty for a result that describes the server and carries no data.
	kind pep.Kind
	tool string
	// wantsContent says that a refusal can be an isError result.
	wantsContent bool
	modern       bool   // its result needs a resultType
	id           string // the request's, with all its digits
	// For an allowed call: the ID of its decision, and its progress token.
	decision, token string
	greeting        bool // its result holds the server's capabilities
}

// unknownOrigin is that of a response to no known request.
var unknownOrigin = origin{kind: pep.KindMessage}

func (s *session) originOf(m message, params rawjson.Object) origin {
	o := origin{kind: pep.KindMessage, modern: isModern(params)}
	switch m.method {
	case "initialize", "server/discover", methodList:
		o.kind, o.greeting = "", m.method != methodList
	case methodCall:
		o.kind, o.wantsContent = pep.KindTool, true
		o.tool, _ = rawjson.Text(params.Get("name"))
	case "tasks/result", "tasks/get", "notifications/tasks":
		if o.tool, o.wantsContent = s.tasks.Of(taskID(params)), m.method == "tasks/result"; taskID(params) != "" {
			o.kind = pep.KindTool
		}
	case "resources/read":
		o.kind = pep.KindResource
	case "prompts/get":
		o.kind = pep.KindPrompt
	}
	return o
}

func isModern(params rawjson.Object) bool {
	return params.Inner("_meta").Get("io.modelcontextprotocol/protocolVersion") != nil
}

func taskID(holder rawjson.Object) string {
	id, _ := rawjson.Text(holder.Get("taskId"))
	return id
}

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
	o.id = key(id)
	r.byID[roundedKey(id)] = append(r.byID[roundedKey(id)], o)
}

// take returns the oldest request with an ID. If several have it, none goes unchecked.
func (r *openRequests) take(id rawjson.Value) origin {
	r.mu.Lock()
	defer r.mu.Unlock()
	rounded := roundedKey(id)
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
	i := max(0, slices.IndexFunc(open, func(o origin) bool { return o.id == key(id) }))
	o := open[i]
	r.byID[rounded] = slices.Delete(open, i, i+1)
	return o
}
