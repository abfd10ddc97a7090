// Package gosdk puts a [pep.Guard] in front of a server of the official Go SDK,
// github.com/modelcontextprotocol/go-sdk, with no change to its handlers.
package gosdk

import (
	"context"
	"reflect"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/adapter"
)

// Protect has guard decide each request to s for a tool, a resource or a prompt
// before it runs, whether that was added before or after.
//
// A handler gets the arguments that were checked. A tool's refusal is an isError
// result whose _meta["interlock/decision"] holds the decision's id, effect and rule.
// A tool that the policy hides is left out of lists and answers as an unknown one.
// What handlers return, errors included, goes through the output gate, and so do the
// server's notifications and its requests to the client.
//
// The caller is the one from [pep.WithPrincipal] or, if that names none, the user of
// the request's bearer token, with its scopes and with the roles in Extra["roles"].
//
// Call Protect once, before serving, and before adding your own middleware. The SDK
// runs earlier middleware after the check, so any change that it makes to the
// arguments is unchecked, and so is what later middleware adds to a result.
func Protect(s *mcp.Server, guard *pep.Guard) {
	guard = adapter.InProgram(guard, nameOf(s)).With(pep.WithPrincipal(orFromToken(guard)))
	s.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return (&protector{guard: guard, next: next}).handle
	})
	s.AddSendingMiddleware(checkSent(guard))
	adapter.WatchTools(guard, s, announceChange)
}

// nameOf returns the name that a server gives itself. The SDK has no method for it.
func nameOf(s *mcp.Server) string {
	if impl := reflect.ValueOf(s).Elem().FieldByName("impl"); impl.IsValid() && impl.Type() == reflect.TypeFor[*mcp.Implementation]() {
		return impl.Elem().FieldByName("Name").String()
	}
	return ""
}

// A protector guards one server.
type protector struct {
	guard *pep.Guard
	next  mcp.MethodHandler
	tools adapter.Catalog
}

func (p *protector) handle(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
	ctx = context.WithValue(withToken(ctx, request), sessionKey{}, sessionID(request))
	switch r := request.(type) {
	case *mcp.ListToolsRequest:
		return p.listTools(ctx, r)
	case *mcp.CallToolRequest:
		return p.callTool(ctx, method, r)
	case *mcp.ReadResourceRequest:
		return p.readResource(ctx, method, r)
	case *mcp.GetPromptRequest:
		return p.getPrompt(ctx, method, r)
	case *mcp.CompleteRequest:
		return p.complete(ctx, method, r)
	default:
		return p.next(ctx, method, request)
	}
}
