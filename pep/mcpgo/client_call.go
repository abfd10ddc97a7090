package mcpgo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/adapter"
	"github.com/interlock/interlock/pep/internal/tasks"
)

func (t *guardedTransport) SendRequest(ctx context.Context, request transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	result, err := t.answer(ctx, request)
	return respond(request.ID, result, err)
}

// respond makes a response of a result, or of an *rpcError.
func respond(id mcp.RequestId, result json.RawMessage, err error) (*transport.JSONRPCResponse, error) {
	if failure, ok := errors.AsType[*rpcError](err); ok {
		return &transport.JSONRPCResponse{JSONRPC: mcp.JSONRPC_VERSION, ID: id, Error: &failure.details}, nil
	}
	if err != nil {
		return nil, err
	}
	return transport.NewJSONRPCResultResponse(id, result), nil
}

// send is the reverse of respond.
func (t *guardedTransport) send(ctx context.Context, request transport.JSONRPCRequest) (json.RawMessage, error) {
	switch response, err := t.Interface.SendRequest(ctx, request); {
	case err != nil:
		return nil, err
	case response == nil:
		return nil, errors.New("the transport gave no response")
	case response.Error != nil:
		return nil, &rpcError{details: *response.Error}
	default:
		return response.Result, nil
	}
}

func (t *guardedTransport) answer(ctx context.Context, request transport.JSONRPCRequest) (json.RawMessage, error) {
	method := mcp.MCPMethod(request.Method)
	switch method {
	case mcp.MethodToolsCall:
		return t.sendCall(ctx, request, pep.KindTool)
	case mcp.MethodResourcesRead:
		return t.sendCall(ctx, request, pep.KindResource)
	case mcp.MethodPromptsGet:
		return t.sendCall(ctx, request, pep.KindPrompt)
	}
	result, err := t.send(ctx, request)
	gate := t.messages()
	x := rawExchange(pep.KindMessage)
	switch {
	case err == nil && (method == mcp.MethodInitialize || method == mcp.MethodServerDiscover || string(result) == "{}"):
		return result, nil
	case err == nil && method == mcp.MethodToolsList:
		return t.filter(ctx, result)
	case method == mcp.MethodTasksResult:
		gate = t.taskGate(request)
		x = rawExchange(pep.KindTool)
	case err == nil && method == mcp.MethodTasksGet:
		gate = t.taskGate(request)
	}
	x.Run = func() (json.RawMessage, error) { return result, err }
	return x.Relay(ctx, gate)
}

func (t *guardedTransport) taskGate(request transport.JSONRPCRequest) adapter.Gate {
	params, _ := paramsOf(request) // without them, no tool's own settings apply
	call, _ := t.tasks.Of(adapter.Text(params, "taskId"))
	return t.messages().As(pep.KindTool).Answering(call)
}

func rawExchange(kind pep.Kind) adapter.Exchange[json.RawMessage] {
	x := adapter.Exchange[json.RawMessage]{Errors: clientErrors, Decode: func(masked json.RawMessage) (json.RawMessage, error) { return masked, nil }}
	if kind == pep.KindTool {
		x.Refusal = func(d pep.Decision) (json.RawMessage, error) { return json.Marshal(refusal(d)) }
	}
	return x
}

// paramsOf returns a request's params as they will be sent.
func paramsOf(request transport.JSONRPCRequest) (rawjson.Object, error) {
	text, err := json.Marshal(request.Params)
	if err != nil {
		return nil, fmt.Errorf("the params cannot be written as JSON: %w", err)
	}
	params, err := rawjson.ParseObject(text)
	if err != nil {
		return nil, errors.New("the params must be an object")
	}
	return params, params.Unambiguous("name", "arguments", "uri")
}

func (t *guardedTransport) sendCall(ctx context.Context, request transport.JSONRPCRequest, kind pep.Kind) (json.RawMessage, error) {
	x := rawExchange(kind)
	params, err := paramsOf(request)
	if err != nil {
		return x.Refuse(adapter.Invalid(err))
	}
	call := t.call(kind, params)
	if kind == pep.KindTool && call.Tool == adapter.RequestTool {
		if offers := t.tools.Offers(); len(offers) > 0 {
			text, d := offers.Answer(ctx, t.guard, call)
			if !d.Allowed {
				return x.Refuse(d)
			}
			return json.Marshal(mcp.NewToolResultText(text))
		}
	}
	x.SetArgs = func(checked json.RawMessage) error {
		if name, value := adapter.ChangedParam(call, checked); name != "" {
			params = params.With(name, value)
		}
		return nil
	}
	var allowed tasks.Call
	x.Allowed = func(call tasks.Call) { allowed = call }
	x.Run = func() (json.RawMessage, error) {
		result, err := t.send(ctx, withParams(request, json.RawMessage(params.JSON()), call.Schema))
		if kind == pep.KindTool {
			for _, task := range tasks.StartedBy(result) {
				t.tasks.Add(task, allowed)
			}
		}
		return result, err
	}
	return x.Serve(ctx, t.guard, call)
}

func (t *guardedTransport) call(kind pep.Kind, params rawjson.Object) pep.Call {
	meta := params.Inner("_meta")
	call := adapter.ParseCall(kind, params)
	call.Session = clientSession
	call.Traceparent = adapter.Text(meta, "traceparent")
	if kind == pep.KindTool {
		tool, _ := t.tools.Find(call.Tool)
		call.Schema = tool.Schema
	}
	if token, _ := decode(json.RawMessage(meta.Get("progressToken"))); token != nil {
		client := adapter.Client{Progress: func(_ context.Context, progress float64) { t.notify(methodProgress, progressNotice(token, progress)) }}
		call.Held = func(ctx context.Context, hold pep.Hold) { client.WhileHeld(ctx, t.guard, hold) }
	}
	return call
}

// withParams also rebuilds the headers that mirror the params, if the request has such.
func withParams(request transport.JSONRPCRequest, params, schema json.RawMessage) transport.JSONRPCRequest {
	request.Params = params
	if request.Header.Get(mcp.HeaderMethod) == "" {
		return request
	}
	mirrored := mcp.StandardHeaders(mcp.ProtocolVersion20260728, mcp.MCPMethod(request.Method), params)
	if schema != nil {
		maps.Copy(mirrored, mcp.GenerateParamHeaders(&mcp.Tool{RawInputSchema: schema}, params))
	}
	request.Header = request.Header.Clone()
	for name, value := range mirrored {
		request.Header.Set(name, value)
	}
	return request
}

// filter returns a page of a tool list as the agent may see it. The client reads keys in any letter case.
func (t *guardedTransport) filter(ctx context.Context, page json.RawMessage) (json.RawMessage, error) {
	result, err := rawjson.ParseObject(page)
	if err != nil || result.Unambiguous("tools") != nil {
		return nil, withheld(adapter.Invalid(errors.New("the server's tool list cannot be read")))
	}
	listed, _ := rawjson.ParseArray(result.Get("tools")) // anything else lists none
	tools := adapter.ParseTools(slices.DeleteFunc(listed, func(text rawjson.Value) bool {
		tool, _ := rawjson.ParseObject(text)
		return adapter.Text(tool, "name") == adapter.RequestTool || tool.Unambiguous("name") != nil
	}))
	if t.tools.Filter(ctx, t.guard, clientSession, tools) != nil {
		return nil, withheld(adapter.Unavailable())
	}
	var kept []rawjson.Value
	for _, tool := range tools {
		if tool.Listing.Visible {
			kept = append(kept, tool.Listed())
		}
	}
	if adapter.Text(result, "nextCursor") == "" && len(t.tools.Offers()) > 0 {
		kept = append(kept, rawjson.Value(adapter.RequestToolJSON))
	}
	return json.RawMessage(result.With("tools", rawjson.Array(kept)).JSON()), nil
}
