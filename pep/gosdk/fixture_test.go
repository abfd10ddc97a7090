package gosdk_test

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/interlock/interlock/internal/pdptest"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/gosdk"
)

const legacy, modern = "2025-11-25", "2026-07-28"

// A fixture is a guarded server whose tools record their arguments, and its client.
type fixture struct {
	*mcp.ClientSession
	t       *testing.T
	server  *mcp.Server
	version string
	// token is the client's bearer token, and names its role.
	token             string
	progress, changes chan struct{}

	mu  sync.Mutex
	ran []string
}

// inBothEras runs a test on a new server with a page size of two, over HTTP.
func inBothEras(t *testing.T, test func(*testing.T, *fixture)) {
	t.Helper()
	for _, version := range []string{legacy, modern} {
		t.Run(version, func(t *testing.T) {
			t.Parallel()
			test(t, newFixture(t, version))
		})
	}
}

func newFixture(t *testing.T, version string) *fixture {
	t.Helper()
	complete := func(_ context.Context, r *mcp.CompleteRequest) (*mcp.CompleteResult, error) {
		return &mcp.CompleteResult{Completion: mcp.CompletionResultDetails{Values: []string{r.Params.Argument.Value}}}, nil
	}
	s := mcp.NewServer(&mcp.Implementation{Name: "test"}, &mcp.ServerOptions{PageSize: 2, CompletionHandler: complete})
	return &fixture{t: t, server: s, version: version, token: "dev", progress: make(chan struct{}, 100), changes: make(chan struct{}, 100)}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var anyObject = json.RawMessage(`{"type":"object"}`)

func (f *fixture) add(names ...string) {
	for _, name := range names {
		f.server.AddTool(&mcp.Tool{Name: name, InputSchema: anyObject}, f.handle)
	}
}

func (f *fixture) handle(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.ran = append(f.ran, string(r.Params.Arguments))
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "done"}}}, nil
}

func (f *fixture) take() (ran []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	ran, f.ran = f.ran, nil
	return ran
}

func (f *fixture) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	f.mu.Lock()
	r.Header.Set("Authorization", "Bearer "+f.token)
	f.mu.Unlock()
	return http.DefaultTransport.RoundTrip(r)
}

func verify(_ context.Context, token string, _ *http.Request) (*auth.TokenInfo, error) {
	return &auth.TokenInfo{UserID: "agent-1", Expiration: time.Now().Add(time.Hour), Scopes: []string{"pay"}, Extra: map[string]any{"roles": []any{token}}}, nil
}

// start protects the server and connects, with a user who approves any form.
func (f *fixture) start(p *pdptest.Point) {
	f.t.Helper()
	gosdk.Protect(f.server, pep.New(p, pep.WithRoot("/srv/docs"), pep.WithTimeout(time.Minute), pep.WithLogger(slog.New(slog.DiscardHandler))))
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return f.server },
		&mcp.StreamableHTTPOptions{Stateless: f.version == modern, PropagateRequestCancellation: f.version == modern})
	web := httptest.NewServer(auth.RequireBearerToken(verify, nil)(handler))
	f.t.Cleanup(web.Close)
	client := mcp.NewClient(&mcp.Implementation{Name: "agent"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(context.Context, *mcp.ProgressNotificationClientRequest) { f.progress <- struct{}{} },
		ToolListChangedHandler:      func(context.Context, *mcp.ToolListChangedRequest) { f.changes <- struct{}{} },
		ElicitationHandler: func(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			return &mcp.ElicitResult{Action: "accept", Content: map[string]any{"approve": true}}, nil
		},
	})
	var err error
	over := &mcp.StreamableClientTransport{Endpoint: web.URL, HTTPClient: &http.Client{Transport: f}}
	f.ClientSession, err = client.Connect(f.t.Context(), over, &mcp.ClientSessionOptions{ProtocolVersion: f.version})
	must(f.t, err)
	f.t.Cleanup(func() { f.Close() })
	if got := f.InitializeResult().ProtocolVersion; got != f.version {
		f.t.Fatalf("the protocol is %s", got)
	}
}

// shown returns a result or an error as JSON.
func shown(result any, err error) string {
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok {
		result = refusal
	} else if err != nil {
		return err.Error()
	}
	text, _ := json.Marshal(result) // a failure shows as a missing part
	return string(text)
}

func (f *fixture) want(got string, parts ...string) {
	f.t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			f.t.Errorf("%s\nlacks %s", got, part)
		}
	}
}

func (f *fixture) call(name, args string) string {
	return shown(f.CallTool(f.t.Context(), &mcp.CallToolParams{Meta: mcp.Meta{"progressToken": "p"}, Name: name, Arguments: json.RawMessage(args)}))
}

func (f *fixture) allowed(name, args, forwarded string) {
	f.t.Helper()
	got := f.call(name, args)
	if ran := f.take(); !strings.Contains(got, "done") || !slices.Equal(ran, []string{forwarded}) {
		f.t.Errorf("%s %s got %s, and ran with %q", name, args, got, ran)
	}
}

func (f *fixture) stopped(name, args string, parts ...string) {
	f.t.Helper()
	f.want(f.call(name, args), parts...)
	if len(f.take()) > 0 {
		f.t.Errorf("%s %s ran", name, args)
	}
}

func (f *fixture) refused(name, args, rule string) {
	f.t.Helper()
	parts := []string{`"isError":true`, `"rule":"` + rule + `"`, "(rule " + rule}
	if f.version == modern {
		parts = append(parts, `"resultType":"complete"`)
	}
	f.stopped(name, args, parts...)
}

func (f *fixture) unknown(name string) {
	f.t.Helper()
	f.stopped(name, "{}", `{"code":-32602,"message":"unknown tool \"`+name+`\""}`)
}

func (f *fixture) lists(want ...string) {
	f.t.Helper()
	var got []string
	for tool, err := range f.Tools(f.t.Context(), nil) {
		must(f.t, err)
		got = append(got, tool.Name)
	}
	if !slices.Equal(got, want) {
		f.t.Errorf("listed %q, want %q", got, want)
	}
}

func (f *fixture) await(notices <-chan struct{}) {
	f.t.Helper()
	select {
	case <-notices:
	case <-time.After(30 * time.Second):
		f.t.Error("no notification came")
	}
}

// answering has the operator answer the next approval, while the test makes a call.
func answering(p *pdptest.Point, approve bool, call func()) {
	var operator sync.WaitGroup
	operator.Go(func() { p.AnswerNext(approve) })
	call()
	operator.Wait()
}
