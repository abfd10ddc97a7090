package mcpgo

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/adapter"
	"github.com/interlock/interlock/pep/internal/tasks"
)

// ProtectTransport returns a transport for an agent's client, on which guard trims
// tool lists, and decides each request for a tool, a resource or a prompt before it
// is sent. What the server sends goes through the output gate. Refusals are those
// of [Protect].
//
// The name is the server's, as for [pep.WithServer]. Give each server its own: pins,
// limits and approvals go by it.
func ProtectTransport(name string, inner transport.Interface, guard *pep.Guard) transport.Interface {
	t := &guardedTransport{Interface: inner, guard: guard.With(pep.WithServer(name))}
	t.open, t.close = context.WithCancel(context.Background())
	if overHTTP, ok := inner.(transport.HTTPConnection); ok {
		return guardedHTTP{t, overHTTP}
	}
	return t
}

// clientSession is one for the process, so that labels follow data from server to server.
var clientSession = "client-" + wire.NewID(time.Now())

type guardedTransport struct {
	transport.Interface
	guard   *pep.Guard
	tools   adapter.Catalog
	tasks   tasks.Calls
	handler atomic.Pointer[func(mcp.JSONRPCNotification)]

	watch sync.Once
	open  context.Context // until Close
	close context.CancelFunc
}

// A guardedHTTP is apart since a client behaves differently if its transport has the method.
type guardedHTTP struct {
	*guardedTransport
	inner transport.HTTPConnection
}

func (t guardedHTTP) SetProtocolVersion(version string) { t.inner.SetProtocolVersion(version) }

func (t *guardedTransport) RequiresLegacyProtocol() bool {
	inner, ok := t.Interface.(interface{ RequiresLegacyProtocol() bool })
	return ok && inner.RequiresLegacyProtocol()
}

func (t *guardedTransport) SetConnectionLostHandler(handler func(error)) {
	if inner, ok := t.Interface.(interface{ SetConnectionLostHandler(func(error)) }); ok {
		inner.SetConnectionLostHandler(handler)
	}
}

func (t *guardedTransport) Close() error {
	t.close()
	return t.Interface.Close()
}

// SendNotification refuses a request without an ID, which some servers would run.
func (t *guardedTransport) SendNotification(ctx context.Context, notification mcp.JSONRPCNotification) error {
	if !strings.HasPrefix(notification.Method, "notifications/") {
		return fmt.Errorf("%q is not a notification", notification.Method)
	}
	return t.Interface.SendNotification(ctx, notification)
}

// SetNotificationHandler drops a notification that may not pass.
func (t *guardedTransport) SetNotificationHandler(handler func(mcp.JSONRPCNotification)) {
	if handler == nil {
		handler = func(mcp.JSONRPCNotification) {}
	}
	t.handler.Store(&handler)
	t.Interface.SetNotificationHandler(func(n mcp.JSONRPCNotification) {
		if len(n.Params.Meta)+len(n.Params.AdditionalFields) == 0 || t.messages().CheckValue(t.open, n.Params, func(text json.RawMessage) error {
			n.Params = mcp.NotificationParams{}
			return json.Unmarshal(text, &n.Params)
		}).Allowed {
			handler(n)
		}
	})
	t.watch.Do(func() {
		go t.guard.WatchTools(t.open, func() { t.notify(mcp.MethodNotificationToolsListChanged, nil) })
	})
}

// notify gives the client a notification of the guard's own.
func (t *guardedTransport) notify(method string, params map[string]any) {
	if handler := t.handler.Load(); handler != nil {
		(*handler)(mcp.JSONRPCNotification{
			JSONRPC: mcp.JSONRPC_VERSION, Notification: mcp.Notification{Method: method, Params: mcp.NotificationParams{AdditionalFields: params}},
		})
	}
}

// SetRequestHandler covers what the server asks of the client, such as sampling.
func (t *guardedTransport) SetRequestHandler(handler transport.RequestHandler) {
	inner, ok := t.Interface.(transport.BidirectionalInterface)
	if !ok {
		return
	}
	inner.SetRequestHandler(func(ctx context.Context, request transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
		if request.Params != nil {
			d := t.messages().CheckValue(ctx, request.Params, func(text json.RawMessage) (err error) {
				request.Params, err = decode(text)
				return err
			})
			if !d.Allowed {
				return respond(request.ID, nil, withheld(d))
			}
		}
		return handler(ctx, request)
	})
}

func (t *guardedTransport) messages() adapter.Gate { return adapter.Messages(t.guard, clientSession) }
