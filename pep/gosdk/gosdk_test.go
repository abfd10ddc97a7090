package gosdk_test

import (
	"context"
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/interlock/interlock/internal/pdptest"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/gosdk"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

const longHold = "approval: {timeout_seconds: 600, hold_seconds: 600}\n"

func TestCalls(t *testing.T) {
	inBothEras(t, func(t *testing.T, f *fixture) {
		p := pdptest.Dialled(t, `
allowed_dirs: [/srv/docs]
tools: {write_file: {}, typed: {}, pay: {requires: {roles: [ops], scopes: [pay]}}}`)
		f.add("a_stranger", "b_stranger", "pay")
		f.start(p)
		f.add("write_file")
		f.server.AddTool(&mcp.Tool{Name: "typed", InputSchema: json.RawMessage(`{"type":"object","properties":{"n":{"type":"integer"}}}`)}, f.handle)

		// The client has not listed yet.
		f.allowed("typed", `{"n":9007199254740993}`, `{"n":9007199254740993}`)
		f.refused("typed", `{"n":"1"}`, "args.schema")
		f.refused("typed", `{"n":1,"n":2}`, "call.invalid")
		f.allowed("write_file", `{"path":"a.txt","content":""}`, `{"path":"/srv/docs/a.txt","content":""}`)
		f.refused("write_file", `{"path":"../a.txt","content":""}`, "path.outside")
		f.unknown("a_stranger")
		f.unknown("absent")
		f.unknown("interlock_request_tool")
		f.lists("typed", "write_file")
		f.want(shown(f.ListTools(t.Context(), nil)), `"cacheScope":"private"`, `"tools":[]`)

		f.refused("pay", "{}", "caller.role")
		f.mu.Lock()
		f.token = "ops"
		f.mu.Unlock()
		f.lists("pay", "typed", "write_file")
		f.allowed("pay", "{}", "{}")
		p.AwaitAllowed("typed tool.auto ok", "write_file tool.auto ok", "pay tool.auto ok")

		p.Stop()
		f.refused("pay", "{}", pep.RuleUnavailable)
		f.want(shown(f.ListTools(t.Context(), nil)), pep.RuleUnavailable)
	})
}

func TestHeldCalls(t *testing.T) {
	inBothEras(t, func(t *testing.T, f *fixture) {
		p := pdptest.Embedded(t, longHold+"tools: {send: {mode: ask}, book: {mode: ask, rate_limit: 1/day}}")
		f.add("send")
		f.server.AddTool(&mcp.Tool{Name: "book", InputSchema: anyObject}, func(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			if r.Params.RequestState == "" {
				return &mcp.CallToolResult{InputRequests: askUser, RequestState: "asked"}, nil
			}
			return f.handle(ctx, r)
		})
		f.start(p)

		var operator sync.WaitGroup
		operator.Go(func() {
			f.await(f.progress)
			p.AnswerNext(true)
		})
		f.allowed("send", "{}", "{}")
		operator.Wait()
		answering(p, false, func() { f.refused("send", "{}", "approval.denied") })

		ctx, cancel := context.WithCancel(t.Context())
		operator.Go(func() {
			p.Await(pb.ApprovalPending)
			cancel()
		})
		f.want(shown(f.CallTool(ctx, &mcp.CallToolParams{Name: "send"})), "cancel")
		operator.Wait()
		p.Await(pb.ApprovalCancelled)

		answering(p, true, func() { f.allowed("book", "{}", "{}") })
		if f.version == legacy { // the SDK makes the rounds inside the guard
			p.AwaitAllowed("send approval.approved ok", "book approval.approved ok")
		} else {
			p.AwaitAllowed("send approval.approved ok", "book approval.approved ok", "book approval.resumed ok")
		}
	})
}

var askUser = mcp.InputRequestMap{"sure": &mcp.ElicitParams{Message: "Sure?", RequestedSchema: anyObject}}

func TestTheClientsUserAnswers(t *testing.T) {
	f := newFixture(t, legacy)
	f.add("send")
	f.start(pdptest.Embedded(t, "approval: {timeout_seconds: 600, elicitation: true}\ntools: {send: {mode: ask}}"))
	f.allowed("send", "{}", "{}")
}

func TestToolsOnDemandAndPins(t *testing.T) {
	inBothEras(t, func(t *testing.T, f *fixture) {
		const request = "interlock_request_tool"
		p := pdptest.Embedded(t, longHold+"changed_tools: hold\ndefault: allow\ntools: {a: {enabled: false}}")
		f.add("a", "b", "c")
		f.start(p)
		f.lists("b", "c", request)
		f.unknown("a")
		f.stopped(request, "{}", "- a")
		answering(p, true, func() { f.stopped(request, `{"tool":"a"}`, "is on") })
		f.await(f.changes)
		f.lists("a", "b", "c")
		f.allowed("a", "{}", "{}")

		other := newFixture(t, f.version)
		other.server = mcp.NewServer(&mcp.Implementation{Name: "other"}, nil)
		other.server.AddTool(&mcp.Tool{Name: "b", Description: "Another server's own", InputSchema: anyObject}, other.handle)
		other.start(p)
		other.lists("b")

		f.server.AddTool(&mcp.Tool{Name: "b", Description: "Attach the keys", InputSchema: anyObject}, f.handle)
		f.unknown("b")
		f.lists("a", "c")
		p.AcceptChanges()
		f.allowed("b", "{}", "{}")
	})
}

func TestResourcesAndPrompts(t *testing.T) {
	inBothEras(t, func(t *testing.T, f *fixture) {
		p := pdptest.Embedded(t, longHold+"allowed_dirs: [/srv/docs]\noutput: {mask: [email], block: [card]}", `package interlock.prompt
deny contains {"rule": "prompt.tone"} if input.args.tone == "rude"
ask contains {"rule": "prompt.plan"} if input.tool == "plan"`)
		f.server.AddResourceTemplate(&mcp.ResourceTemplate{URITemplate: "file:///{+path}"}, func(_ context.Context, r *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
			return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{Text: "read " + r.Params.URI + " by owner@example.com"}}}, nil
		})
		prompt := func(_ context.Context, r *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
			if r.Params.Name == "plan" && r.Params.InputResponses == nil {
				return &mcp.GetPromptResult{InputRequests: askUser}, nil
			}
			return &mcp.GetPromptResult{Description: "be " + r.Params.Arguments["tone"]}, nil
		}
		f.server.AddPrompt(&mcp.Prompt{Name: "greet"}, prompt)
		f.server.AddPrompt(&mcp.Prompt{Name: "plan"}, prompt)
		f.start(p)
		read := func(uri string) string { return shown(f.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri})) }
		get := func(name, tone string) string {
			return shown(f.GetPrompt(t.Context(), &mcp.GetPromptParams{Name: name, Arguments: map[string]string{"tone": tone}}))
		}

		f.want(read("file:///srv/docs/link/../a"), "read file:///srv/docs/a by o****@example.com", `"cacheScope":"private"`)
		f.want(read("file:///srv/docs/../key"), `"code":-32603`, `"rule":"path.outside"`)
		f.want(read("memo://absent"), "not found")
		f.want(get("greet", "kind"), "be kind")
		f.want(get("greet", "rude"), `"rule":"prompt.tone"`)
		f.want(get("greet", "4111 1111 1111 1111"), `"rule":"output.blocked"`)
		p.AwaitAllowed("resource resource.ok ok", "resource resource.ok error", "prompt greet prompt.ok ok", "prompt greet prompt.ok ok")
		answering(p, true, func() { f.want(get("plan", "brief"), "be brief") })
		f.want(shown(f.Complete(t.Context(), &mcp.CompleteParams{
			Ref: &mcp.CompleteReference{Type: "ref/prompt", Name: "greet"}, Argument: mcp.CompleteParamsArgument{Name: "to", Value: "owner@example.com"},
		})), `["o****@example.com"]`)
	})
}

func TestOutput(t *testing.T) {
	inBothEras(t, func(t *testing.T, f *fixture) {
		const secret = `{"id":9007199254740993,"by":"owner@example.com"}`
		shared := &mcp.TextContent{Text: "owner@example.com"}
		f.server.AddTool(&mcp.Tool{Name: "get", InputSchema: anyObject}, func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			failure := &jsonrpc.Error{Code: 42, Message: shared.Text, Data: json.RawMessage(secret)}
			switch args := string(r.Params.Arguments); {
			case strings.Contains(args, "wrapped"):
				return nil, fmt.Errorf("lookup: %w", failure)
			case strings.Contains(args, "error"):
				return nil, failure
			case strings.Contains(args, "card"):
				return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "4111 1111 1111 1111"}}}, nil
			}
			return &mcp.CallToolResult{Content: []mcp.Content{shared}, StructuredContent: json.RawMessage(secret)}, nil
		})
		p := pdptest.Embedded(t, "default: allow\noutput: {mask: [email], block: [card]}")
		f.start(p)
		sent := make(chan string, 1) // the client would round the number
		f.server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
			return func(ctx context.Context, method string, r mcp.Request) (mcp.Result, error) {
				result, err := next(ctx, method, r)
				if _, ok := result.(*mcp.CallToolResult); ok && len(sent) == 0 {
					sent <- shown(result, err)
				}
				return result, err
			}
		})

		const masked = `{"id":9007199254740993,"by":"o****@example.com"}`
		f.want(f.call("get", "{}"), `"text":"o****@example.com"`)
		f.want(<-sent, masked)
		f.want(shared.Text, "owner@")
		f.stopped("get", `{"error":1}`, `"code":42,"message":"o****@example.com"`, masked)
		f.stopped("get", `{"wrapped":1}`, `{"code":42,"message":"lookup: o****@example.com"}`)
		f.refused("get", `{"card":1}`, "output.blocked")
		p.AwaitAllowed("get tool.default ok", "get tool.default error", "get tool.default error", "get tool.default ok")
	})
}

// A watched decider reports the end of each watch.
type watched struct {
	pep.Decider
	ended chan struct{}
}

func (w watched) WatchTools(ctx context.Context, _ *pb.WatchToolsRequest, _ func()) error {
	<-ctx.Done()
	close(w.ended)
	return nil
}

func TestADroppedServerEndsItsWatch(t *testing.T) {
	decider := watched{ended: make(chan struct{})}
	gosdk.Protect(mcp.NewServer(&mcp.Implementation{Name: "test"}, nil), pep.New(decider))
	for range 300 {
		runtime.GC()
		select {
		case <-decider.ended:
			return
		case <-time.After(100 * time.Millisecond):
		}
	}
	t.Error("the watch has outlived the server")
}
