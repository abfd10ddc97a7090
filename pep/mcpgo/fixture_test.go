package mcpgo_test

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/interlock/interlock/pdp"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/mcpgo"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

var openPolicy = sync.OnceValues(func() (*pdp.PDP, error) { return pdp.Open("testdata/policy", pdp.WithMemoryState()) })

// A fixture is a real server whose handlers record their calls and touch nothing.
// It is also the guard's decider: the real one, with a record and an off switch.
type fixture struct {
	*server.MCPServer
	pep.Decider
	t    *testing.T
	root string
	// down fails every question, and filterDown only those about tool lists.
	down, filterDown atomic.Bool
	ids, trips       atomic.Int64

	mu      sync.Mutex
	ran     []mcp.CallToolRequest
	decided []*pb.DecideRequest
}

func newFixture(t *testing.T, options ...server.ServerOption) *fixture {
	t.Helper()
	policy, err := openPolicy()
	must(t, err)
	root, err := filepath.Abs("testdata/policy/workspace")
	must(t, err)
	options = append(options, server.WithTaskCapabilities(true, true, true))
	return &fixture{MCPServer: server.NewMCPServer("test", "1", options...), Decider: policy, t: t, root: root}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (f *fixture) protect(options ...pep.Option) {
	options = append(options, pep.WithRoot(f.root), pep.WithLogger(slog.New(slog.DiscardHandler)))
	mcpgo.Protect(f.MCPServer, pep.New(f, options...))
}

func (f *fixture) Decide(ctx context.Context, request *pb.DecideRequest) (*pb.DecideResponse, error) {
	f.trips.Add(1)
	if f.down.Load() {
		return nil, errors.New("down")
	}
	if request.GetStage() != "output" {
		f.mu.Lock()
		f.decided = append(f.decided, request)
		f.mu.Unlock()
	}
	return f.Decider.Decide(ctx, request)
}

func (f *fixture) FilterTools(ctx context.Context, request *pb.FilterToolsRequest) (*pb.FilterToolsResponse, error) {
	f.trips.Add(1)
	if f.down.Load() || f.filterDown.Load() {
		return nil, errors.New("down")
	}
	return f.Decider.FilterTools(ctx, request)
}

func (f *fixture) ReportOutcome(ctx context.Context, request *pb.ReportOutcomeRequest) (*pb.ReportOutcomeResponse, error) {
	f.trips.Add(1)
	return f.Decider.ReportOutcome(ctx, request)
}

func (f *fixture) handle(_ context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.ran = append(f.ran, request)
	return mcp.NewToolResultText("done"), nil
}

func (f *fixture) handleTask(ctx context.Context, request mcp.CallToolRequest) (*mcp.CreateTaskResult, error) {
	result, err := f.handle(ctx, request)
	return &mcp.CreateTaskResult{Content: result.Content}, err
}

// take returns what ran and the calls that were decided since the last take.
func (f *fixture) take() (ran []mcp.CallToolRequest, decided []*pb.DecideRequest) {
	f.mu.Lock()
	defer f.mu.Unlock()
	ran, decided, f.ran, f.decided = f.ran, f.decided, nil, nil
	return ran, decided
}

func tool(name string, options ...mcp.ToolOption) mcp.Tool {
	if name == "write_file" {
		options = append(options, mcp.WithString("path", mcp.Required()), mcp.WithString("content"))
	}
	return mcp.NewTool(name, append(options, mcp.WithString("note"))...)
}

const (
	inside  = `{"path":"a.txt","content":"hi"}`
	outside = `{"path":"../a.txt","content":"hi"}`
)

var legacyOnly = client.WithProtocolVersion(mcp.LATEST_LEGACY_PROTOCOL_VERSION)

// An agent is a real client of a fixture.
type agent struct {
	*client.Client
	f *fixture
	// asTask makes each call ask for a task.
	asTask bool
}

func (f *fixture) start(over transport.Interface, options ...client.ClientOption) *agent {
	f.t.Helper()
	c := client.NewClient(over, options...)
	must(f.t, c.Start(f.t.Context()))
	f.t.Cleanup(func() { c.Close() })
	_, err := c.Initialize(f.t.Context(), mcp.InitializeRequest{})
	must(f.t, err)
	return &agent{Client: c, f: f}
}

func (f *fixture) overHTTP() transport.Interface {
	f.t.Helper()
	web := httptest.NewServer(server.NewStreamableHTTPServer(f.MCPServer, server.WithStateful(true)))
	f.t.Cleanup(web.Close)
	over, err := transport.NewStreamableHTTP(web.URL)
	must(f.t, err)
	return over
}

func (f *fixture) connect() *agent {
	f.t.Helper()
	return f.start(transport.NewInProcessTransport(f.MCPServer), legacyOnly)
}

func (f *fixture) connectWithSession() *agent {
	f.t.Helper()
	return f.start(f.overHTTP(), legacyOnly)
}

// An answer is how a call ended: with a result, or with a protocol error.
type answer struct {
	Content           []struct{ Text string }
	StructuredContent json.RawMessage
	IsError           bool
	Meta              struct {
		Decision struct{ ID, Effect, Rule string } `json:"interlock/decision"`
	} `json:"_meta"`
	Task struct{ TaskID string }

	failure *mcp.JSONRPCErrorDetails
}

// send goes through the client's transport, since CallTool can neither read a
// task nor show an error's code.
func (a *agent) send(method string, params any) (got answer) {
	t := a.f.t
	t.Helper()
	response, err := a.GetTransport().SendRequest(t.Context(), transport.JSONRPCRequest{
		JSONRPC: mcp.JSONRPC_VERSION, ID: mcp.NewRequestId(1000 + a.f.ids.Add(1)), Method: method, Params: params,
	})
	must(t, err)
	if got.failure = response.Error; got.failure == nil {
		must(t, json.Unmarshal(response.Result, &got))
	}
	return got
}

func (a *agent) call(name, args string) answer {
	a.f.t.Helper()
	params := mcp.CallToolParams{Name: name, RawArguments: json.RawMessage(args)}
	if !a.asTask {
		return a.send("tools/call", params)
	}
	params.Task = new(mcp.TaskParams)
	got := a.send("tools/call", params)
	if got.failure != nil {
		return got
	}
	return a.send("tasks/result", map[string]string{"taskId": got.Task.TaskID})
}

// allowed returns the request as the handler got it.
func (a *agent) allowed(name, args string) mcp.CallToolRequest {
	a.f.t.Helper()
	got := a.call(name, args)
	ran, decided := a.f.take()
	if got.failure != nil || got.IsError || len(ran) != 1 || len(decided) != 1 {
		a.f.t.Fatalf("%s %s: %+v, %v, %d runs and %d decisions; want one of each", name, args, got, got.failure, len(ran), len(decided))
	}
	return ran[0]
}

func (a *agent) refused(name, args, effect, rule string) {
	t := a.f.t
	t.Helper()
	got := a.call(name, args)
	d := got.Meta.Decision
	switch ran, _ := a.f.take(); {
	case len(ran) > 0:
		t.Errorf("%s %s ran", name, args)
	case !got.IsError || d.Effect != effect || d.Rule != rule || d.ID == "" || got.StructuredContent != nil:
		t.Errorf("%s %s: %+v, %v; want %s by %s", name, args, got, got.failure, effect, rule)
	case len(got.Content) != 1 || !strings.Contains(got.Content[0].Text, rule) || !strings.Contains(got.Content[0].Text, d.ID):
		t.Errorf("%s %s: the text %v does not name the rule and the decision", name, args, got.Content)
	}
}

// unknown compares the answer with mcp-go's own for a tool that does not exist.
func (a *agent) unknown(name, args string) {
	t := a.f.t
	t.Helper()
	want, got := *a.call("absent", args).failure, a.call(name, args)
	want.Message = strings.Replace(want.Message, "absent", name, 1)
	if got.failure == nil || *got.failure != want || want.Code != mcp.INVALID_PARAMS {
		t.Errorf("%s %s: %+v, %v; want %v", name, args, got, got.failure, want)
	}
	if ran, _ := a.f.take(); len(ran) > 0 {
		t.Errorf("%s %s ran", name, args)
	}
}

func (a *agent) lists(want ...string) {
	t := a.f.t
	t.Helper()
	list, err := a.ListTools(t.Context(), mcp.ListToolsRequest{})
	must(t, err)
	var got []string
	for _, tool := range list.Tools {
		got = append(got, tool.Name)
	}
	if !slices.Equal(got, want) {
		t.Errorf("listed %q, want %q", got, want)
	}
}

// A kind is one way for a call to reach a handler.
type kind struct {
	name                  string
	session, task, asTask bool
}

var kinds = []kind{
	{name: "plain"},
	{name: "plain as a task", asTask: true},
	{name: "session", session: true},
	{name: "session as a task", session: true, asTask: true},
	{name: "task tool", task: true, asTask: true},
}

// eachKind runs a test on a guarded server with the named tools, added after Protect.
func eachKind(t *testing.T, names []string, test func(*testing.T, *agent), options ...server.ServerOption) {
	t.Helper()
	for _, k := range kinds {
		t.Run(k.name, func(t *testing.T) {
			f := newFixture(t, options...)
			f.protect()
			a := f.connectWithSession()
			a.asTask = k.asTask
			for _, name := range names {
				switch tool := tool(name, mcp.WithTaskSupport(mcp.TaskSupportOptional)); {
				case k.task:
					f.AddTaskTool(tool, f.handleTask)
				case k.session:
					must(t, f.AddSessionTool(a.GetSessionId(), tool, f.handle))
				default:
					f.AddTool(tool, f.handle)
				}
			}
			test(t, a)
		})
	}
}
