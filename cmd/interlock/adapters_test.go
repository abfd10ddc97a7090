package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/interlock/interlock/pdp"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/gosdk"
	"github.com/interlock/interlock/pep/mcpgo"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A site is where an adapter is set up, for the caller agent-1, a dev, and the server shop.
type site struct {
	t                   *testing.T
	policy, state, root string
}

// A sender makes a call. It returns the effect, and the arguments that would run.
type sender func(tool, args string) (effect, forwarded string)

var adapters = map[string]func(site) sender{
	"proxy on stdio": func(s site) sender {
		return s.agent(transport.NewStdio("interlock", []string{"GORACE=" + quickExit}, s.proxy("--", "shop")...), "2025-11-25")
	},
	"proxy on HTTP": func(s site) sender {
		return s.agent(s.over(listening(s.t, s.proxy("--listen", "127.0.0.1:0", "--upstream", s.offer(shop()))...)+"/mcp"), "2026-07-28")
	},
	"mcp-go server": func(s site) sender {
		guarded := shop()
		mcpgo.Protect(guarded, s.guard())
		return s.agent(s.over(s.offer(guarded)), "2025-11-25")
	},
	"mcp-go client": func(s site) sender {
		return s.agent(mcpgo.ProtectTransport("shop", s.over(s.offer(shop())), s.guard()), "2025-11-25")
	},
	"Go SDK server": func(s site) sender {
		guarded := sdk.NewServer(&sdk.Implementation{Name: "shop"}, nil)
		for _, name := range shopTools {
			guarded.AddTool(&sdk.Tool{Name: name, InputSchema: anyObject}, func(_ context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
				return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: string(r.Params.Arguments)}}}, nil
			})
		}
		gosdk.Protect(guarded, s.guard())
		return s.agent(s.over(s.host(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return guarded }, nil))), "2025-11-25")
	},
	"hook": func(s site) sender {
		return func(tool, args string) (string, string) {
			var answer struct {
				HookSpecificOutput struct {
					PermissionDecision string
					UpdatedInput       json.RawMessage
				}
			}
			event := fmt.Sprintf(`{"cwd":%q,"tool_name":"mcp__shop__%s","tool_input":%s}`, s.root, tool, args)
			s.decode(cmp.Or(s.run(event, s.flags("hook", "claude-code", "--trust-rewrites", "--principal", "agent-1", "--role", "dev")...), "{}"), &answer)
			return cmp.Or(answer.HookSpecificOutput.PermissionDecision, "allow"), cmp.Or(string(answer.HookSpecificOutput.UpdatedInput), args)
		}
	},
	"gRPC": func(s site) sender {
		point, err := pep.Dial(serve(s.t, s.flags()...))
		check(s.t, err)
		s.t.Cleanup(func() { check(s.t, point.Close()) })
		return func(tool, args string) (string, string) {
			d, err := point.Decide(s.t.Context(), &pb.DecideRequest{Server: "shop", Tool: tool, ArgsJson: args, Cwd: s.root, Principal: dev})
			check(s.t, err)
			return d.GetEffect(), cmp.Or(d.GetArgsJson(), args)
		}
	},
	"/v1/decide": func(s site) sender {
		url := listening(s.t, s.flags("serve", "--http", "127.0.0.1:0")...) + "/v1/decide"
		return func(tool, args string) (string, string) {
			var d decisionJSON
			s.post(url, fmt.Sprintf(`{"server":"shop","tool":%q,"args":%s,"cwd":%q,"principal":{"id":"agent-1","roles":["dev"]}}`, tool, args, s.root), &d)
			return d.Effect, cmp.Or(string(d.Args), args)
		}
	},
	"AuthZEN": func(s site) sender {
		url := listening(s.t, s.flags("serve", "--http", "127.0.0.1:0")...) + "/access/v1/evaluation"
		return func(tool, args string) (string, string) {
			var answer struct {
				Decision bool
				Context  decisionJSON
			}
			s.post(url, fmt.Sprintf(`{"subject":{"type":"agent","id":"agent-1","properties":{"roles":["dev"]}},
				"resource":{"type":"tool","id":%q,"properties":{"server":"shop"}},
				"action":{"name":"tools/call","properties":{"arguments":%s}},"context":{"cwd":%q,"accepts_rewrite":true}}`, tool, args, s.root), &answer)
			if answer.Decision != (answer.Context.Effect == "allow") {
				s.t.Errorf("the decision is %t for %s", answer.Decision, answer.Context.Effect)
			}
			return answer.Context.Effect, cmp.Or(string(answer.Context.Args), args)
		}
	},
}

type decisionJSON struct {
	Effect string
	Args   json.RawMessage
}

var (
	dev       = &pb.Principal{Id: "agent-1", Roles: []string{"dev"}}
	anyObject = json.RawMessage(`{"type":"object"}`)
	shopTools = []string{"load", "query", "refund", "deploy", "notify", "archive", "wipe", "unlisted"}
)

// shop is a server whose tools answer with the arguments that they got.
func shop() *server.MCPServer {
	s := server.NewMCPServer("shop", "1")
	for _, name := range shopTools {
		s.AddTool(mcp.NewToolWithRawSchema(name, "", anyObject), func(_ context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return mcp.NewToolResultText(string(r.Params.RawArguments)), nil
		})
	}
	return s
}

func serveShop() {
	if err := server.ServeStdio(shop()); err != nil {
		panic(err)
	}
}

func (s site) flags(before ...string) []string {
	return append(before, "--policy", s.policy, "--state", s.state)
}

func (s site) proxy(upstream ...string) []string {
	return append(s.flags("proxy", "--server", "shop", "--root", s.root, "--principal", "agent-1", "--role", "dev"), upstream...)
}

func (s site) guard() *pep.Guard {
	point, err := pdp.Open(s.policy, pdp.WithState(s.state))
	check(s.t, err)
	s.t.Cleanup(func() { check(s.t, point.Close()) })
	return pep.New(point, pep.WithServer("shop"), pep.WithRoot(s.root), pep.WithLogger(slog.New(slog.DiscardHandler)),
		pep.WithPrincipal(func(context.Context) *pb.Principal { return dev }))
}

func (s site) host(handler http.Handler) string {
	web := httptest.NewServer(handler)
	s.t.Cleanup(web.Close)
	return web.URL
}

func (s site) offer(tools *server.MCPServer) string {
	return s.host(server.NewStreamableHTTPServer(tools))
}

func (s site) over(url string) transport.Interface {
	over, err := transport.NewStreamableHTTP(url)
	check(s.t, err)
	return over
}

func (s site) agent(over transport.Interface, revision string) sender {
	c := client.NewClient(over, client.WithProtocolVersion(revision))
	check(s.t, c.Start(context.WithoutCancel(s.t.Context())))
	s.t.Cleanup(func() { check(s.t, c.Close()) })
	_, err := c.Initialize(s.t.Context(), mcp.InitializeRequest{Params: mcp.InitializeParams{ProtocolVersion: revision}})
	check(s.t, err)
	return func(tool, args string) (string, string) {
		result, err := c.CallTool(s.t.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(args)}})
		if errors.Is(err, mcp.ErrInvalidParams) { // an unknown tool
			return "deny", ""
		}
		if check(s.t, err); result.IsError {
			return fmt.Sprint(result.Meta.AdditionalFields["interlock/decision"].(map[string]any)["effect"]), ""
		}
		return "allow", result.Content[0].(mcp.TextContent).Text
	}
}

func (s site) run(input string, args ...string) string {
	cmd := exec.Command("interlock", args...)
	cmd.Stdin, cmd.Stderr, cmd.Env = strings.NewReader(input), s.t.Output(), append(os.Environ(), "GORACE="+quickExit)
	out, err := cmd.Output()
	check(s.t, err)
	return string(out)
}

func (s site) post(url, body string, answer any) {
	response, err := http.Post(url, "application/json", strings.NewReader(body))
	check(s.t, err)
	text, err := io.ReadAll(response.Body)
	check(s.t, errors.Join(err, response.Body.Close()))
	s.decode(string(text), answer)
}

func (s site) decode(text string, into any) { check(s.t, json.Unmarshal([]byte(text), into)) }
