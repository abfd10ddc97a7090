package mcpgo

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/adapter"
)

func (p *protector) checkOutput(ctx context.Context, kind pep.Kind, tool string, value any, replace func(json.RawMessage) error) pep.Decision {
	return adapter.CheckOutput(ctx, p.guard, pep.Result{Kind: kind, Tool: tool, Session: sessionID(ctx)}, value, replace)
}

// toolResult returns a result as it may be sent. It never changes the handler's
// own, which may be shared.
func (p *protector) toolResult(ctx context.Context, tool string, result *mcp.CallToolResult) *mcp.CallToolResult {
	if result == nil {
		return nil
	}
	d := p.checkOutput(ctx, pep.KindTool, tool, result, func(text json.RawMessage) error {
		result = new(mcp.CallToolResult)
		return errors.Join(json.Unmarshal(text, result), exactMeta(text, &result.Result))
	})
	if !d.Allowed {
		return refusal(d)
	}
	return result
}

// exactMeta reads _meta again, since mcp-go rounds its large integers.
func exactMeta(text json.RawMessage, into *mcp.Result) error {
	meta, err := adapter.ExactMeta(text)
	if meta != nil {
		into.Meta = mcp.NewMetaFromMap(meta)
	}
	return err
}

func (p *protector) afterComplete(ctx context.Context, _ any, _ *mcp.CompleteRequest, result *mcp.CompleteResult) {
	if server.ServerFromContext(ctx) != p.server { // servers can share hooks
		return
	}
	var masked mcp.Completion
	d := p.checkOutput(ctx, pep.KindMessage, "", result.Completion, func(text json.RawMessage) error {
		err := json.Unmarshal(text, &masked)
		result.Completion = masked
		return err
	})
	if !d.Allowed {
		result.Completion = mcp.Completion{Values: []string{}}
	}
}

// handlerError returns an error as it may be sent. One that needs no mask stays
// the same value, for the sake of hooks and middleware that test it.
func (p *protector) handlerError(ctx context.Context, tool string, err error) error {
	if err == nil {
		return nil
	}
	details, cause := detailsOf(err), err
	d := p.checkOutput(ctx, pep.KindMessage, tool, details, func(text json.RawMessage) error {
		var masked struct {
			Message string
			Data    json.RawMessage
		}
		failed := json.Unmarshal(text, &masked)
		if details.Message, details.Data = masked.Message, nil; masked.Data != nil {
			details.Data = masked.Data
		}
		err = server.NewHandlerError(&rpcError{details: details, cause: cause})
		return failed
	})
	if !d.Allowed {
		return withheld(d)
	}
	return err
}

// detailsOf returns what mcp-go would send for a handler's error.
func detailsOf(err error) mcp.JSONRPCErrorDetails {
	// Only an error from NewHandlerError sets its own code and data, and its type
	// has no exported name.
	exposed := reflect.New(reflect.TypeOf(server.NewHandlerError(unknownToolError(""))))
	if errors.As(err, exposed.Interface()) {
		if provider, ok := errors.AsType[server.JSONRPCErrorProvider](exposed.Elem().Interface().(error)); ok {
			return provider.JSONRPCError().Error
		}
	}
	return mcp.NewJSONRPCErrorDetails(mcp.INTERNAL_ERROR, err.Error(), nil)
}

// An rpcError is a JSON-RPC error in place of a handler's own.
type rpcError struct {
	details mcp.JSONRPCErrorDetails
	cause   error
}

func (e *rpcError) Error() string { return e.details.Message }

// Is stands in for Unwrap, through which mcp-go could find the text again.
func (e *rpcError) Is(target error) bool { return errors.Is(e.cause, target) }

func (e *rpcError) JSONRPCError() mcp.JSONRPCError { return mcp.JSONRPCError{Error: e.details} }

// withheld is the error in place of what cannot be an isError result.
func withheld(d pep.Decision) error {
	return server.NewHandlerError(&rpcError{details: mcp.NewJSONRPCErrorDetails(mcp.INTERNAL_ERROR, d.Message, adapter.Meta(d))})
}
