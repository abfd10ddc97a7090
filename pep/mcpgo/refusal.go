package mcpgo

import (
	"fmt"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/adapter"
)

// refusal has no structuredContent, which clients would check against the tool's
// output schema even in an error.
func refusal(d pep.Decision) *mcp.CallToolResult {
	result := mcp.NewToolResultError(d.Message)
	result.Meta = &mcp.Meta{AdditionalFields: adapter.Meta(d)}
	return result
}

// An unknownToolError is mcp-go's own answer to a name that it does not know.
type unknownToolError string

func (name unknownToolError) Error() string {
	return fmt.Sprintf("tool '%s' not found: %v", string(name), server.ErrToolNotFound)
}

func (unknownToolError) Unwrap() error { return server.ErrToolNotFound }

func (name unknownToolError) JSONRPCError() mcp.JSONRPCError {
	return mcp.JSONRPCError{Error: mcp.NewJSONRPCErrorDetails(mcp.INVALID_PARAMS, name.Error(), nil)}
}
