package mcpgo

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/adapter"
)

func (p *protector) resourceMiddleware(next server.ResourceHandlerFunc) server.ResourceHandlerFunc {
	return func(ctx context.Context, request mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
		if ctx.Value(rereadKey{p}) == request.Params.URI {
			return next(context.WithValue(ctx, rereadKey{p}, nil), request)
		}
		uri := request.Params.URI
		x := adapter.Exchange[*mcp.ReadResourceResult]{Decode: decodeResource, Errors: serverErrors, Run: func() (*mcp.ReadResourceResult, error) {
			if uri != request.Params.URI {
				return p.reread(ctx, request, uri)
			}
			contents, err := next(ctx, request)
			return &mcp.ReadResourceResult{Contents: contents}, err
		}}
		call := p.call(ctx, pep.KindResource, "", request.Params.Meta, request.Params.MultiRoundTripParams)
		call.Args, x.SetArgs = adapter.ResourceArgs(&uri)
		result, err := x.Serve(ctx, p.guard, call)
		if err != nil {
			return nil, err
		}
		return result.Contents, nil
	}
}

func decodeResource(text json.RawMessage) (*mcp.ReadResourceResult, error) {
	return mcp.ParseReadResourceResult(&text)
}

func decodePrompt(text json.RawMessage) (*mcp.GetPromptResult, error) {
	return mcp.ParseGetPromptResult(&text)
}

// rereadKey marks the context of reread's request. Its value is the URI that was allowed.
type rereadKey struct{ *protector }

// reread sends the server a request for a URI that the policy has rewritten, since
// mcp-go chose the handler, and filled in its template, from the old one.
func (p *protector) reread(ctx context.Context, request mcp.ReadResourceRequest, uri string) (*mcp.ReadResourceResult, error) {
	params := request.Params
	params.URI = uri
	params.Arguments = nil
	if request.Header.Get(mcp.HeaderName) != "" { // mcp-go compares it with the URI again
		mirrored, _ := mcp.EncodeHeaderValue(uri) // a string always can be
		request.Header.Set(mcp.HeaderName, mirrored)
	}
	message, err := json.Marshal(map[string]any{
		"jsonrpc": mcp.JSONRPC_VERSION, "id": ownID(), "method": mcp.MethodResourcesRead, "params": params,
	})
	if err != nil {
		return nil, err
	}
	switch response := p.server.HandleMessage(context.WithValue(ctx, rereadKey{p}, params.URI), message).(type) {
	case mcp.JSONRPCError:
		return nil, server.NewHandlerError(&rpcError{details: response.Error})
	case mcp.JSONRPCResponse:
		if text, err := json.Marshal(response.Result); err == nil {
			if result, err := decodeResource(text); err == nil {
				return &mcp.ReadResourceResult{Contents: result.Contents}, nil
			}
		}
	}
	return nil, errors.New("the resource cannot be read")
}

func (p *protector) promptMiddleware(next server.PromptHandlerFunc) server.PromptHandlerFunc {
	return func(ctx context.Context, request mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		params := &request.Params
		x := adapter.Exchange[*mcp.GetPromptResult]{
			Decode: decodePrompt, Errors: serverErrors, Run: func() (*mcp.GetPromptResult, error) { return next(ctx, request) },
		}
		call := p.call(ctx, pep.KindPrompt, params.Name, params.Meta, params.MultiRoundTripParams)
		call.Args, x.SetArgs = adapter.PromptArgs(&params.Arguments)
		return x.Serve(ctx, p.guard, call)
	}
}
