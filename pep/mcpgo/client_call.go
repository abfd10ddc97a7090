package mcpgo

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"

	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/adapter"
	"github.com/interlock/interlock/pep/internal/ondemand"
	"github.com/interlock/interlock/pep/internal/waiting"
)

func (t *guardedTransport) SendRequest(ctx context.Context, request transport.JSONRPCRequest) (*transport.JSONRPCResponse, error) {
	switch mcp.MCPMethod(request.Method) {
	case mcp.MethodToolsCall:
		return t.sendCall(ctx, request, pep.KindTool)
	case mcp.MethodResourcesRead:
		return t.sendCall(ctx, request, pep.KindResource)
	case mcp.MethodPromptsGet:
		return t.sendCall(ctx, request, pep.KindPrompt)
	}
	response, err := t.Interface.SendRequest(ctx, request)
	if err != nil || response == nil {
		return response, err
	}
	switch method := mcp.MCPMethod(request.Method); {
	case response.Error == nil && (method == mcp.MethodInitialize || method == mcp.MethodServerDiscover || string(response.Result) == "{}"):
		return response, nil
	case response.Error == nil && method == mcp.MethodToolsList:
		return t.filter(ctx, response), nil
	case method == mcp.MethodTasksResult:
		params, _ := paramsOf(request) // without them, no tool's own settings apply
		return t.checkResponse(ctx, response, pep.KindTool, t.tasks.Of(textOf(params, "taskId")))
	default:
		return t.checkResponse(ctx, response, pep.KindMessage, "")
	}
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

func textOf(object rawjson.Object, name string) string {
	text, _ := rawjson.Text(object.Get(name)) // anything else is as good as absent
	return text
}

func (t *guardedTransport) sendCall(ctx context.Context, request transport.JSONRPCRequest, kind pep.Kind) (*transport.JSONRPCResponse, error) {
	params, err := paramsOf(request)
	if err != nil {
		return refuse(request.ID, kind, adapter.Invalid(err))
	}
	call := t.call(kind, params)
	if kind == pep.KindTool && call.Tool == ondemand.Name {
		if offers := t.tools.offers(); len(offers) > 0 {
			text, d := ondemand.Answer(ctx, t.guard, call, offers)
			if !d.Allowed {
				return refuse(request.ID, kind, d)
			}
			return resultResponse(request.ID, mcp.NewToolResultText(text))
		}
	}
	params, d := t.decide(ctx, call, params)
	switch {
	case d.Hidden:
		return transport.NewJSONRPCErrorResponse(request.ID, mcp.INVALID_PARAMS, unknownToolError(call.Tool).Error(), nil), nil
	case !d.Allowed:
		return refuse(request.ID, kind, d)
	}

	response, err := t.Interface.SendRequest(ctx, withParams(request, json.RawMessage(params.JSON()), call.Schema))
	if err != nil || response == nil {
		t.guard.Report(ctx, d.ID, adapter.Outcome(ctx, true))
		return response, err
	}
	result, _ := rawjson.ParseObject(response.Result) // the client refuses anything else
	defer t.guard.Report(ctx, d.ID, adapter.Outcome(ctx, response.Error != nil || string(result.Get("isError")) == "true"))
	var tool string
	if kind == pep.KindTool {
		tool = call.Tool
	}
	if task := cmp.Or(textOf(result.Inner("task"), "taskId"), textOf(result, "taskId")); task != "" {
		t.tasks.Add(task, tool)
	}
	response, err = t.checkResponse(ctx, response, kind, tool)
	if err == nil && needsInput(result) {
		if seen, _ := rawjson.ParseObject(response.Result); needsInput(seen) { // it may have been withheld
			t.guard.Pause(ctx, d, textOf(seen, "requestState"))
		}
	}
	return response, err
}

func needsInput(result rawjson.Object) bool {
	return textOf(result, "resultType") == string(mcp.ResultTypeInputRequired)
}

func (t *guardedTransport) call(kind pep.Kind, params rawjson.Object) pep.Call {
	meta := params.Inner("_meta")
	call := pep.Call{
		Kind: kind, Session: clientSession, Traceparent: textOf(meta, "traceparent"),
		Resumes: adapter.Resumes(textOf(params, "requestState"), params.Get("inputResponses") != nil),
	}
	if kind != pep.KindResource {
		call.Tool, call.Args = textOf(params, "name"), json.RawMessage(params.Get("arguments"))
	}
	if kind == pep.KindTool {
		call.Schema = t.tools.schema(call.Tool)
	}
	if token, _ := decode(json.RawMessage(meta.Get("progressToken"))); token != nil {
		call.Held = func(ctx context.Context, _ pep.Hold) {
			waiting.Beat(ctx, func(progress float64) { t.notify(methodProgress, progressNotice(token, progress)) })
		}
	}
	return call
}

// decide returns the params that were checked.
func (t *guardedTransport) decide(ctx context.Context, call pep.Call, params rawjson.Object) (rawjson.Object, pep.Decision) {
	if call.Kind == pep.KindResource {
		uri := textOf(params, "uri")
		d := adapter.CheckResource(ctx, t.guard, call, &uri)
		return params.With("uri", rawjson.Quote(uri)), d
	}
	d := t.guard.Check(ctx, call)
	if d.Allowed && !bytes.Equal(d.Args, call.Args) {
		params = params.With("arguments", rawjson.Value(d.Args))
	}
	return params, d
}

// withParams also rebuilds the headers that mirror the params, if the request has such.
func withParams(request transport.JSONRPCRequest, params, schema json.RawMessage) transport.JSONRPCRequest {
	if request.Params = params; request.Header.Get(mcp.HeaderMethod) == "" {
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

// checkResponse returns a response as the client may see it.
func (t *guardedTransport) checkResponse(ctx context.Context, response *transport.JSONRPCResponse, kind pep.Kind, tool string) (*transport.JSONRPCResponse, error) {
	if response.Error != nil {
		seen := &transport.JSONRPCResponse{JSONRPC: response.JSONRPC, ID: response.ID, Error: response.Error}
		if d := t.check(ctx, pep.KindMessage, tool, response.Error, func(text json.RawMessage) error {
			seen.Error = new(mcp.JSONRPCErrorDetails)
			return json.Unmarshal(text, seen.Error)
		}); !d.Allowed {
			return withheldResponse(response.ID, d), nil
		}
		return seen, nil
	}
	d := t.guard.CheckResult(context.WithoutCancel(ctx), pep.Result{JSON: response.Result, Kind: kind, Tool: tool, Session: clientSession})
	if !d.Allowed {
		return refuse(response.ID, kind, d)
	}
	return transport.NewJSONRPCResultResponse(response.ID, d.Result), nil
}

func refuse(id mcp.RequestId, kind pep.Kind, d pep.Decision) (*transport.JSONRPCResponse, error) {
	if kind == pep.KindTool {
		return resultResponse(id, refusal(d))
	}
	return withheldResponse(id, d), nil
}
