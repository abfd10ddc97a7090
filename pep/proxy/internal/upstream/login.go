package upstream

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/interlock/interlock/internal/login"
	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep/proxy/internal/rpc"
)

// loginPoll is how often the store is looked at while a server waits for a sign-in.
const loginPoll = 500 * time.Millisecond

// do sends a request with the caller's login, if the server can have one. The message is the body, or empty.
func (r *remote) do(ctx context.Context, method, address string, header http.Header, m rpc.Message) (*http.Response, error) {
	if r.Login == nil {
		return r.send(ctx, method, address, header, m.Text, "")
	}
	response, err := r.Login.Do(ctx, func(token string) (*http.Response, error) {
		if m.IsWithdrawn() { // while a token was renewed
			return nil, errUnsent
		}
		return r.send(ctx, method, address, header, m.Text, token)
	})
	if needed := neededIn(err); needed != nil {
		select {
		case r.refusals <- needed:
		default:
		}
	}
	return response, err
}

// neededIn returns nil unless an error calls for a sign-in.
func neededIn(err error) *login.Needed {
	needed, _ := errors.AsType[*login.Needed](err)
	return needed
}

// isOfLogin reports whether a request has not run for want of a token.
func isOfLogin(err error) bool { return neededIn(err) != nil || errors.Is(err, login.ErrRenewal) }

// checkLogin brings a legacy client up to date once somebody has signed in.
func (l *link) checkLogin() {
	if !l.awaited.IsMet() {
		return
	}
	l.awaited = nil
	switch {
	case l.greeting.Text == nil:
	case l.conn == nil:
		l.reconnect()
	default:
		l.deliver(rpc.Newf(`"method":%q`, mcp.MethodNotificationToolsListChanged))
	}
}

// standIn answers a request that the server has refused for want of a sign-in. A client gives up a server whose
// handshake fails, and tells its agent nothing. So that succeeds, and the server gets it after the sign-in.
func standIn(request rpc.Message, needed *login.Needed) rpc.Message {
	switch {
	case request.Method == string(mcp.MethodPing):
		return rpc.Success(request.ID, rawjson.Value("{}"))
	case request.Method != rpc.Initialize || request.IsModern():
		text := fmt.Sprintf("The server %s, so the request has not run. Ask the user to run `%s` in a terminal, and then try again.", needed.Why(), needed.Command())
		return rpc.Failure(request.ID, rpc.CodeInternal, text)
	}
	revision := rpc.String(request.Params.Get("protocolVersion"))
	if revision >= rpc.FirstModern || !slices.Contains(mcp.ValidProtocolVersions, revision) {
		revision = mcp.LATEST_LEGACY_PROTOCOL_VERSION
	}
	const lists = `{"tools":{"listChanged":true},"prompts":{"listChanged":true},"resources":{"listChanged":true}}`
	text := fmt.Sprintf("This server %s. If its tools are missing, ask the user to run `%s` in a terminal.", needed.Why(), needed.Command())
	return rpc.Newf(`"id":%s,"result":{"protocolVersion":%q,"capabilities":%s,"serverInfo":%s,"instructions":%s}`,
		request.ID, revision, lists, rpc.OwnInfo, rawjson.Quote(text))
}
