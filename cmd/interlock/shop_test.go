package main

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

var (
	anyObject = json.RawMessage(`{"type":"object"}`)
	shopTools = []string{"load", "query", "refund", "deploy", "notify", "archive", "wipe", "unlisted"}
)

const (
	shopFiles = "file:///{+path}"
	shopOwner = "owner@example.com"
	// firstRound is the requestState of an answer that asks for input. No mask may change it.
	firstRound = "asked " + shopOwner
)

// A reply is what the shop answers, in either library.
type reply struct {
	text                string
	isError, needsInput bool
}

// runTool answers with the arguments that it got, unless their "do" says otherwise.
func runTool(ctx context.Context, args json.RawMessage, state string) (reply, error) {
	var given struct{ Do string }
	_ = json.Unmarshal(args, &given) // any other call is echoed
	switch given.Do {
	case "hang":
		<-ctx.Done()
		return reply{}, ctx.Err()
	case "break":
		return reply{}, errors.New("broken, ask " + shopOwner)
	}
	return reply{text: string(args), isError: given.Do == "fail", needsInput: given.Do == "ask" && state == ""}, nil
}

func readFile(uri string) (string, error) {
	if uri == "file:///srv/docs/absent" {
		return "", errors.New("absent, ask " + shopOwner)
	}
	return uri + " by " + shopOwner, nil
}

// shop is the server in mcp-go. Its one prompt has the name of a tool.
func shop() *server.MCPServer {
	s := server.NewMCPServer("shop", "1")
	asking := func() *server.InputRequestBuilder { return server.NewInputRequestBuilder(firstRound).Roots("where") }
	for _, name := range shopTools {
		s.AddTool(mcp.NewToolWithRawSchema(name, "", anyObject), func(ctx context.Context, r mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			reply, err := runTool(ctx, r.Params.RawArguments, r.Params.RequestState)
			if reply.needsInput {
				return asking().ToolResult(), nil
			}
			return &mcp.CallToolResult{Content: []mcp.Content{mcp.NewTextContent(reply.text)}, IsError: reply.isError}, err
		})
	}
	s.AddResourceTemplate(mcp.NewResourceTemplate(shopFiles, "files"), func(_ context.Context, r mcp.ReadResourceRequest) ([]mcp.ResourceContents, error) {
		text, err := readFile(r.Params.URI)
		return []mcp.ResourceContents{mcp.TextResourceContents{URI: r.Params.URI, Text: text}}, err
	})
	s.AddPrompt(mcp.NewPrompt("archive"), func(_ context.Context, r mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		if r.Params.Arguments["say"] == "ask" && r.Params.RequestState == "" {
			return asking().PromptResult(), nil
		}
		return mcp.NewGetPromptResult(r.Params.Arguments["say"], nil), nil
	})
	return s
}

// sdkShop is the same in the Go SDK.
func sdkShop() *sdk.Server {
	s := sdk.NewServer(&sdk.Implementation{Name: "shop"}, nil)
	asking := sdk.InputRequestMap{"sure": &sdk.ElicitParams{Message: "Sure?", RequestedSchema: anyObject}}
	for _, name := range shopTools {
		s.AddTool(&sdk.Tool{Name: name, InputSchema: anyObject}, func(ctx context.Context, r *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			reply, err := runTool(ctx, r.Params.Arguments, r.Params.RequestState)
			if reply.needsInput {
				return &sdk.CallToolResult{InputRequests: asking, RequestState: firstRound}, nil
			}
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: reply.text}}, IsError: reply.isError}, err
		})
	}
	s.AddResourceTemplate(&sdk.ResourceTemplate{URITemplate: shopFiles, Name: "files"}, func(_ context.Context, r *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
		text, err := readFile(r.Params.URI)
		return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{{URI: r.Params.URI, Text: text}}}, err
	})
	s.AddPrompt(&sdk.Prompt{Name: "archive"}, func(_ context.Context, r *sdk.GetPromptRequest) (*sdk.GetPromptResult, error) {
		if r.Params.Arguments["say"] == "ask" && r.Params.RequestState == "" {
			return &sdk.GetPromptResult{InputRequests: asking, RequestState: firstRound}, nil
		}
		return &sdk.GetPromptResult{Description: r.Params.Arguments["say"]}, nil
	})
	return s
}

func serveShop() {
	if err := server.ServeStdio(shop()); err != nil {
		panic(err)
	}
}
