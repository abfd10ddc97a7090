package session

import (
	"bytes"
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/adapter"
	"github.com/interlock/interlock/pep/proxy/internal/rpc"
)

const (
	// The proxy's own listing takes at most listTime, and is good for listLife.
	listTime, listLife = 10 * time.Second, time.Second
	maxPages           = 1000
)

// toolFor returns what is known of a call's tool. Mirrored headers need its schema,
// and a modern client may have that from elsewhere, so the proxy then asks itself.
func (s *session) toolFor(ctx context.Context, m rpc.Message, name string) adapter.Tool {
	tool, known := s.tools.Find(name)
	if known || !m.IsModern() || m.Header == nil && !s.OverHTTP {
		return tool
	}
	s.lists.listing.Lock()
	defer s.lists.listing.Unlock()
	if time.Since(s.lists.listed) > listLife {
		s.learnTools(ctx, m)
	}
	tool, _ = s.tools.Find(name)
	return tool
}

func (s *session) learnTools(ctx context.Context, like rpc.Message) {
	limited, cancel := context.WithTimeout(ctx, listTime)
	defer cancel()
	var cursor rawjson.Value
	for range maxPages {
		answer, _ := s.toServer.Ask(limited, rpc.OwnRequest(rpc.ListTools, like, cursor), s.server.Send)
		result := answer.Inner("result")
		listed, _ := rawjson.ParseArray(result.Get("tools")) // empty after any failure
		if _, _, err := s.filterTools(listed, s.infoOf(like)); err != nil {
			return
		}
		if cursor = rpc.NextCursor(result); cursor == nil {
			break
		}
	}
	if ctx.Err() == nil {
		s.lists.listed = time.Now()
	}
}

// mirrored returns a tool in the form that mcp-go's header functions take, or nil
// if it mirrors no argument.
func mirrored(schema json.RawMessage) *mcp.Tool {
	if !bytes.Contains(schema, []byte("x-mcp-header")) {
		return nil
	}
	return &mcp.Tool{RawInputSchema: schema}
}

// checkHeaders holds a client's Mcp-Param headers against its arguments. It says
// nothing of a tool that the client must not know of.
func checkHeaders(m rpc.Message, mirrors *mcp.Tool, listing pep.Listing) error {
	if m.Header == nil || mirrors == nil || !listing.Visible {
		return nil
	}
	return mcp.ValidateParamHeadersLookup(func(name string) (string, bool) {
		return m.Header.Get(name), len(m.Header.Values(name)) == 1
	}, mirrors, headerParams(m))
}

// withHeaders mirrors the arguments that are forwarded. Headers that the schema does
// not name pass as they came.
func withHeaders(m rpc.Message, mirrors *mcp.Tool) rpc.Message {
	if mirrors == nil || !m.IsModern() {
		return m
	}
	if m.Header = m.Header.Clone(); m.Header == nil {
		m.Header = http.Header{}
	}
	for _, binding := range mcp.ExtractParamHeaderBindings(mirrors) {
		m.Header.Del(binding.HeaderName())
	}
	for name, value := range mcp.GenerateParamHeaders(mirrors, headerParams(m)) {
		m.Header.Set(name, value)
	}
	return m
}

func headerParams(m rpc.Message) json.RawMessage { return json.RawMessage(m.Get("params")) }
