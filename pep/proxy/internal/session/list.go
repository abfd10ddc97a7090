package session

import (
	"cmp"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/adapter"
	"github.com/interlock/interlock/pep/proxy/internal/rpc"
)

// toolLists knows which responses will be tool lists, and who hears of changes to them.
type toolLists struct {
	mu       sync.Mutex
	expected map[string]int // how many, by request ID

	modern        bool // the client hears of changes only if it subscribes
	subscriptions map[string]rawjson.Value

	listing sync.Mutex // held while the proxy lists the tools itself
	listed  time.Time
}

func (t *toolLists) expect(request rpc.Message) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.expected[rpc.RoundedKey(request.ID)]++
	t.modern = request.IsModern()
}

// claim reports whether a response may answer a tools/list.
func (t *toolLists) claim(m rpc.Message) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.expected) == 0 {
		return false
	}
	id := rpc.RoundedKey(m.ID)
	if t.expected[id] == 0 {
		return false
	}
	if m.At("result", "tools").Kind() == '[' || m.Get("error") != nil {
		t.expected[id]--
		if t.expected[id] == 0 {
			delete(t.expected, id)
		}
	}
	return true
}

// filterTools returns a page of tools without those that the policy hides, and with
// any notes on the others.
func (s *session) filterTools(listed []rawjson.Value, info requestInfo) (kept []rawjson.Value, changed bool, err error) {
	tools := adapter.ParseTools(listed)
	guard := s.guardOf(info)
	if root := s.roots.root(s.ctx, s.client, false); root != "" {
		guard = guard.With(pep.WithRoot(root))
	}
	if err := s.tools.Filter(s.ctx, guard, s.ID, tools); err != nil {
		return nil, false, err
	}
	for _, tool := range tools {
		visible := tool.Listing.Visible && s.offers(tool.Name) == nil
		if err := mcp.ValidateParamHeaderAnnotations(mirrored(tool.Schema)); err != nil && info.modern && s.OverHTTP {
			s.Log.Warn("hiding a tool whose headers cannot be sent", "tool", tool.Name, "because", err)
			visible = false
		}
		changed = changed || !visible || tool.Altered()
		if visible {
			kept = append(kept, tool.Listed())
		}
	}
	return kept, changed, nil
}

// offers is nil unless the proxy itself answers for a tool, as the one that asks for others.
func (s *session) offers(tool string) adapter.Offers {
	if tool != adapter.RequestTool {
		return nil
	}
	return s.tools.Offers()
}

// filter returns a response as the client may see it, if it is a list of tools. That
// goes for a response to no known request too: some clients take the ID "1" for 1.
func (s *session) filter(m rpc.Message, info requestInfo) rpc.Message {
	if !s.lists.claim(m) && info.method != "" {
		return m
	}
	result := m.Inner("result")
	if err := cmp.Or(m.Unambiguous("result"), result.Unambiguous("tools")); err != nil {
		return rpc.Dropped(m.ID, err)
	}
	listed, _ := rawjson.ParseArray(result.Get("tools")) // anything else lists none
	if len(listed) == 0 {
		return m
	}
	kept, changed, err := s.filterTools(listed, info)
	if err != nil {
		return rpc.Failure(m.ID, rpc.CodeInternal, "Interlock could not consult its policy (rule "+pep.RuleUnavailable+"). Try again later.")
	}
	if rpc.NextCursor(result) == nil && len(s.tools.Offers()) > 0 {
		kept = append(kept, rawjson.Value(adapter.RequestToolJSON))
	} else if !changed {
		return m
	}
	return m.Set(rawjson.Array(kept), "result", "tools")
}
