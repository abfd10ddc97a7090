package gosdk

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/interlock/interlock/pep/internal/adapter"
)

const methodList = "tools/list"

var requestTool = &mcp.Tool{Name: adapter.RequestTool, Description: adapter.RequestToolDescription, InputSchema: json.RawMessage(adapter.RequestToolSchema)}

// announceChange has the server send list_changed, which it does only when its own
// tools change. No list shows this one, and no call reaches it.
func announceChange(s *mcp.Server) {
	s.AddTool(requestTool, nil)
	s.RemoveTools(requestTool.Name)
}

func (p *protector) listTools(ctx context.Context, request *mcp.ListToolsRequest) (mcp.Result, error) {
	page, err := p.page(ctx, request)
	if err != nil {
		return nil, err
	}
	tools, err := p.filter(ctx, request, page.Tools)
	if err != nil {
		return nil, err
	}
	offers := adapter.OffersIn(tools)
	if page.NextCursor == "" && request.Params != nil && request.Params.Cursor != "" {
		if offers, err = p.offers(ctx, request); err != nil {
			return nil, err
		}
	}
	page.CacheScope = private
	page.Tools = make([]*mcp.Tool, 0, len(tools))
	for _, tool := range tools {
		if tool.Listing.Visible {
			shown := *tool.Native.(*mcp.Tool)
			shown.Description = tool.Listing.Describe(tool.Description)
			if schema := tool.Listing.OutputSchema; schema != "" {
				shown.OutputSchema = json.RawMessage(schema)
			}
			page.Tools = append(page.Tools, &shown)
		}
	}
	if page.NextCursor == "" && len(offers) > 0 {
		page.Tools = append(page.Tools, requestTool)
	}
	return page, nil
}

// page returns a copy of a page of the server's own list.
func (p *protector) page(ctx context.Context, request *mcp.ListToolsRequest) (*mcp.ListToolsResult, error) {
	result, err := p.next(ctx, methodList, request)
	if err != nil {
		return nil, err
	}
	own, _ := result.(*mcp.ListToolsResult)
	if own == nil {
		return nil, errors.New("the server's tool list cannot be read")
	}
	page := *own
	page.Tools = slices.DeleteFunc(slices.Clone(page.Tools), func(tool *mcp.Tool) bool { return tool == nil || tool.Name == requestTool.Name })
	return &page, nil
}

// allTools lists the server's tools as the sender of another request would get them.
func (p *protector) allTools(ctx context.Context, from mcp.Request) (tools []*mcp.Tool, err error) {
	session, _ := from.GetSession().(*mcp.ServerSession)
	for cursor := ""; ctx.Err() == nil; {
		params := &mcp.ListToolsParams{Meta: from.GetParams().GetMeta(), Cursor: cursor}
		page, err := p.page(ctx, &mcp.ListToolsRequest{Session: session, Params: params, Extra: from.GetExtra()})
		if err != nil {
			return nil, err
		}
		tools = append(tools, page.Tools...)
		if cursor = page.NextCursor; cursor == "" {
			return tools, nil
		}
	}
	return nil, ctx.Err()
}

func (p *protector) filter(ctx context.Context, from mcp.Request, own []*mcp.Tool) ([]adapter.Tool, error) {
	tools := make([]adapter.Tool, len(own))
	for i, tool := range own {
		tools[i] = adapter.NewTool(tool.Name, tool.Description, adapter.Schema(tool.InputSchema), tool)
	}
	if p.tools.Filter(ctx, p.guard, sessionID(from), tools) != nil {
		return nil, sdkErrors.Withheld(adapter.Unavailable())
	}
	return tools, nil
}

// offers lists the tools anew, since the catalog is shared by all callers.
func (p *protector) offers(ctx context.Context, from mcp.Request) (adapter.Offers, error) {
	own, err := p.allTools(ctx, from)
	if err != nil {
		return nil, err
	}
	tools, err := p.filter(ctx, from, own)
	return adapter.OffersIn(tools), err
}

// schemaOf returns a tool's inputSchema. If the decision point has not seen this
// definition yet, it is shown it first, for the sake of its pin. The SDK forbids
// changing a tool in place, so its address stands for its definition.
func (p *protector) schemaOf(ctx context.Context, from mcp.Request, tool *mcp.Tool) (json.RawMessage, error) {
	if known, _ := p.tools.Find(tool.Name); known.Filtered && known.Native == tool {
		return known.Schema, nil
	}
	_, err := p.filter(ctx, from, []*mcp.Tool{tool})
	return adapter.Schema(tool.InputSchema), err
}
