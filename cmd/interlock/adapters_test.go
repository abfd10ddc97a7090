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
	"regexp"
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
type sender func(ctx context.Context, tool, args string) (effect, forwarded string)

// An adapter is a way to have the shop's calls decided. It has one of the two functions.
type adapter struct {
	// folder is its package under pep, if it has one. Such an adapter holds a call for approval.
	folder string
	// mcp returns the way to a guarded shop, for a client of a revision.
	mcp func(s site, revision string) transport.Interface
	// decides is for an adapter that runs no tool.
	decides func(site) sender
	// deniesPending says that a call whose approval is still pending gets a deny, since an ask
	// would let the host's user approve it.
	deniesPending bool
	// packaged says that it is in the Python or the TypeScript package. It holds calls, speaks
	// only the legacy revision, and offers no tools on demand.
	packaged bool
	// roundsNumbers says that its library reads a number as a double before the guard sees it.
	roundsNumbers bool
	// errorsAreResults says that its library sends a tool's error as an isError result.
	errorsAreResults bool
	// hasNoMeta says that its library lets a refusal have only a text.
	hasNoMeta bool
}

const legacy, modern = "2025-11-25", "2026-07-28"

var adapters = map[string]adapter{
	"proxy on stdio": {folder: "proxy", mcp: func(s site, _ string) transport.Interface {
		return transport.NewStdio("interlock", []string{"GORACE=" + quickExit}, s.proxy("--", "shop")...)
	}},
	"proxy on HTTP": {folder: "proxy", mcp: func(s site, _ string) transport.Interface {
		return s.over(listening(s.t, s.proxy("--listen", "127.0.0.1:0", "--upstream", s.offer(shop()))...) + "/mcp")
	}},
	"mcp-go server": {folder: "mcpgo", mcp: func(s site, _ string) transport.Interface {
		guarded := shop()
		mcpgo.Protect(guarded, s.guard())
		return s.over(s.offer(guarded))
	}},
	"mcp-go client": {folder: "mcpgo", mcp: func(s site, _ string) transport.Interface {
		return mcpgo.ProtectTransport("shop", s.over(s.offer(shop())), s.guard())
	}},
	"Go SDK server": {folder: "gosdk", mcp: func(s site, revision string) transport.Interface {
		guarded := sdkShop()
		gosdk.Protect(guarded, s.guard())
		options := &sdk.StreamableHTTPOptions{Stateless: revision == modern, PropagateRequestCancellation: revision == modern}
		return s.over(s.host(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return guarded }, options)))
	}},
	"Python SDK server": {packaged: true, errorsAreResults: true, mcp: func(s site, _ string) transport.Interface {
		return s.pythonShop("sdk")
	}},
	"FastMCP server": {packaged: true, errorsAreResults: true, hasNoMeta: true, mcp: func(s site, _ string) transport.Interface {
		return s.pythonShop("fastmcp")
	}},
	"TypeScript SDK server": {packaged: true, roundsNumbers: true, mcp: func(s site, _ string) transport.Interface {
		return s.typeScriptShop()
	}},
	"hook": {folder: "hook", deniesPending: true, decides: func(s site) sender {
		return func(ctx context.Context, tool, args string) (string, string) {
			var answer struct {
				HookSpecificOutput struct {
					PermissionDecision string
					UpdatedInput       json.RawMessage
				}
			}
			event := fmt.Sprintf(`{"cwd":%q,"tool_name":"mcp__shop__%s","tool_input":%s}`, s.root, tool, args)
			out, err := s.exec(ctx, event, s.flags("hook", "claude-code", "--trust-rewrites", "--principal", "agent-1", "--role", "dev")...)
			if err != nil {
				return err.Error(), ""
			}
			s.decode(cmp.Or(out, "{}"), &answer)
			return cmp.Or(answer.HookSpecificOutput.PermissionDecision, "allow"), cmp.Or(string(answer.HookSpecificOutput.UpdatedInput), args)
		}
	}},
	"gRPC": {decides: func(s site) sender {
		point, err := pep.Dial(serve(s.t, s.flags()...))
		check(s.t, err)
		s.t.Cleanup(func() { check(s.t, point.Close()) })
		return func(_ context.Context, tool, args string) (string, string) {
			d, err := point.Decide(s.t.Context(), &pb.DecideRequest{Server: "shop", Tool: tool, ArgsJson: args, Cwd: s.root, Principal: dev})
			check(s.t, err)
			return d.GetEffect(), cmp.Or(d.GetArgsJson(), args)
		}
	}},
	"/v1/decide": {decides: func(s site) sender {
		url := listening(s.t, s.flags("serve", "--http", "127.0.0.1:0")...) + "/v1/decide"
		return func(_ context.Context, tool, args string) (string, string) {
			var d decisionJSON
			s.post(url, fmt.Sprintf(`{"server":"shop","tool":%q,"args":%s,"cwd":%q,"principal":{"id":"agent-1","roles":["dev"]}}`, tool, args, s.root), &d)
			return d.Effect, cmp.Or(string(d.Args), args)
		}
	}},
	"AuthZEN": {decides: func(s site) sender {
		url := listening(s.t, s.flags("serve", "--http", "127.0.0.1:0")...) + "/access/v1/evaluation"
		return func(_ context.Context, tool, args string) (string, string) {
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
	}},
}

type decisionJSON struct {
	Effect string
	Args   json.RawMessage
}

var dev = &pb.Principal{Id: "agent-1", Roles: []string{"dev"}}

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

func (s site) client(over transport.Interface, revision string) *client.Client {
	if revision == legacy {
		over = struct{ transport.Interface }{over} // mcp-go sends notifications/cancelled only if it does not see HTTP
	}
	c := client.NewClient(over, client.WithProtocolVersion(revision), client.WithManualInputRoundTrips())
	check(s.t, c.Start(context.WithoutCancel(s.t.Context())))
	s.t.Cleanup(func() { check(s.t, c.Close()) })
	_, err := c.Initialize(s.t.Context(), mcp.InitializeRequest{Params: mcp.InitializeParams{ProtocolVersion: revision}})
	check(s.t, err)
	return c
}

func senderOf(c *client.Client) sender { return adapter{}.sender(c) }

func (a adapter) sender(c *client.Client) sender {
	return func(ctx context.Context, tool, args string) (string, string) {
		result, err := c.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(args)}})
		switch {
		case errors.Is(err, mcp.ErrInvalidParams): // an unknown tool
			return "deny", ""
		case err != nil:
			return err.Error(), ""
		case result.IsError:
			effect, _ := a.refusalIn(result)
			return effect, ""
		}
		return "allow", result.Content[0].(mcp.TextContent).Text
	}
}

var refusalText = regexp.MustCompile(`^Interlock (denied|needs).*?\(rule ([\w.]+)|^Unknown tool`)

// refusalIn returns an empty effect for a result that is the tool's own.
func (a adapter) refusalIn(result *mcp.CallToolResult) (effect, rule string) {
	if result.IsError && result.Meta != nil {
		if d, refused := result.Meta.AdditionalFields["interlock/decision"].(map[string]any); refused {
			return fmt.Sprint(d["effect"]), fmt.Sprint(d["rule"])
		}
	}
	if !result.IsError || !a.hasNoMeta {
		return "", ""
	}
	switch match := refusalText.FindStringSubmatch(result.Content[0].(mcp.TextContent).Text); {
	case match == nil:
		return "", ""
	case match[1] == "needs":
		return "ask", match[2]
	default:
		return "deny", match[2]
	}
}

func (s site) run(input string, args ...string) string {
	out, err := s.exec(context.Background(), input, args...)
	check(s.t, err)
	return out
}

// exec interrupts the command if ctx ends.
func (s site) exec(ctx context.Context, input string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "interlock", args...)
	cmd.Stdin, cmd.Stderr, cmd.Env = strings.NewReader(input), s.t.Output(), append(os.Environ(), "GORACE="+quickExit)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	out, err := cmd.Output()
	return string(out), err
}

func (s site) post(url, body string, answer any) {
	response, err := http.Post(url, "application/json", strings.NewReader(body))
	check(s.t, err)
	text, err := io.ReadAll(response.Body)
	check(s.t, errors.Join(err, response.Body.Close()))
	s.decode(string(text), answer)
}

func (s site) decode(text string, into any) { check(s.t, json.Unmarshal([]byte(text), into)) }
