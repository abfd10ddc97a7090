package mcpgo

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/adapter"
	"github.com/interlock/interlock/pep/internal/ondemand"
	"github.com/interlock/interlock/pep/internal/waiting"
)

// whileHeld keeps the client informed, and asks its user if the policy says so.
func (p *protector) whileHeld(meta *mcp.Meta) func(context.Context, pep.Hold) {
	return func(ctx context.Context, hold pep.Hold) {
		var beside sync.WaitGroup
		defer beside.Wait()
		if client, ok := server.ClientSessionFromContext(ctx).(server.SessionWithClientInfo); ok &&
			hold.Prompt != "" && client.GetClientCapabilities().Elicitation != nil {
			beside.Go(func() { p.elicit(ctx, hold) })
		}
		if meta == nil || meta.ProgressToken == nil {
			return
		}
		waiting.Beat(ctx, func(progress float64) {
			notice := map[string]any{"progressToken": meta.ProgressToken, "progress": progress, "message": waiting.Message}
			_ = p.server.SendNotificationToClient(ctx, "notifications/progress", notice) // the call can wait without it
		})
	}
}

// elicit leaves the approval to the other channels if the client cannot be asked.
func (p *protector) elicit(ctx context.Context, hold pep.Hold) {
	result, err := p.server.RequestElicitation(ctx, mcp.ElicitationRequest{
		Params: mcp.ElicitationParams{Message: hold.Prompt, RequestedSchema: json.RawMessage(waiting.Form)},
	})
	if err != nil {
		return
	}
	content, _ := result.Content.(map[string]any)
	if approve, answered := waiting.Verdict(string(result.Action), content["approve"] == true); answered {
		p.guard.AnswerPrompt(ctx, hold, approve)
	}
}

// requestTool is added to a server when a list first has something to ask for.
var requestTool = mcp.NewToolWithRawSchema(ondemand.Name, ondemand.Description, json.RawMessage(ondemand.Schema))

func (p *protector) isRequestTool(name string) bool {
	return name == requestTool.Name && p.offering.Load()
}

// offer adds requestTool to a list, which is sorted by name.
func (p *protector) offer(tools []mcp.Tool) []mcp.Tool {
	if !p.offering.Swap(true) || p.server.GetTool(requestTool.Name) == nil {
		p.server.AddTool(requestTool, p.request)
	}
	at, _ := slices.BinarySearchFunc(tools, requestTool.Name, func(tool mcp.Tool, name string) int { return strings.Compare(tool.Name, name) })
	return slices.Insert(tools, at, requestTool)
}

func (p *protector) request(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	args, err := readArguments(&request.Params)
	if err != nil {
		return refusal(adapter.Invalid(err)), nil
	}
	tools, offers := p.allTools(ctx), ondemand.Offers{}
	listings, _ := p.listings(ctx, tools...) // without the decision point, none is on offer
	for i, listing := range listings {
		if listing.Requestable {
			offers[tools[i].Name] = tools[i].Description
		}
	}
	text, d := ondemand.Answer(ctx, p.guard, pep.Call{Args: args, Session: sessionID(ctx), Held: p.whileHeld(request.Params.Meta)}, offers)
	if !d.Allowed {
		return refusal(d), nil
	}
	return mcp.NewToolResultText(text), nil
}

func (p *protector) announceChange() {
	p.server.SendNotificationToAllClients(mcp.MethodNotificationToolsListChanged, nil)
}
