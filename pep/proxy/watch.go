package proxy

import (
	"fmt"
	"maps"
	"slices"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep"
)

// refilter tells the client if its list of tools would now be another.
func (s *session) refilter() {
	t := &s.tools
	t.mu.Lock()
	tools, outdated := make([]pep.Tool, 0, len(t.known)), t.failed
	for name, tool := range t.known {
		tools = append(tools, pep.Tool{Name: name, Schema: tool.schema})
	}
	t.mu.Unlock()
	listings, err := s.guard.Filter(s.ctx, s.id, tools)
	if err != nil || !t.show(tools, listings) && !outdated {
		return
	}
	t.mu.Lock()
	subscriptions, modern := slices.Collect(maps.Values(t.subscriptions)), t.modern
	t.mu.Unlock()
	const notice = `{"jsonrpc":"2.0","method":"notifications/tools/list_changed"`
	if !modern {
		s.client.send([]byte(notice + "}"))
	}
	for _, id := range subscriptions {
		s.client.send(fmt.Appendf(nil, `%s,"params":{"_meta":{"io.modelcontextprotocol/subscriptionId":%s}}}`, notice, id))
	}
}

// subscribe notes a subscriptions/listen that asks for changes to the tools.
func (t *toolLists) subscribe(m message) {
	if m.id != nil && string(m.Inner("params").Inner("notifications").Get("toolsListChanged")) == "true" {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.subscriptions[key(m.id)] = m.id
	}
}

func (t *toolLists) unsubscribe(id rawjson.Value) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.subscriptions, key(id))
}

// announceChanges has a server say that its list of tools can change, if the
// policy disables any. A client may ignore the notice otherwise.
func (s *session) announceChanges(m message) rawjson.Value {
	result := m.Inner("result")
	capabilities := result.Inner("capabilities")
	tools := capabilities.Inner("tools")
	if capabilities.Get("tools").Kind() != '{' || string(tools.Get("listChanged")) == "true" || !s.guard.DisablesTools(s.ctx) {
		return m.text
	}
	capabilities = capabilities.With("tools", tools.With("listChanged", rawjson.Value("true")).JSON())
	return m.With("result", result.With("capabilities", capabilities.JSON()).JSON()).JSON()
}
