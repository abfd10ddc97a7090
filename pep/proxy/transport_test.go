package proxy_test

import (
	"context"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/interlock/interlock/pep/proxy"
)

func realServer() *server.MCPServer {
	s := server.NewMCPServer("real", "1", server.WithPaginationLimit(1))
	for _, name := range []string{"read_file", "wipe", "zap"} {
		s.AddTool(mcp.NewTool(name, mcp.WithString("path")), func(_ context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return mcp.NewToolResultText(r.GetString("path", "") + " is by " + address), nil
		})
	}
	return s
}

func serveStdio() {
	if err := server.ServeStdio(realServer()); err != nil {
		panic(err)
	}
}

func TestEveryTransportAndRevision(t *testing.T) {
	streamable, sse := httptest.NewServer(server.NewStreamableHTTPServer(realServer())), httptest.NewServer(server.NewSSEServer(realServer()))
	defer streamable.Close()
	defer sse.Close()
	const settings = "allowed_dirs: [/srv]\noutput: {mask: [email]}\ntools: {read_file: {}, zap: {}}"
	for name, upstream := range map[string]proxy.Server{
		"stdio":    {Command: []string{os.Args[0], "real"}, Env: []string{"GORACE=atexit_sleep_ms=0"}},
		"http":     {URL: streamable.URL},
		"sse":      {URL: sse.URL + "/sse", Transport: "sse"},
		"detected": {URL: sse.URL + "/sse"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t, settings, proxy.Options{}, upstream)
			for _, revision := range []string{"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2026-07-28"} {
				in, out := s.pipes()
				overHTTP, err := transport.NewStreamableHTTP(s.url)
				check(t, err)
				overSSE, err := transport.NewSSE(s.url)
				check(t, err)
				for side, over := range map[string]transport.Interface{"stdio": transport.NewIO(in, out, io.NopCloser(strings.NewReader(""))), "http": overHTTP, "sse": overSSE} {
					if mcp.IsModernProtocol(revision) && (side == "sse" || name == "sse" || name == "detected") {
						continue // that transport has no such revision
					}
					t.Run(side+"/"+revision, func(t *testing.T) {
						converse(t, client.NewClient(over, client.WithProtocolVersion(revision)), revision)
					})
				}
			}
		})
	}
}

func converse(t *testing.T, c *client.Client, revision string) {
	check(t, c.Start(t.Context()))
	defer c.Close()
	_, err := c.Initialize(t.Context(), mcp.InitializeRequest{Params: mcp.InitializeParams{ProtocolVersion: revision}})
	check(t, err)
	listed, err := c.ListTools(t.Context(), mcp.ListToolsRequest{})
	check(t, err)
	got := c.ProtocolVersion()
	for _, tool := range listed.Tools {
		got += " " + tool.Name
	}
	for _, path := range []string{"a.txt", "/etc/passwd"} {
		result, err := c.CallTool(t.Context(), mcp.CallToolRequest{Params: mcp.CallToolParams{Name: "read_file", Arguments: map[string]any{"path": path}}})
		check(t, err)
		got += fmt.Sprint(", ", result.IsError, " ", result.Content[0].(mcp.TextContent).Text)
	}
	wantParts(t, got, revision+" read_file zap, false /srv/a.txt is by "+maskedAddress+", true Interlock denied this call (rule path.outside")
}
