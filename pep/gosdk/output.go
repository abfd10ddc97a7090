package gosdk

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/adapter"
)

// decode reads a *R, and keeps the large integers that the SDK would round.
func decode[R any](text json.RawMessage) (mcp.Result, error) {
	result := any(new(R)).(mcp.Result)
	errResult := json.Unmarshal(text, result)
	meta, errMeta := adapter.ExactMeta(text)
	result.SetMeta(meta)
	if tool, ok := result.(*mcp.CallToolResult); ok && tool.StructuredContent != nil {
		members, _ := rawjson.ParseObject(text) // it was just read
		tool.StructuredContent = json.RawMessage(members.Get("structuredContent"))
	}
	return result, errors.Join(errResult, errMeta)
}

func textResult(session *mcp.ServerSession, text string) (result *mcp.CallToolResult, err error) {
	result = new(mcp.CallToolResult)
	if isModern(session) { // the field can be set in no other way
		err = json.Unmarshal([]byte(`{"resultType":"complete"}`), result)
	}
	result.Content = []mcp.Content{&mcp.TextContent{Text: text}}
	return result, err
}

func refusal(session *mcp.ServerSession, d pep.Decision) (mcp.Result, error) {
	result, err := textResult(session, d.Message)
	result.IsError = true
	result.Meta = adapter.Meta(d)
	return result, err
}

var sdkErrors = &adapter.Errors{
	Unknown: func(tool string) error {
		return &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: fmt.Sprintf("unknown tool %q", tool)}
	},
	Withheld: func(d pep.Decision) error {
		return &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: d.Message, Data: adapter.MetaJSON(d)}
	},
	Encode: encodeError,
	Decode: func(masked json.RawMessage, _ error) (replacement, err error) {
		sent := new(jsonrpc.Error)
		return sent, json.Unmarshal(masked, sent)
	},
}

// encodeError does as the SDK, which sends the code of a wrapped error, but not its data.
func encodeError(err error) any {
	sent := jsonrpc.Error{Message: err.Error()}
	if inner, ok := errors.AsType[*jsonrpc.Error](err); ok {
		sent.Code = inner.Code
		if error(inner) == err { //nolint:errorlint // as the SDK tells them apart
			sent.Data = inner.Data
		}
	}
	return sent
}
