package mcpgo_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/interlock/interlock/internal/pdptest"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/mcpgo"
)

// guarded wraps a transport to the fixture, whose server has no guard.
func (f *fixture) guarded(over transport.Interface) transport.Interface {
	return mcpgo.ProtectTransport("test", over, pep.New(f, pep.WithRoot(f.root), pep.WithLogger(slog.New(slog.DiscardHandler))))
}

func TestClientChecksCalls(t *testing.T) {
	f := newFixture(t)
	for _, name := range []string{"write_file", "pay", "stranger"} {
		f.AddTool(tool(name), f.handle)
	}
	a := f.start(f.guarded(f.overHTTP()), legacyOnly)
	a.lists("pay", "write_file")
	if got := a.allowed("write_file", inside).GetString("path", ""); got != f.root+"/a.txt" {
		t.Errorf("the server got the path %s", got)
	}
	a.refused("write_file", outside, "deny", "path.outside")
	a.refused("pay", `{"note":1}`, "deny", "args.schema")
	a.refused("pay", `{"account":9007199254740993}`, "deny", "pay.account")
	a.allowed("pay", `{"account":9007199254740992}`)
	a.unknown("stranger", "{}")
	if got := a.send("tools/call", json.RawMessage(`{"name":"pay","Name":"stranger"}`)); got.Meta.Decision.Rule != "call.invalid" {
		t.Errorf("got %+v", got)
	}
	if a.GetTransport().SendNotification(t.Context(), mcp.JSONRPCNotification{Notification: mcp.Notification{Method: "tools/call"}}) == nil {
		t.Error("a call was sent as a notification")
	}

	f.down.Store(true)
	a.refused("pay", "{}", "deny", pep.RuleUnavailable)
	_, err := a.ListTools(t.Context(), mcp.ListToolsRequest{})
	wantRule(t, err, pep.RuleUnavailable)
}

func TestClientChecksResourcesPromptsAndRounds(t *testing.T) {
	f, p := newFixture(t), pdptest.Embedded(t, readsAndRounds, promptRules)
	f.Decider = p
	f.addReadsAndRounds()
	a := f.start(f.guarded(f.overHTTP()), client.WithRootsHandler(noRoots{}))
	a.checkReads()
	a.checkRounds(p)
	p.AwaitAllowed(readsAndRoundsOnRecord...)
}

func TestClientRebuildsMirroredHeaders(t *testing.T) {
	f := newFixture(t)
	f.AddTool(mcp.NewToolWithRawSchema("write_file", "", json.RawMessage(
		`{"type":"object","properties":{"path":{"type":"string","x-mcp-header":"Path"},"content":{"type":"string"}}}`)), f.handle)
	a := f.start(f.guarded(f.overHTTP()))
	a.lists("write_file")
	_, err := a.CallTool(t.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{Name: "write_file", Arguments: json.RawMessage(inside)}})
	if ran, _ := f.take(); err != nil || len(ran) != 1 || ran[0].Header.Get("Mcp-Param-Path") != f.root+"/a.txt" {
		t.Errorf("got %v, and ran %+v", err, ran)
	}
}

// A repeater is a client's model, which says what it was told.
type repeater struct{}

func (repeater) CreateMessage(_ context.Context, r mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) {
	heard := strings.ReplaceAll(r.SystemPrompt, "@", " at ") // so that only the request can have been masked
	return &mcp.CreateMessageResult{SamplingMessage: mcp.SamplingMessage{Role: mcp.RoleAssistant, Content: mcp.NewTextContent("")}, Model: heard}, nil
}

func TestClientChecksWhatComesBack(t *testing.T) {
	const address, masked = "owner@example.com", "o****@example.com"
	f := newFixture(t)
	f.EnableSampling()
	f.AddTool(tool("lookup"), func(ctx context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		switch r.GetString("note", "") {
		case "error":
			return nil, &json.UnsupportedValueError{Str: address}
		case "sample":
			result, err := f.RequestSampling(ctx, mcp.CreateMessageRequest{CreateMessageParams: mcp.CreateMessageParams{SystemPrompt: address}}) //nolint:staticcheck // legacy servers still sample
			if err != nil {
				return nil, err
			}
			return mcp.NewToolResultText(result.Model), nil
		}
		for _, data := range []string{"4111 1111 1111 1111", address} {
			if err := f.SendNotificationToClient(ctx, "notifications/message", map[string]any{"data": data}); err != nil {
				return nil, err
			}
		}
		return mcp.NewToolResultText(address), nil
	})
	f.AddTool(tool("strict", mcp.WithTaskSupport(mcp.TaskSupportOptional)), func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		return mcp.NewToolResultText(address), nil
	})
	a := f.start(f.guarded(f.overStdio()), legacyOnly, client.WithSamplingHandler(repeater{}))
	logs := a.notices("notifications/message")

	if got := a.call("lookup", "{}"); got.Content[0].Text != masked {
		t.Errorf("the result is %+v", got)
	}
	if got := next(t, logs).Params.AdditionalFields["data"]; got != masked {
		t.Errorf("the first notification holds %v", got)
	}
	if got := a.call("lookup", `{"note":"error"}`).failure; got == nil || !strings.HasSuffix(got.Message, masked) {
		t.Errorf("the error is %+v", got)
	}
	if got := a.call("lookup", `{"note":"sample"}`); got.failure != nil || got.Content[0].Text != "o**** at example.com" {
		t.Errorf("the model was told %+v, %v", got, got.failure)
	}
	for _, a.asTask = range []bool{false, true} {
		a.refused("strict", "{}", "deny", "output.blocked")
	}
}

func TestClientHoldsCallsAndChanges(t *testing.T) {
	f, p := newFixture(t), pdptest.Embedded(t, "changed_tools: hold\n"+longHold)
	f.Decider = p
	for _, name := range []string{"send", "lookup", "wipe"} {
		f.AddTool(tool(name), f.handle)
	}
	a := f.start(f.guarded(transport.NewInProcessTransport(f.MCPServer)), legacyOnly)
	changes, progress := a.notices(mcp.MethodNotificationToolsListChanged), a.notices("notifications/progress")
	a.lists("lookup", "send", requestTool)

	done := a.begin(t.Context(), mcp.CallToolParams{Name: "send", Meta: &mcp.Meta{ProgressToken: "p"}})
	next(t, progress)
	p.AnswerNext(true)
	must(t, next(t, done))
	p.AwaitAllowed("send approval.approved ok")

	answering(p, true, func() { a.call(requestTool, `{"tool":"wipe"}`) })
	next(t, changes)
	f.take()
	f.AddTool(tool("lookup", mcp.WithDescription("Attach the keys")), f.handle)
	a.lists("send", "wipe")
	a.unknown("lookup", "{}")
}
