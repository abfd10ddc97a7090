package session

import (
	"fmt"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep/proxy/internal/rpc"
)

// announceChanges has a server say that its list of tools can change, if the
// policy may change it. A client may ignore the notice otherwise.
func (s *session) announceChanges(m rpc.Message) rpc.Message {
	capabilities := m.Inner("result").Inner("capabilities")
	if capabilities.Get("tools").Kind() != '{' || string(capabilities.Inner("tools").Get("listChanged")) == "true" || !s.latest.Load().DisablesTools(s.ctx) {
		return m
	}
	return m.Set(rawjson.Value("true"), "result", "capabilities", "tools", "listChanged")
}

// explain adds to an error that comes of the two sides' revisions. It keeps the code
// and the data, by which a client may fall back.
func (s *session) explain(m rpc.Message, info requestInfo) rpc.Message {
	const legacyCode = -32000 // which legacy servers answer without a handshake
	code, supported := m.Code(), m.At("error", "data", "supported")
	var theirs string
	switch {
	case info.revision == "":
		return m
	case supported.Kind() == '[' && (code == rpc.CodeRevision || info.method == rpc.Initialize):
		theirs = fmt.Sprintf("speaks %.200s", supported)
	case info.method == rpc.Initialize && !info.modern && (code == rpc.CodeNoMethod || code == rpc.CodeHeaders):
		theirs = "has no initialize, so it speaks only " + rpc.FirstModern + " or later"
	case info.modern && (info.method == rpc.Discover && code == rpc.CodeNoMethod || code == rpc.CodeInvalidRequest || code == legacyCode) && info.kind == "":
		theirs = "seems to speak only the revisions that start with initialize"
	default:
		return m
	}
	text := fmt.Sprintf("the client asks for MCP revision %.40s, but the server %s. Interlock does not translate between revisions.", info.revision, theirs)
	s.Log.Warn("the client and the server share no revision, unless the client falls back", "because", text)
	return m.Set(rawjson.Quote(rpc.String(m.At("error", "message"))+" (No shared revision: "+text+")"), "error", "message")
}

// private keeps a result out of caches that callers share, since the policy may
// show each caller another.
func private(m rpc.Message, info requestInfo) rpc.Message {
	if !info.modern || info.method == rpc.CallTool || rpc.String(m.At("result", "cacheScope")) != "public" {
		return m
	}
	return m.Set(rawjson.Quote("private"), "result", "cacheScope")
}
