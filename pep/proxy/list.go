package proxy

import (
	"bytes"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/ondemand"
)

// toolLists knows which responses will be tool lists, and what earlier ones held.
type toolLists struct {
	mu       sync.Mutex
	expected map[string]int // how many, by request ID
	known    map[string]*knownTool
	offered  bool // a list has had the tool that asks for others
	failed   bool // the last list could not be filtered

	modern        bool // the client hears of changes only if it subscribes
	subscriptions map[string]rawjson.Value
}

type knownTool struct {
	schema      json.RawMessage
	description string
	listing     pep.Listing
}

func (t *toolLists) expect(request message) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.expected[roundedKey(request.id)]++
	t.modern = isModern(request.Inner("params"))
}

// claim returns the tools in a response, if it answers a tools/list.
func (t *toolLists) claim(m message) (result rawjson.Object, tools []rawjson.Value) {
	t.mu.Lock()
	defer t.mu.Unlock()
	id := roundedKey(m.id)
	if t.expected[id] == 0 {
		return nil, nil
	}
	result = m.Inner("result")
	tools, err := rawjson.ParseArray(result.Get("tools"))
	if err == nil || m.Get("error") != nil {
		if t.expected[id]--; t.expected[id] == 0 {
			delete(t.expected, id)
		}
	}
	return result, tools
}

// remember returns the tools in a list. Until it is shown, the list counts as failed.
func (t *toolLists) remember(listed []rawjson.Value) []pep.Tool {
	t.mu.Lock()
	defer t.mu.Unlock()
	tools := make([]pep.Tool, len(listed))
	for i, text := range listed {
		tool, _ := rawjson.ParseObject(text) // anything else has no name, and is hidden
		tools[i].Name, _ = rawjson.Text(tool.Get("name"))
		tools[i].Schema = json.RawMessage(bytes.Clone(tool.Get("inputSchema")))
		description, _ := rawjson.Text(tool.Get("description"))
		t.known[tools[i].Name] = &knownTool{schema: tools[i].Schema, description: description}
	}
	t.failed = true
	return tools
}

// show notes how tools are listed, and reports whether that is news.
func (t *toolLists) show(tools []pep.Tool, listings []pep.Listing) (changed bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for i, tool := range tools {
		known := t.known[tool.Name]
		changed, known.listing = changed || known.listing != listings[i], listings[i]
		t.offered = t.offered || listings[i].Requestable
	}
	t.failed = false
	return changed
}

func (t *toolLists) schema(name string) json.RawMessage {
	t.mu.Lock()
	defer t.mu.Unlock()
	if known := t.known[name]; known != nil {
		return known.schema
	}
	return nil
}

// offers returns the tools that may be asked for. It is nil unless name is that of
// the tool that asks, and the client has been shown it.
func (t *toolLists) offers(name string) ondemand.Offers {
	t.mu.Lock()
	defer t.mu.Unlock()
	if name != ondemand.Name || !t.offered {
		return nil
	}
	offers := ondemand.Offers{}
	for name, known := range t.known {
		if known.listing.Requestable {
			offers[name] = known.description
		}
	}
	return offers
}

// filter returns a response without the tools that the policy hides, and with
// any notes on the others.
func (s *session) filter(m message) rawjson.Value {
	result, listed := s.tools.claim(m)
	if len(listed) == 0 {
		return m.text
	}
	tools := s.tools.remember(listed)
	listings, err := s.guard.Filter(s.ctx, s.id, tools)
	if err != nil {
		return failure(m.id, codeInternal, "Interlock could not consult its policy (rule "+pep.RuleUnavailable+"). Try again later.")
	}
	s.tools.show(tools, listings)
	offers := s.tools.offers(ondemand.Name)
	var kept []rawjson.Value
	changed := false
	for i, text := range listed {
		visible := listings[i].Visible && (offers == nil || tools[i].Name != ondemand.Name)
		if changed = changed || !visible || listings[i].Note != ""; visible {
			kept = append(kept, withNote(text, listings[i]))
		}
	}
	if cursor, _ := rawjson.Text(result.Get("nextCursor")); cursor == "" && len(offers) > 0 {
		kept = append(kept, fmt.Appendf(nil, `{"name":%q,"description":%q,"inputSchema":%s}`, ondemand.Name, ondemand.Description, ondemand.Schema))
	} else if !changed {
		return m.text
	}
	return m.With("result", result.With("tools", rawjson.Array(kept)).JSON()).JSON()
}

func withNote(text rawjson.Value, listing pep.Listing) rawjson.Value {
	if listing.Note == "" {
		return text
	}
	tool, _ := rawjson.ParseObject(text) // it has a name, so it is an object
	description, _ := rawjson.Text(tool.Get("description"))
	return tool.With("description", rawjson.Quote(listing.Describe(description))).JSON()
}
