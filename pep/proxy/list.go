package proxy

import (
	"bytes"
	"encoding/json"
	"sync"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep"
)

// toolLists knows which responses will be tool lists, and the schemas that
// earlier ones held.
type toolLists struct {
	mu       sync.Mutex
	expected map[string]int // how many, by request ID
	schemas  map[string]json.RawMessage
}

func (t *toolLists) expect(id rawjson.Value) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.expected == nil {
		t.expected, t.schemas = map[string]int{}, map[string]json.RawMessage{}
	}
	t.expected[roundedKey(id)]++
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

func (t *toolLists) remember(tools []pep.Tool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, tool := range tools {
		t.schemas[tool.Name] = bytes.Clone(tool.Schema)
	}
}

func (t *toolLists) schema(name string) json.RawMessage {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.schemas[name]
}

// filter returns a response without the tools that the policy hides, and with
// any notes on the others.
func (s *session) filter(m message) rawjson.Value {
	result, listed := s.tools.claim(m)
	if len(listed) == 0 {
		return m.text
	}
	tools := make([]pep.Tool, len(listed))
	for i, text := range listed {
		tool, _ := rawjson.ParseObject(text) // anything else has no name, and is hidden
		tools[i].Name, _ = rawjson.Text(tool.Get("name"))
		tools[i].Schema = json.RawMessage(tool.Get("inputSchema"))
	}
	s.tools.remember(tools)
	listings, err := s.guard.Filter(s.ctx, s.id, tools)
	if err != nil {
		return failure(m.id, codeInternal, "Interlock could not consult its policy (rule "+pep.RuleUnavailable+"). Try again later.")
	}
	var kept []rawjson.Value
	changed := false
	for i, text := range listed {
		changed = changed || !listings[i].Visible || listings[i].Note != ""
		if listings[i].Visible {
			kept = append(kept, withNote(text, listings[i]))
		}
	}
	if !changed {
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
