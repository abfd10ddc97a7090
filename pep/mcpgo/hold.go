package mcpgo

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/adapter"
)

func (p *protector) whileHeld(meta *mcp.Meta) func(context.Context, pep.Hold) {
	return func(ctx context.Context, hold pep.Hold) {
		var client adapter.Client
		if session, ok := server.ClientSessionFromContext(ctx).(server.SessionWithClientInfo); ok && session.GetClientCapabilities().Elicitation != nil {
			client.Elicit = p.elicit
		}
		if meta != nil && meta.ProgressToken != nil {
			client.Progress = func(ctx context.Context, progress float64) {
				_ = p.server.SendNotificationToClient(ctx, methodProgress, progressNotice(meta.ProgressToken, progress)) // the call can wait without it
			}
		}
		client.WhileHeld(ctx, p.guard, hold)
	}
}

const methodProgress = "notifications/progress"

func progressNotice(token any, progress float64) map[string]any {
	return map[string]any{"progressToken": token, "progress": progress, "message": adapter.ProgressMessage}
}

func (p *protector) elicit(ctx context.Context, message string) (action string, approve bool) {
	result, err := p.server.RequestElicitation(ctx, mcp.ElicitationRequest{
		Params: mcp.ElicitationParams{Message: message, RequestedSchema: json.RawMessage(adapter.Form)},
	})
	if err != nil {
		return "", false
	}
	content, _ := result.Content.(map[string]any)
	return string(result.Action), content["approve"] == true
}

// requestTool is added to a server when a list first has something to ask for.
var requestTool = mcp.NewToolWithRawSchema(adapter.RequestTool, adapter.RequestToolDescription, json.RawMessage(adapter.RequestToolSchema))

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
	tools, _ := p.listings(ctx, p.allTools(ctx)...) // without the decision point, none is on offer
	text, d := adapter.OffersIn(tools).Answer(ctx, p.guard, pep.Call{Args: args, Session: sessionID(ctx), Held: p.whileHeld(request.Params.Meta)})
	if !d.Allowed {
		return refusal(d), nil
	}
	return mcp.NewToolResultText(text), nil
}

func announceChange(s *server.MCPServer) {
	s.SendNotificationToAllClients(mcp.MethodNotificationToolsListChanged, nil)
}
