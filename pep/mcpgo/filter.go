package mcpgo

import (
	"bytes"
	"context"
	"encoding/json"
	"log/slog"
	"runtime"
	"slices"
	"weak"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/adapter"
)

// A hookState is what a hook tells the filter about a request. mcp-go runs filters
// for lists and for calls alike, and does not say which.
type hookState struct {
	// call is nil for a list. The filter sees it as the last hook left it.
	call *mcp.CallToolRequest
	// allowed is the task tool that the guard allowed, if any, with args.
	allowed string
	args    json.RawMessage
}

func (p *protector) beforeList(ctx context.Context, _ any, _ *mcp.ListToolsRequest) {
	p.keepState(ctx, new(hookState))
}

func (p *protector) beforeCall(ctx context.Context, _ any, request *mcp.CallToolRequest) {
	if server.ServerFromContext(ctx) != p.server { // servers can share hooks
		return
	}
	state := &hookState{call: request}
	if p.skipsMiddleware(ctx, request) {
		p.decideTask(ctx, state)
	}
	p.keepState(ctx, state)
}

// keepState keeps a hookState until its request ends. A hook cannot add to the context,
// but the protocol information already there is allocated for each request.
func (p *protector) keepState(ctx context.Context, state *hookState) {
	key := server.RequestProtocolInfoFromContext(ctx)
	p.hookStates.Store(key, state)
	context.AfterFunc(ctx, func() { p.hookStates.Delete(key) })
}

func (p *protector) filter(ctx context.Context, tools []mcp.Tool) []mcp.Tool {
	if found, ok := ctx.Value(lookupKey{}).(*[]mcp.Tool); ok {
		*found = append(*found, tools...)
		return nil
	}
	stored, _ := p.hookStates.Load(server.RequestProtocolInfoFromContext(ctx))
	switch state, _ := stored.(*hookState); {
	case state == nil:
		return p.listable(ctx, p.withoutTaskTools(ctx, tools))
	case state.call == nil:
		return p.listable(ctx, tools)
	default:
		return keep(tools, func(tool mcp.Tool) bool { return p.callable(ctx, state, tool) })
	}
}

// listable returns no tools if the decision point fails.
func (p *protector) listable(ctx context.Context, tools []mcp.Tool) []mcp.Tool {
	tools = keep(tools, func(tool mcp.Tool) bool { return tool.Name != refusalTool.Name && !p.isRequestTool(tool.Name) })
	listed := make([]mcp.Tool, 0, len(tools))
	filtered, err := p.listings(ctx, tools...)
	if err != nil {
		return listed
	}
	for i, tool := range tools {
		if listing := filtered[i].Listing; listing.Visible {
			tool.Description = listing.Describe(tool.Description)
			if listing.OutputSchema != "" {
				tool.OutputSchema, tool.RawOutputSchema = mcp.ToolOutputSchema{}, json.RawMessage(listing.OutputSchema)
			}
			listed = append(listed, tool)
		}
	}
	if len(adapter.OffersIn(filtered)) > 0 {
		return p.offer(listed)
	}
	return listed
}

// callable says whether a call may go on, or must answer as an unknown tool. To
// leave hidden tools to the middleware would let mcp-go's earlier checks, of the
// schema and of task support, give them away.
func (p *protector) callable(ctx context.Context, state *hookState, tool mcp.Tool) bool {
	if p.skipsMiddleware(ctx, state.call) || tool.Name == refusalTool.Name {
		return state.admitsTask(tool.Name)
	}
	if p.isRequestTool(tool.Name) || p.leavesToMiddleware(ctx, tool) || !p.unlisted(ctx, tool) {
		return true
	}
	params := state.call.Params
	d := p.check(ctx, tool, &params).Decision // which puts the attempt on record
	if d.Allowed || p.conceals(ctx, tool, d) {
		return false
	}
	// A task reaches the middleware after its request, and so its hookState, has ended.
	request := server.RequestProtocolInfoFromContext(ctx)
	p.refusals.Store(weak.Make(request), d)
	runtime.AddCleanup(request, p.refusals.Delete, any(weak.Make(request)))
	return true
}

// leavesToMiddleware spares a round trip, if nothing could give a hidden tool away and its definition has been held against its pin.
func (p *protector) leavesToMiddleware(ctx context.Context, tool mcp.Tool) bool {
	if _, isPlain := p.plainTool(ctx, tool.Name); !p.comesFirst || !isPlain || tool.Execution != nil {
		return false
	}
	known, _ := p.filtered.Find(tool.Name)
	return known.Filtered && bytes.Equal(known.Definition, adapter.NewTool(tool.Name, "", nil, tool).Definition)
}

// conceals reports whether a refused call must answer as an unknown tool. A
// malformed one may be refused before its tool is judged.
func (p *protector) conceals(ctx context.Context, tool mcp.Tool, d pep.Decision) bool {
	return d.Hidden || d.Rule == wire.RuleInvalid && p.unlisted(ctx, tool)
}

// unlisted is false if the decision point fails, so that the agent is told of the
// outage and not that the tool is gone.
func (p *protector) unlisted(ctx context.Context, tool mcp.Tool) bool {
	filtered, err := p.listings(ctx, tool)
	return err == nil && !filtered[0].Listing.Visible
}

func (p *protector) listings(ctx context.Context, own ...mcp.Tool) ([]adapter.Tool, error) {
	tools := make([]adapter.Tool, len(own))
	for i, tool := range own {
		tools[i] = adapter.NewTool(tool.Name, tool.Description, schema(tool), tool)
	}
	return tools, p.filtered.Filter(ctx, p.guard, sessionID(ctx), tools)
}

// withoutTaskTools is for a request with no hookState: either it was cancelled, or
// the hooks are gone and nothing has decided a call to a task tool.
func (p *protector) withoutTaskTools(ctx context.Context, tools []mcp.Tool) []mcp.Tool {
	if ctx.Err() == nil {
		p.unhooked.Do(func() {
			slog.ErrorContext(ctx, "task tools are unavailable: the server's hooks were replaced after mcpgo.Protect")
		})
	}
	return keep(tools, func(tool mcp.Tool) bool {
		_, plain := p.plainTool(ctx, tool.Name)
		return plain
	})
}

// keep copies, since another filter may own tools.
func keep(tools []mcp.Tool, wanted func(mcp.Tool) bool) []mcp.Tool {
	return slices.DeleteFunc(slices.Clone(tools), func(tool mcp.Tool) bool { return !wanted(tool) })
}
