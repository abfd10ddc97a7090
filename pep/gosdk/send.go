package gosdk

import (
	"context"
	"encoding/json"
	"reflect"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/adapter"
)

type ownKey struct{}

// asOwn marks what Interlock itself tells a client. A person must see the very call that they approve.
func asOwn(ctx context.Context) context.Context { return context.WithValue(ctx, ownKey{}, true) }

// checkSent puts a server's notifications and requests through the output gate. One that is
// refused is not sent, and the sender of a request gets the error.
func checkSent(guard *pep.Guard) mcp.Middleware {
	return func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			params := reflect.ValueOf(request.GetParams())
			if ctx.Value(ownKey{}) != nil || !params.IsValid() || params.IsNil() || params.Elem().IsZero() {
				return next(ctx, method, request)
			}
			d := adapter.Messages(guard, sendingSession(ctx, request)).CheckValue(ctx, params.Interface(), func(text json.RawMessage) error {
				session := request.GetSession().(*mcp.ServerSession)
				request = &mcp.ServerRequest[mcp.Params]{Session: session, Params: maskedParams{request.GetParams(), text}, Extra: request.GetExtra()}
				return nil
			})
			switch {
			case d.Allowed:
				return next(ctx, method, request)
			case strings.HasPrefix(method, "notifications/"):
				return nil, nil //nolint:nilnil // a notification has no result, and its loss fails no tool
			default:
				return nil, sdkErrors.Withheld(d)
			}
		}
	}
}

// maskedParams are sent as the gate wrote them. The SDK's own types would round large integers.
type maskedParams struct {
	mcp.Params
	text json.RawMessage
}

func (p maskedParams) MarshalJSON() ([]byte, error) { return p.text, nil }

type sessionKey struct{}

// sendingSession prefers the session of the request that is being handled: what a server
// sends does not say whether it goes over HTTP.
func sendingSession(ctx context.Context, request mcp.Request) string {
	if id, ok := ctx.Value(sessionKey{}).(string); ok && request.GetSession().ID() == "" {
		return id
	}
	return sessionID(request)
}
