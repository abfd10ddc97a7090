package mcpgo_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/interlock/interlock/internal/pdptest"
)

const (
	readsAndRounds = `
allowed_dirs: [/srv/docs]
approval: {timeout_seconds: 600, hold_seconds: 600}
tools: {book: {mode: ask, rate_limit: 1/day}}
`
	promptRules = `package interlock.prompt

deny contains {"rule": "prompt.tone"} if input.args.tone == "rude"

ask contains {"rule": "prompt.plan"} if input.tool == "plan"
`
)

// addReadsAndRounds adds files, the prompt "greet", and the tool "book" and the
// prompt "plan", which both ask for the client's roots first.
func (f *fixture) addReadsAndRounds() {
	f.AddResourceTemplate(mcp.NewResourceTemplate("file:///{+path}", "files"), func(_ context.Context, r mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
		return []mcp.ResourceContents{mcp.TextResourceContents{URI: r.Params.URI, Text: fmt.Sprint(r.Params.Arguments["path"])}}, nil
	})
	f.AddPrompt(mcp.NewPrompt("greet"), func(_ context.Context, r mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		return mcp.NewGetPromptResult(r.Params.Arguments["tone"], nil), nil
	})
	f.AddPrompt(mcp.NewPrompt("plan"), func(_ context.Context, r mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		if r.Params.InputResponses == nil {
			return server.NewInputRequestBuilder("").Roots("where").PromptResult(), nil
		}
		return mcp.NewGetPromptResult("planned", nil), nil
	})
	f.AddTool(tool("book"), func(ctx context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		if r.Params.RequestState == "" {
			return server.NewInputRequestBuilder("asked").Roots("where").ToolResult(), nil
		}
		return f.handle(ctx, r)
	})
}

func wantRule(t *testing.T, err error, rule string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), "rule "+rule) {
		t.Errorf("got %v, want a refusal by %s", err, rule)
	}
}

func (a *agent) checkReads() {
	t := a.f.t
	t.Helper()
	for _, uri := range []string{"file:///srv/docs/a.txt", "file:///srv/docs/link/../a.txt"} {
		read, err := a.ReadResource(t.Context(), mcp.ReadResourceRequest{Params: mcp.ReadResourceParams{URI: uri}})
		must(t, err)
		if got := read.Contents[0].(mcp.TextResourceContents); got.URI != "file:///srv/docs/a.txt" || got.Text != "[srv/docs/a.txt]" {
			t.Errorf("for %s, the handler got %+v", uri, got)
		}
	}
	_, err := a.ReadResource(t.Context(), mcp.ReadResourceRequest{Params: mcp.ReadResourceParams{URI: "file:///srv/docs/../key"}})
	wantRule(t, err, "path.outside")

	greet := func(tone string) (*mcp.GetPromptResult, error) {
		return a.GetPrompt(t.Context(), mcp.GetPromptRequest{Params: mcp.GetPromptParams{Name: "greet", Arguments: map[string]string{"tone": tone}}})
	}
	if got, err := greet("kind"); err != nil || got.Description != "kind" {
		t.Errorf("got %+v, %v", got, err)
	}
	_, err = greet("rude")
	wantRule(t, err, "prompt.tone")
}

func (a *agent) checkRounds(p *pdptest.Point) {
	t := a.f.t
	t.Helper()
	answering(p, true, func() {
		result, err := a.CallTool(t.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{Name: "book"}})
		if ran, _ := a.f.take(); err != nil || result.IsError || len(ran) != 1 {
			t.Errorf("got %+v, %v and %d runs", result, err, len(ran))
		}
	})
	answering(p, true, func() {
		if got, err := a.GetPrompt(t.Context(), mcp.GetPromptRequest{Params: mcp.GetPromptParams{Name: "plan"}}); err != nil || got.Description != "planned" {
			t.Errorf("got %+v, %v", got, err)
		}
	})
}

var readsAndRoundsOnRecord = []string{
	"resource resource.ok ok", "resource resource.ok ok", "prompt greet prompt.ok ok",
	"book approval.approved ok", "book approval.resumed ok", "prompt plan approval.approved ok", "prompt plan approval.resumed ok",
}

type noRoots struct{}

func (noRoots) ListRoots(context.Context, mcp.ListRootsRequest) (*mcp.ListRootsResult, error) {
	return &mcp.ListRootsResult{Roots: []mcp.Root{}}, nil
}

// inBothEras runs a test with a transport to a new fixture, and the options of its client.
func inBothEras(t *testing.T, test func(*testing.T, *fixture, transport.Interface, ...client.ClientOption)) {
	t.Helper()
	t.Run("legacy", func(t *testing.T) {
		f := newFixture(t)
		test(t, f, transport.NewInProcessTransportWithOptions(f.MCPServer, transport.WithRootsHandler(noRoots{})), client.WithRootsHandler(noRoots{}), legacyOnly)
	})
	t.Run("modern", func(t *testing.T) {
		f := newFixture(t)
		test(t, f, f.overHTTP(), client.WithRootsHandler(noRoots{}))
	})
}

func TestResourcesPromptsAndRounds(t *testing.T) {
	inBothEras(t, func(t *testing.T, f *fixture, over transport.Interface, options ...client.ClientOption) {
		p := pdptest.Embedded(t, readsAndRounds, promptRules)
		f.Decider = p
		f.addReadsAndRounds()
		f.protect()
		a := f.start(over, options...)
		a.checkReads()
		a.checkRounds(p)
		p.AwaitAllowed(readsAndRoundsOnRecord...)
	})
}
