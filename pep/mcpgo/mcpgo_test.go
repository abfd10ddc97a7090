package mcpgo_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/interlock/interlock/pep"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func TestEveryKindOfToolIsDecided(t *testing.T) {
	eachKind(t, []string{"write_file", "deploy"}, func(_ *testing.T, a *agent) {
		a.allowed("write_file", inside)
		a.refused("write_file", outside, "deny", "path.outside")
		a.refused("write_file", `{"path":".env","content":""}`, "deny", "path.forbidden")
		a.refused("deploy", `{"confirm":true}`, "ask", "tool.ask")
	})
}

func TestDecisionPointDown(t *testing.T) {
	eachKind(t, []string{"write_file"}, func(_ *testing.T, a *agent) {
		a.f.down.Store(true)
		a.lists() // a list of one tool must not be taken for a call
		a.refused("write_file", inside, "deny", pep.RuleUnavailable)
		a.f.down.Store(false)
		a.lists("write_file")
		a.allowed("write_file", inside)
	})
}

func (f *fixture) overStdio() transport.Interface {
	serverIn, clientOut := io.Pipe()
	clientIn, serverOut := io.Pipe()
	var serving sync.WaitGroup
	serving.Go(func() {
		_ = server.NewStdioServer(f.MCPServer).Listen(f.t.Context(), serverIn, serverOut) // ends with the test
		serverOut.Close()
	})
	f.t.Cleanup(serving.Wait)
	return transport.NewIO(clientIn, clientOut, io.NopCloser(strings.NewReader("")))
}

func TestTransportsAndTheirSessions(t *testing.T) {
	legacy := []client.ClientOption{legacyOnly}
	for _, test := range []struct {
		name    string
		over    func(*fixture) transport.Interface
		options []client.ClientOption
		session func(*agent) string
	}{
		{"legacy stdio", (*fixture).overStdio, legacy, func(*agent) string { return "stdio-" }},
		{"modern stdio", (*fixture).overStdio, nil, func(*agent) string { return "stdio-" }},
		{"legacy HTTP", (*fixture).overHTTP, legacy, (*agent).GetSessionId},
		{"modern HTTP", (*fixture).overHTTP, nil, func(*agent) string { return "" }},
	} {
		t.Run(test.name, func(t *testing.T) {
			f := newFixture(t)
			f.AddTool(tool("write_file"), f.handle)
			f.AddTool(tool("disabled"), f.handle)
			f.protect()
			a := f.start(test.over(f), test.options...)
			if modern := mcp.IsModernProtocol(a.ProtocolVersion()); modern != (test.options == nil) {
				t.Fatalf("the client speaks %s", a.ProtocolVersion())
			}
			a.lists("write_file")
			for args, refused := range map[string]bool{inside: false, outside: true} {
				result, err := a.CallTool(t.Context(), mcp.CallToolRequest{
					Params: mcp.CallToolParams{Name: "write_file", Arguments: json.RawMessage(args)},
				})
				must(t, err)
				ran, decided := f.take()
				if result.IsError != refused || (len(ran) == 0) != refused {
					t.Errorf("%s: isError is %v after %d runs", args, result.IsError, len(ran))
				}
				if len(decided) != 1 || stdioID.ReplaceAllString(decided[0].GetSession(), "stdio-") != test.session(a) {
					t.Errorf("decided %v, want one call in the session %q", decided, test.session(a))
				}
			}
		})
	}
}

func TestSchemaValidationLeavesRefusalsAlone(t *testing.T) {
	f := newFixture(t, server.WithInputSchemaValidation(), server.WithOutputSchemaValidation())
	type receipt struct {
		Total int64 `json:"total"`
	}
	f.AddTool(tool("write_file", mcp.WithOutputSchema[receipt]()), func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		_, err := f.handle(ctx, request)
		return mcp.NewToolResultStructuredOnly(receipt{9007199254740993}), err
	})
	f.protect()
	a := f.connect()
	a.refused("write_file", outside, "deny", "path.outside")
	if got := string(a.call("write_file", inside).StructuredContent); got != `{"total":9007199254740993}` {
		t.Errorf("the structured result arrived as %s", got)
	}
}

// mcp-go runs the middleware again for each round of input that a handler asks for.
func TestEachRoundOfInputIsDecided(t *testing.T) {
	for name, options := range map[string][]client.ClientOption{"legacy": {legacyOnly}, "modern": nil} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, server.WithElicitation())
			f.AddTool(tool("write_file"), func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
				if len(request.Params.InputResponses) > 0 {
					return f.handle(ctx, request)
				}
				question := mcp.ElicitationParams{Message: "Sure?", RequestedSchema: map[string]any{"type": "object"}}
				return server.NewInputRequestBuilder("").Elicit("sure", question).ToolResult(), nil
			})
			f.protect()
			var outage bool
			accept := elicitor(func() { f.down.Store(outage) })
			a := f.start(f.overStdio(), append(options, client.WithElicitationHandler(accept))...)
			for _, outage = range []bool{false, true} {
				result, err := a.CallTool(t.Context(), mcp.CallToolRequest{
					Params: mcp.CallToolParams{Name: "write_file", Arguments: json.RawMessage(inside)},
				})
				must(t, err)
				if ran, _ := f.take(); result.IsError != outage || (len(ran) == 0) != outage {
					t.Errorf("outage between rounds: %v, isError: %v, runs: %d", outage, result.IsError, len(ran))
				}
			}
		})
	}
}

type elicitor func()

func (asked elicitor) Elicit(context.Context, mcp.ElicitationRequest) (*mcp.ElicitationResult, error) {
	asked()
	return &mcp.ElicitationResult{ElicitationResponse: mcp.ElicitationResponse{Action: mcp.ElicitationResponseActionAccept}}, nil
}

func TestPrincipalFromEarlierMiddleware(t *testing.T) {
	type userKey struct{}
	f := newFixture(t)
	f.Use(func(next server.ToolHandlerFunc) server.ToolHandlerFunc {
		return func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return next(context.WithValue(ctx, userKey{}, &pb.Principal{Id: "ada"}), request)
		}
	})
	f.AddTool(tool("pay"), f.handle)
	f.protect(pep.WithPrincipal(func(ctx context.Context) *pb.Principal {
		user, _ := ctx.Value(userKey{}).(*pb.Principal)
		return user
	}))
	f.connect().call("pay", `{}`)
	if _, decided := f.take(); len(decided) != 1 || decided[0].GetPrincipal().GetId() != "ada" {
		t.Errorf("decided %v, want one call by ada", decided)
	}
}

func TestConcurrentCallsKeepTheirOwnDecisions(t *testing.T) {
	eachKind(t, []string{"write_file"}, func(t *testing.T, a *agent) {
		t.Helper()
		const pairs = 10
		var calls sync.WaitGroup
		for i := range pairs {
			for folder, refused := range map[string]bool{".": false, "..": true} {
				calls.Go(func() {
					got := a.call("write_file", fmt.Sprintf(`{"path":"%s/%d","content":""}`, folder, i))
					if got.failure != nil || got.IsError != refused {
						t.Errorf("%s/%d: %+v, %v", folder, i, got, got.failure)
					}
				})
			}
		}
		calls.Wait()
		ran, _ := a.f.take()
		if len(ran) != pairs {
			t.Errorf("%d calls ran, want %d", len(ran), pairs)
		}
		for _, request := range ran {
			if path := request.GetString("path", ""); filepath.Dir(path) != a.f.root {
				t.Errorf("a handler got %s", path)
			}
		}
	})
}

var stdioID = regexp.MustCompile(`^stdio-[-0-9a-f]{36}$`)
