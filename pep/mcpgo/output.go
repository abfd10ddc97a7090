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

func (p *protector) messages(ctx context.Context) adapter.Gate {
	return adapter.Messages(p.guard, sessionID(ctx))
}

func toolExchange(run func() (*mcp.CallToolResult, error)) adapter.Exchange[*mcp.CallToolResult] {
	return adapter.Exchange[*mcp.CallToolResult]{
		Run: run, Decode: decodeToolResult, Errors: serverErrors,
		Refusal: func(d pep.Decision) (*mcp.CallToolResult, error) { return refusal(d), nil },
	}
}

// decodeToolResult reads _meta twice, since mcp-go rounds its large integers.
func decodeToolResult(text json.RawMessage) (*mcp.CallToolResult, error) {
	result := new(mcp.CallToolResult)
	errResult := json.Unmarshal(text, result)
	meta, errMeta := adapter.ExactMeta(text)
	if meta != nil {
		result.Meta = mcp.NewMetaFromMap(meta)
	}
	return result, errors.Join(errResult, errMeta)
}

func refusal(d pep.Decision) *mcp.CallToolResult {
	result := mcp.NewToolResultError(d.Message)
	result.Meta = &mcp.Meta{AdditionalFields: adapter.Meta(d)}
	return result
}

func (p *protector) afterComplete(ctx context.Context, _ any, _ *mcp.CompleteRequest, result *mcp.CompleteResult) {
	if server.ServerFromContext(ctx) != p.server { // servers can share hooks
		return
	}
	var masked mcp.Completion
	d := p.messages(ctx).CheckValue(ctx, result.Completion, func(text json.RawMessage) error {
		err := json.Unmarshal(text, &masked)
		result.Completion = masked
		return err
	})
	if !d.Allowed {
		result.Completion = mcp.Completion{Values: []string{}}
	}
}
