package gosdk

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/adapter"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

type tokenKey struct{}

// withToken adds the request's own token. In a session, the one that the SDK leaves
// in the context is that of the first request.
func withToken(ctx context.Context, request mcp.Request) context.Context {
	if extra := request.GetExtra(); extra != nil && extra.TokenInfo != nil {
		return context.WithValue(ctx, tokenKey{}, extra.TokenInfo)
	}
	return ctx
}

func orFromToken(guard *pep.Guard) func(context.Context) *pb.Principal {
	return func(ctx context.Context) *pb.Principal {
		token, ok := ctx.Value(tokenKey{}).(*auth.TokenInfo)
		if own := guard.Principal(ctx); own != nil || !ok {
			return own
		}
		caller := &pb.Principal{Id: token.UserID, Scopes: token.Scopes, ClaimsJson: claimsIn(token.Extra)}
		switch roles := token.Extra["roles"].(type) {
		case []string:
			caller.Roles = roles
		case []any: // as from the claims of a JWT
			for _, role := range roles {
				if name, ok := role.(string); ok {
					caller.Roles = append(caller.Roles, name)
				}
			}
		}
		return caller
	}
}

// claimsIn leaves out what is not JSON, since a verifier may keep anything there.
func claimsIn(extra map[string]any) string {
	var claims rawjson.Object
	for _, name := range slices.Sorted(maps.Keys(extra)) {
		if text, err := json.Marshal(extra[name]); err == nil {
			claims = claims.With(name, text)
		}
	}
	if claims == nil {
		return ""
	}
	return string(claims.JSON())
}

func sessionID(request mcp.Request) string {
	id := request.GetSession().ID()
	if extra := request.GetExtra(); id == "" && (extra == nil || extra.Header == nil) {
		return adapter.StdioSession
	}
	return id
}

func isModern(session *mcp.ServerSession) bool {
	params := session.InitializeParams()
	return params == nil || params.ProtocolVersion >= "2026-07-28"
}

// call returns what calls of all kinds have in common.
func (p *protector) call(request mcp.Request, kind pep.Kind, name, state string, answers mcp.InputResponseMap) pep.Call {
	meta := request.GetParams().GetMeta()
	call := pep.Call{Kind: kind, Tool: name, Session: sessionID(request), Resumes: adapter.Resumes(state, answers != nil)}
	call.Traceparent, _ = meta["traceparent"].(string)
	if session, ok := request.GetSession().(*mcp.ServerSession); ok {
		call.Held = func(ctx context.Context, hold pep.Hold) {
			clientOf(session, meta["progressToken"]).WhileHeld(ctx, p.guard, hold)
		}
	}
	return call
}

func clientOf(session *mcp.ServerSession, progressToken any) (client adapter.Client) {
	client.Elicit = func(ctx context.Context, message string) (string, bool) {
		result, err := session.Elicit(asOwn(ctx), &mcp.ElicitParams{Message: message, RequestedSchema: json.RawMessage(adapter.Form)})
		if err != nil {
			return "", false
		}
		return result.Action, result.Content["approve"] == true
	}
	if progressToken != nil {
		client.Progress = func(ctx context.Context, progress float64) {
			notice := &mcp.ProgressNotificationParams{ProgressToken: progressToken, Progress: progress, Message: adapter.ProgressMessage}
			_ = session.NotifyProgress(asOwn(ctx), notice) // the call can wait without it
		}
	}
	return client
}
