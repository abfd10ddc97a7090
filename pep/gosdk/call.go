package gosdk

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/adapter"
	"github.com/interlock/interlock/pep/internal/ondemand"
)

// private keeps a shared cache from giving one caller what the policy gave another.
const private = "private"

func (p *protector) callTool(ctx context.Context, method string, request *mcp.CallToolRequest) (mcp.Result, error) {
	params := *request.Params
	call := p.call(request, params.Name, params.RequestState, params.InputResponses)
	if call.Args = params.Arguments; params.Name == requestTool.Name {
		return p.askForTool(ctx, request, call)
	}
	tools, err := p.allTools(ctx, request)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(tools, func(tool *mcp.Tool) bool { return tool.Name == params.Name })
	if at < 0 {
		return nil, unknownTool(params.Name)
	}
	if call.Schema, err = p.schemaOf(ctx, request, tools[at]); err != nil {
		return refusal(request.Session, adapter.Unavailable())
	}
	d := p.guard.Check(ctx, call)
	switch {
	case d.Hidden:
		return nil, unknownTool(params.Name)
	case !d.Allowed:
		return refusal(request.Session, d)
	}

	params.Arguments = d.Args
	result, err := p.next(ctx, method, &mcp.CallToolRequest{Session: request.Session, Params: &params, Extra: request.Extra})
	own, _ := result.(*mcp.CallToolResult)
	defer p.guard.Report(ctx, d.ID, adapter.Outcome(ctx, err != nil || own != nil && own.IsError))
	of := pep.Result{Kind: pep.KindTool, Tool: params.Name, Session: call.Session}
	if err != nil {
		return nil, p.handlerError(ctx, of, err)
	}
	result, checked := p.checkResult(ctx, of, result, new(mcp.CallToolResult))
	if !checked.Allowed {
		return refusal(request.Session, checked)
	}
	if own != nil && own.InputRequests != nil {
		p.guard.Pause(ctx, d, own.RequestState)
	}
	return result, nil
}

// askForTool runs requestTool, which exists while there is a tool to ask for.
func (p *protector) askForTool(ctx context.Context, request *mcp.CallToolRequest, call pep.Call) (mcp.Result, error) {
	offers, err := p.offers(ctx, request)
	if err != nil {
		return nil, err
	}
	if len(offers) == 0 {
		return nil, unknownTool(requestTool.Name)
	}
	text, d := ondemand.Answer(ctx, p.guard, call, offers)
	if !d.Allowed {
		return refusal(request.Session, d)
	}
	return textResult(request.Session, text)
}

func (p *protector) readResource(ctx context.Context, method string, request *mcp.ReadResourceRequest) (mcp.Result, error) {
	params := *request.Params
	d := adapter.CheckResource(ctx, p.guard, p.call(request, "", params.RequestState, params.InputResponses), &params.URI)
	if !d.Allowed {
		return nil, withheld(d)
	}
	request = &mcp.ReadResourceRequest{Session: request.Session, Params: &params, Extra: request.Extra}
	result, err := p.run(ctx, method, request, pep.KindResource, new(mcp.ReadResourceResult))
	p.guard.Report(ctx, d.ID, result.outcome)
	if read, _ := result.Result.(*mcp.ReadResourceResult); read != nil {
		if read.InputRequests != nil {
			p.guard.Pause(ctx, d, read.RequestState)
		}
		sent := *read
		sent.CacheScope = private
		return &sent, nil
	}
	return result.Result, err
}

func (p *protector) getPrompt(ctx context.Context, method string, request *mcp.GetPromptRequest) (mcp.Result, error) {
	params := *request.Params
	d := adapter.CheckPrompt(ctx, p.guard, p.call(request, params.Name, params.RequestState, params.InputResponses), &params.Arguments)
	if !d.Allowed {
		return nil, withheld(d)
	}
	request = &mcp.GetPromptRequest{Session: request.Session, Params: &params, Extra: request.Extra}
	result, err := p.run(ctx, method, request, pep.KindPrompt, new(mcp.GetPromptResult))
	p.guard.Report(ctx, d.ID, result.outcome)
	if prompt, _ := result.Result.(*mcp.GetPromptResult); prompt != nil && prompt.InputRequests != nil {
		p.guard.Pause(ctx, d, prompt.RequestState)
	}
	return result.Result, err
}

func (p *protector) complete(ctx context.Context, method string, request *mcp.CompleteRequest) (mcp.Result, error) {
	result, err := p.run(ctx, method, request, pep.KindMessage, new(mcp.CompleteResult))
	return result.Result, err
}

// unknownTool is the SDK's own answer to a name that it does not know.
func unknownTool(name string) error {
	return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: fmt.Sprintf("unknown tool %q", name)}
}

func textResult(session *mcp.ServerSession, text string) (result *mcp.CallToolResult, err error) {
	if result = new(mcp.CallToolResult); isModern(session) { // the field can be set in no other way
		err = json.Unmarshal([]byte(`{"resultType":"complete"}`), result)
	}
	result.Content = []mcp.Content{&mcp.TextContent{Text: text}}
	return result, err
}

// refusal has no structuredContent, which clients would check against the tool's
// output schema even in an error.
func refusal(session *mcp.ServerSession, d pep.Decision) (mcp.Result, error) {
	result, err := textResult(session, d.Message)
	result.IsError, result.Meta = true, adapter.Meta(d)
	return result, err
}

// withheld is the error in place of what cannot be an isError result.
func withheld(d pep.Decision) error {
	data, _ := json.Marshal(adapter.Meta(d)) // it holds only strings
	return &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: d.Message, Data: data}
}
