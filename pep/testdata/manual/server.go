package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/interlock/interlock/pdp"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/gosdk"
)

type file struct {
	Path string `json:"path"`
}

func main() {
	server := mcp.NewServer(&mcp.Implementation{Name: "files"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "read_file"}, func(_ context.Context, _ *mcp.CallToolRequest, in file) (*mcp.CallToolResult, any, error) {
		text, err := os.ReadFile(in.Path)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(text)}}}, nil, err
	})

	// EXAMPLE

	ctx := context.Background()
	near, far := mcp.NewInMemoryTransports()
	must(server.Connect(ctx, far, nil))
	client := must(mcp.NewClient(&mcp.Implementation{Name: "agent"}, nil).Connect(ctx, near, nil))
	result := must(client.CallTool(ctx, &mcp.CallToolParams{Name: "read_file", Arguments: file{".env"}}))
	fmt.Println(result.Content[0].(*mcp.TextContent).Text)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
