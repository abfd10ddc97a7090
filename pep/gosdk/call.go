package gosdk

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/adapter"
)

// private keeps a shared cache from giving one caller what the policy gave another.
const private = "private"

func (p *protector) callTool(ctx context.Context, method string, request *mcp.CallToolRequest) (mcp.Result, error) {
	params := *request.Params
	call := p.call(request, pep.KindTool, params.Name, params.RequestState, params.InputResponses)
	call.Args = params.Arguments
	if params.Name == requestTool.Name {
		return p.askForTool(ctx, request, call)
	}
	tools, err := p.allTools(ctx, request)
	if err != nil {
		return nil, err
	}
	at := slices.IndexFunc(tools, func(tool *mcp.Tool) bool { return tool.Name == params.Name })
	if at < 0 {
		return nil, sdkErrors.Unknown(params.Name)
	}
	if call.Schema, err = p.schemaOf(ctx, request, tools[at]); err != nil {
		return refusal(request.Session, adapter.Unavailable())
	}
	x := exchange[mcp.CallToolResult](ctx, p.next, method, request, &params)
	x.SetArgs = func(checked json.RawMessage) error {
		params.Arguments = checked
		return nil
	}
	x.Refusal = func(d pep.Decision) (mcp.Result, error) { return refusal(request.Session, d) }
	return x.Serve(ctx, p.guard, call)
}

// askForTool runs requestTool, which exists while there is a tool to ask for.
func (p *protector) askForTool(ctx context.Context, request *mcp.CallToolRequest, call pep.Call) (mcp.Result, error) {
	offers, err := p.offers(ctx, request)
	if err != nil {
		return nil, err
	}
	if len(offers) == 0 {
		return nil, sdkErrors.Unknown(requestTool.Name)
	}
	text, d := offers.Answer(ctx, p.guard, call)
	if !d.Allowed {
		return refusal(request.Session, d)
	}
	return textResult(request.Session, text)
}

func (p *protector) readResource(ctx context.Context, method string, request *mcp.ReadResourceRequest) (mcp.Result, error) {
	params := *request.Params
	call := p.call(request, pep.KindResource, "", params.RequestState, params.InputResponses)
	x := exchange[mcp.ReadResourceResult](ctx, p.next, method, request, &params)
	call.Args, x.SetArgs = adapter.ResourceArgs(&params.URI)
	result, err := x.Serve(ctx, p.guard, call)
	if read, _ := result.(*mcp.ReadResourceResult); read != nil {
		sent := *read
		sent.CacheScope = private
		return &sent, nil
	}
	return result, err
}

func (p *protector) getPrompt(ctx context.Context, method string, request *mcp.GetPromptRequest) (mcp.Result, error) {
	params := *request.Params
	call := p.call(request, pep.KindPrompt, params.Name, params.RequestState, params.InputResponses)
	x := exchange[mcp.GetPromptResult](ctx, p.next, method, request, &params)
	call.Args, x.SetArgs = adapter.PromptArgs(&params.Arguments)
	return x.Serve(ctx, p.guard, call)
}

func (p *protector) complete(ctx context.Context, method string, request *mcp.CompleteRequest) (mcp.Result, error) {
	return exchange[mcp.CompleteResult](ctx, p.next, method, request, request.Params).Relay(ctx, adapter.Messages(p.guard, sessionID(request)))
}

// exchange runs a request with other params, for a result that is a *R.
func exchange[R any, P mcp.Params](ctx context.Context, next mcp.MethodHandler, method string, request *mcp.ServerRequest[P], params P) adapter.Exchange[mcp.Result] {
	return adapter.Exchange[mcp.Result]{Decode: decode[R], Errors: sdkErrors, Run: func() (mcp.Result, error) {
		return next(ctx, method, &mcp.ServerRequest[P]{Session: request.Session, Params: params, Extra: request.Extra})
	}}
}
