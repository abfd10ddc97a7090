package mcpgo

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/adapter"
)

// serverErrors is for handlers.
var serverErrors = &adapter.Errors{
	Unknown:  func(tool string) error { return server.NewHandlerError(unknownToolError(tool)) },
	Withheld: func(d pep.Decision) error { return server.NewHandlerError(withheld(d)) },
	Encode:   func(err error) any { return detailsOf(err) },
	Decode:   decodeHandlerError,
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

// decodeHandlerError keeps the original's code, and the data as text.
func decodeHandlerError(masked json.RawMessage, original error) (replacement, err error) {
	var sent struct {
		Message string
		Data    json.RawMessage
	}
	err = json.Unmarshal(masked, &sent)
	details := mcp.JSONRPCErrorDetails{Code: detailsOf(original).Code, Message: sent.Message}
	if sent.Data != nil {
		details.Data = sent.Data
	}
	return server.NewHandlerError(&rpcError{details: details, cause: original}), err
}

// clientErrors is for a transport, where an error response is an *rpcError.
var clientErrors = &adapter.Errors{
	Unknown:  func(tool string) error { return &rpcError{details: unknownToolError(tool).JSONRPCError().Error} },
	Withheld: func(d pep.Decision) error { return withheld(d) },
	Encode: func(err error) any {
		if response, ok := errors.AsType[*rpcError](err); ok {
			return response.details
		}
		return nil
	},
	Decode: func(masked json.RawMessage, _ error) (replacement, err error) {
		response := new(rpcError)
		return response, json.Unmarshal(masked, &response.details)
	},
}

// An rpcError is a JSON-RPC error.
type rpcError struct {
	details mcp.JSONRPCErrorDetails
	cause   error
}

func withheld(d pep.Decision) *rpcError {
	return &rpcError{details: mcp.NewJSONRPCErrorDetails(mcp.INTERNAL_ERROR, d.Message, adapter.Meta(d))}
}

func (e *rpcError) Error() string { return e.details.Message }

// Is stands in for Unwrap, through which mcp-go could find the text again.
func (e *rpcError) Is(target error) bool { return errors.Is(e.cause, target) }

func (e *rpcError) JSONRPCError() mcp.JSONRPCError { return mcp.JSONRPCError{Error: e.details} }

// An unknownToolError is mcp-go's own answer to a name that it does not know.
type unknownToolError string

func (name unknownToolError) Error() string {
	return fmt.Sprintf("tool '%s' not found: %v", string(name), server.ErrToolNotFound)
}

func (unknownToolError) Unwrap() error { return server.ErrToolNotFound }

func (name unknownToolError) JSONRPCError() mcp.JSONRPCError {
	return mcp.JSONRPCError{Error: mcp.NewJSONRPCErrorDetails(mcp.INVALID_PARAMS, name.Error(), nil)}
}
