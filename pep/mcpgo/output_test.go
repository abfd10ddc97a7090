package mcpgo_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/interlock/interlock/pep"
)

const (
	address, maskedAddress = "ops@example.com", "o****@example.com"
	card                   = "4111 1111 1111 1111"
)

// raw returns a whole response as JSON.
func (a *agent) raw(method string, params any) string {
	t := a.f.t
	t.Helper()
	response, err := a.GetTransport().SendRequest(t.Context(), transport.JSONRPCRequest{
		JSONRPC: mcp.JSONRPC_VERSION, ID: mcp.NewRequestId(1000 + a.f.ids.Add(1)), Method: method, Params: params,
	})
	must(t, err)
	text, err := json.Marshal(response)
	must(t, err)
	return string(text)
}

// wantOutput also checks that neither planted value is there.
func wantOutput(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%s\nlacks %s", got, part)
		}
	}
	if strings.Contains(got, address) || strings.Contains(got, card) {
		t.Errorf("a value is left in %s", got)
	}
}

// echo returns its note in every part of a result, or as an error.
func echo(_ context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	note := request.GetString("note", "")
	if strings.HasPrefix(note, "fail") {
		return nil, errors.New(note)
	}
	result := mcp.NewToolResultStructured(map[string]any{"row": int64(1234567890123456789), "note": note}, note)
	result.Meta = mcp.NewMetaFromMap(map[string]any{"k": int64(9007199254740993), "note": note})
	result.Content = append(result.Content, mcp.NewEmbeddedResource(mcp.BlobResourceContents{URI: "a:b", Blob: encode(note)}))
	return result, nil
}

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestToolOutput(t *testing.T) {
	for _, k := range kinds {
		t.Run(k.name, func(t *testing.T) {
			f := newFixture(t)
			f.protect()
			a := f.connectWithSession()
			for _, name := range []string{"lookup", "strict"} {
				switch tool := tool(name, mcp.WithTaskSupport(mcp.TaskSupportOptional)); {
				case k.task:
					f.AddTaskTool(tool, func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CreateTaskResult, error) {
						result, err := echo(ctx, request)
						if err != nil {
							return nil, err
						}
						return &mcp.CreateTaskResult{Result: result.Result, Content: result.Content, StructuredContent: result.StructuredContent}, nil
					})
				case k.session:
					must(t, f.AddSessionTool(a.GetSessionId(), tool, echo))
				default:
					f.AddTool(tool, echo)
				}
			}
			call := func(name, note string) string {
				params := mcp.CallToolParams{Name: name, Arguments: map[string]string{"note": note}}
				if !k.asTask {
					return a.raw("tools/call", params)
				}
				params.Task = new(mcp.TaskParams)
				task := map[string]string{"taskId": a.send("tools/call", params).Task.TaskID}
				return a.raw("tasks/result", task) + a.raw("tasks/get", task) + a.raw("tasks/list", nil)
			}
			wantOutput(t, call("lookup", address), `"text":"`+maskedAddress, `"note":"`+maskedAddress, encode(maskedAddress), "1234567890123456789", "9007199254740993")
			wantOutput(t, call("lookup", "plain"), `"text":"plain"`, "1234567890123456789")
			wantOutput(t, call("lookup", card), `"isError":true`, "rule output.blocked, decision ")
			wantOutput(t, call("strict", address), `"isError":true`, "output.blocked")
			wantOutput(t, call("lookup", "fail "+address), `"message":"fail `+maskedAddress)
			wantOutput(t, call("lookup", "fail "+card), `"error"`, "output.blocked")
			wantOutput(t, call("lookup", "fail plainly"), `"code":-32603,"message":"fail plainly"`)
		})
	}
}

type codedError string

func (e codedError) Error() string { return string(e) }

func (e codedError) JSONRPCError() mcp.JSONRPCError {
	return mcp.JSONRPCError{Error: mcp.NewJSONRPCErrorDetails(42, "refused", map[string]any{"by": string(e)})}
}

type completer struct{}

func (completer) CompletePromptArgument(_ context.Context, _ string, argument mcp.CompleteArgument, _ mcp.CompleteContext) (*mcp.Completion, error) {
	return &mcp.Completion{Values: []string{argument.Value}}, nil
}

func TestOtherOutput(t *testing.T) {
	f := newFixture(t, server.WithCompletions(), server.WithPromptCompletionProvider(completer{}))
	var text string
	var failure error
	f.AddResource(mcp.NewResource("a:b", "b"), func(context.Context, mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
		return []mcp.ResourceContents{mcp.TextResourceContents{URI: "a:b", Text: text}}, failure
	})
	f.AddPrompt(mcp.NewPrompt("p"), func(context.Context, mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		return mcp.NewGetPromptResult("", []mcp.PromptMessage{mcp.NewPromptMessage(mcp.RoleUser, mcp.NewTextContent(text))}), failure
	})
	f.protect()
	a := f.connect()
	for method, params := range map[string]map[string]string{"resources/read": {"uri": "a:b"}, "prompts/get": {"name": "p"}} {
		text, failure = address, nil
		wantOutput(t, a.raw(method, params), `"text":"`+maskedAddress)
		text = card
		wantOutput(t, a.raw(method, params), `"error"`, "rule output.blocked, decision ", "interlock/decision")
		failure = fmt.Errorf("wrapped: %w", server.NewHandlerError(codedError(address)))
		wantOutput(t, a.raw(method, params), `"code":42`, `"by":"`+maskedAddress)
		failure = codedError(address) // not marked as fit to send, so its code is not sent
		wantOutput(t, a.raw(method, params), `"code":-32603,"message":"`+maskedAddress)
	}
	for value, want := range map[string]string{address: `["` + maskedAddress + `"]`, card: "[]"} {
		params := json.RawMessage(`{"ref":{"type":"ref/prompt","name":"p"},"argument":{"name":"a","value":"` + value + `"}}`)
		wantOutput(t, a.raw("completion/complete", params), `"values":`+want)
	}
}

func TestUncheckedResultIsWithheld(t *testing.T) {
	f := newFixture(t)
	shared := mcp.NewToolResultText(address)
	f.AddTool(tool("lookup"), func(_ context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		f.down.Store(request.GetString("note", "") == "down")
		return shared, nil
	})
	f.protect()
	a := f.connect()
	if got := a.call("lookup", "{}"); got.Content[0].Text != maskedAddress || mcp.GetTextFromContent(shared.Content[0]) != address {
		t.Errorf("got %v, and the handler's own result is now %v", got, shared)
	}
	if got := a.call("lookup", `{"note":"down"}`); !got.IsError || got.Meta.Decision.Rule != pep.RuleUnavailable {
		t.Errorf("got %v", got)
	}
}
