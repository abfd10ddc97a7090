package demo

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// newServer returns an MCP server whose handlers know nothing of the policy.
// Whatever the policy says, http_get can connect only to the given sites, and
// send_sms only counts.
func newServer(sent *atomic.Int64, sites ...*site) *server.MCPServer {
	web := &http.Client{Transport: &http.Transport{
		DisableKeepAlives: true,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			if !slices.ContainsFunc(sites, func(s *site) bool { return s.Addr == address }) {
				return nil, fmt.Errorf("%s is not one of the demo's web servers", address)
			}
			return new(net.Dialer).DialContext(ctx, network, address)
		},
	}}
	required := func(name string) mcp.ToolOption { return mcp.WithString(name, mcp.Required()) }

	s := server.NewMCPServer("demo", "1.0.0")
	s.AddTool(mcp.NewTool("write_file", required("path"), required("content")),
		func(_ context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return mcp.NewToolResultText("written"), os.WriteFile(r.GetString("path", ""), []byte(r.GetString("content", "")), 0o600)
		})
	s.AddTool(mcp.NewTool("delete_file", required("path"), mcp.WithBoolean("confirm")),
		func(_ context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return mcp.NewToolResultText("deleted"), os.Remove(r.GetString("path", ""))
		})
	s.AddTool(mcp.NewTool("http_get", required("url")),
		func(ctx context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			body, err := get(ctx, web, r.GetString("url", ""))
			return mcp.NewToolResultText(string(body)), err
		})
	s.AddTool(mcp.NewTool("send_sms", required("to"), required("text")),
		func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			sent.Add(1)
			return mcp.NewToolResultText("sent"), nil
		})
	return s
}

func get(ctx context.Context, web *http.Client, url string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	response, err := web.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}

// A site is a web server on loopback that counts its requests.
type site struct {
	http.Server
	requests atomic.Int64
}

func startSite(ctx context.Context) (*site, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := new(site)
	s.Addr = listener.Addr().String()
	s.Handler = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		s.requests.Add(1)
		fmt.Fprintln(w, "hello")
	})
	go func() { _ = s.Serve(listener) }() // a failure shows as a failed http_get
	return s, nil
}
