package rpc

import (
	"crypto/rand"

	"github.com/interlock/interlock/internal/rawjson"
)

// The methods that more than one layer looks at.
const (
	Initialize  = "initialize"
	Initialized = "notifications/initialized"
	Discover    = "server/discover"
	CallTool    = "tools/call"
	ListTools   = "tools/list"
	Read        = "resources/read"
	GetPrompt   = "prompts/get"
	Listen      = "subscriptions/listen"
	Cancelled   = "notifications/cancelled"
	Progress    = "notifications/progress"
)

// Keys in _meta.
const (
	RevisionKey     = "io.modelcontextprotocol/protocolVersion"
	CapabilitiesKey = "io.modelcontextprotocol/clientCapabilities"
	SubscriptionKey = "io.modelcontextprotocol/subscriptionId"
)

// OwnInfo is the serverInfo of an answer that the proxy gives itself.
const OwnInfo = `{"name":"interlock","version":"1"}`

// FirstModern is the first revision without a handshake. Those before it are legacy.
const FirstModern = "2026-07-28"

// IsModern reports whether a request names its own revision.
func (m Message) IsModern() bool { return m.Meta.Get(RevisionKey) != nil }

// IsCall reports whether a message is a tool call, a read or a request for a prompt.
func (m Message) IsCall() bool {
	return m.Method == CallTool || m.Method == Read || m.Method == GetPrompt
}

// Token returns a request's progress token, or nil.
func (m Message) Token() rawjson.Value { return Identifier(m.Meta.Get("progressToken")) }

// NameKey returns the parameter that a modern request repeats in the Mcp-Name header, or "".
func (m Message) NameKey() string {
	switch m.Method {
	case CallTool, GetPrompt:
		return "name"
	case Read:
		return "uri"
	case "tasks/get", "tasks/update", "tasks/cancel":
		return "taskId"
	}
	return ""
}

// OwnID returns an ID for a request of the proxy's own, which neither peer can guess.
func OwnID() rawjson.Value { return rawjson.Quote("interlock-" + rand.Text()) }

// OwnRequest returns a request of the proxy's own, in the revision of a client's.
// The cursor may be nil.
func OwnRequest(method string, like Message, cursor rawjson.Value) Message {
	m := Newf(`"id":%s,"method":%q,"params":{}`, OwnID(), method)
	if like.IsModern() {
		for _, key := range []string{RevisionKey, CapabilitiesKey} {
			if value := like.Meta.Get(key); value != nil {
				m = m.Set(value, "params", "_meta", key)
			}
		}
	}
	if cursor != nil {
		m = m.Set(cursor, "params", "cursor")
	}
	return m
}

// NextCursor returns the cursor in a page of a list, or nil for the last page.
func NextCursor(result rawjson.Object) rawjson.Value {
	if cursor := result.Get("nextCursor"); cursor.Kind() == '"' {
		return cursor
	}
	return nil
}

// Cancel returns the notice that a request is given up.
func Cancel(id rawjson.Value) Message {
	return Newf(`"method":%q,"params":{"requestId":%s}`, Cancelled, id)
}

// ListsChanged returns a notice for each kind of list that a legacy server has.
func ListsChanged(capabilities rawjson.Object) (notices []Message) {
	for _, kind := range []string{"tools", "prompts", "resources"} {
		if capabilities.Get(kind) != nil {
			notices = append(notices, Newf(`"method":"notifications/%s/list_changed"`, kind))
		}
	}
	return notices
}
