package mcpgo

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/adapter"
)

func (p *protector) resourceMiddleware(next server.ResourceHandlerFunc) server.ResourceHandlerFunc {
	return func(ctx context.Context, request mcp.ReadResourceRequest) (contents []mcp.ResourceContents, err error) {
		if ctx.Value(rereadKey{p}) == request.Params.URI {
			return next(context.WithValue(ctx, rereadKey{p}, nil), request)
		}
		uri := request.Params.URI
		d := adapter.CheckResource(ctx, p.guard, p.call(ctx, "", request.Params.Meta, request.Params.MultiRoundTripParams), &uri)
		switch {
		case !d.Allowed:
			return nil, withheld(d)
		case uri == request.Params.URI:
			contents, err = next(ctx, request)
		default:
			request.Params.URI, request.Params.Arguments = uri, nil
			if request.Header.Get(mcp.HeaderName) != "" { // mcp-go compares it with the URI again
				mirrored, _ := mcp.EncodeHeaderValue(uri) // a string always can be
				request.Header.Set(mcp.HeaderName, mirrored)
			}
			contents, err = p.reread(ctx, request.Params)
		}
		defer p.guard.Report(ctx, d.ID, adapter.Outcome(ctx, err != nil))
		if err != nil {
			return nil, p.handlerError(ctx, "", err)
		}
		checked := p.checkOutput(ctx, pep.KindResource, "", mcp.ReadResourceResult{Contents: contents}, func(text json.RawMessage) error {
			result, err := mcp.ParseReadResourceResult(&text)
			if err == nil {
				contents = result.Contents
			}
			return err
		})
		if !checked.Allowed {
			return nil, withheld(checked)
		}
		return contents, nil
	}
}

// rereadKey marks the context of reread's request. Its value is the URI that was allowed.
type rereadKey struct{ *protector }

// reread sends the server a request for a URI that the policy has rewritten, since
// mcp-go chose the handler, and filled in its template, from the old one.
func (p *protector) reread(ctx context.Context, params mcp.ReadResourceParams) ([]mcp.ResourceContents, error) {
	message, err := json.Marshal(map[string]any{
		"jsonrpc": mcp.JSONRPC_VERSION, "id": "interlock-" + wire.NewID(time.Now()), "method": mcp.MethodResourcesRead, "params": params,
	})
	if err != nil {
		return nil, err
	}
	switch response := p.server.HandleMessage(context.WithValue(ctx, rereadKey{p}, params.URI), message).(type) {
	case mcp.JSONRPCError:
		return nil, server.NewHandlerError(&rpcError{details: response.Error})
	case mcp.JSONRPCResponse:
		if text, err := json.Marshal(response.Result); err == nil {
			if result, err := mcp.ParseReadResourceResult(new(json.RawMessage(text))); err == nil {
				return result.Contents, nil
			}
		}
	}
	return nil, errors.New("the resource cannot be read")
}

func (p *protector) promptMiddleware(next server.PromptHandlerFunc) server.PromptHandlerFunc {
	return func(ctx context.Context, request mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		params := &request.Params
		d := adapter.CheckPrompt(ctx, p.guard, p.call(ctx, params.Name, params.Meta, params.MultiRoundTripParams), &params.Arguments)
		if !d.Allowed {
			return nil, withheld(d)
		}
		result, err := next(ctx, request)
		defer p.guard.Report(ctx, d.ID, adapter.Outcome(ctx, err != nil))
		if err != nil || result == nil {
			return nil, p.handlerError(ctx, "", err)
		}
		checked := p.checkOutput(ctx, pep.KindPrompt, "", result, func(text json.RawMessage) (err error) {
			result, err = mcp.ParseGetPromptResult(&text)
			return err
		})
		if !checked.Allowed {
			return nil, withheld(checked)
		}
		if result.NeedsInput() {
			p.guard.Pause(ctx, d, result.RequestState)
		}
		return result, nil
	}
}
