package session

import (
	"maps"
	"slices"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep/proxy/internal/rpc"
)

// refilter tells the client if its list of tools would now be another.
func (s *session) refilter() {
	if !s.tools.Refresh(s.ctx, s.latest.Load(), s.ID) {
		return
	}
	t := &s.lists
	t.mu.Lock()
	subscriptions, modern := slices.Collect(maps.Values(t.subscriptions)), t.modern
	t.mu.Unlock()
	notice := rpc.Newf(`"method":"notifications/tools/list_changed"`)
	if !modern {
		s.client(notice)
	}
	for _, id := range subscriptions {
		s.client(notice.Set(id, "params", "_meta", rpc.SubscriptionKey))
	}
}

// subscribe notes a subscriptions/listen that asks for changes to the tools.
func (t *toolLists) subscribe(m rpc.Message) {
	if m.ID != nil && string(m.Params.Inner("notifications").Get("toolsListChanged")) == "true" {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.subscriptions[rpc.Key(m.ID)] = m.ID
	}
}

func (t *toolLists) unsubscribe(id rawjson.Value) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.subscriptions, rpc.Key(id))
}
