package mcpgo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pep"
)

// refusalTool takes the place of a task tool whose call is refused, so that the
// client gets the task it asked for, with the refusal as its result. It is a task
// tool itself, which keeps it out of the server's ListTools and SetTools.
var refusalTool = mcp.NewTool("interlock.refusal", mcp.WithTaskSupport(mcp.TaskSupportRequired))

// refuseTask takes a Decision as its arguments, which no client can send.
func refuseTask(_ context.Context, request mcp.CallToolRequest) (*mcp.CreateTaskResult, error) {
	d, ok := request.Params.Arguments.(pep.Decision)
	if !ok {
		return nil, errors.New("the call was refused")
	}
	result := refusal(d)
	return &mcp.CreateTaskResult{Result: result.Result, Content: result.Content, IsError: true}, nil
}

// skipsMiddleware reports whether a call could run a handler from AddTaskTool.
func (p *protector) skipsMiddleware(ctx context.Context, request *mcp.CallToolRequest) bool {
	if request.Params.Task == nil {
		return false
	}
	_, plain := p.plainTool(ctx, request.Params.Name)
	return !plain
}

// decideTask either records an allow on the hookState or redirects a refused call.
// For an unknown or hidden tool it does neither, and the filter stops the call.
func (p *protector) decideTask(ctx context.Context, state *hookState) {
	params := &state.call.Params
	tool, found := p.taskTool(ctx, params.Name)
	if !found {
		return
	}
	call := p.check(ctx, tool, params)
	switch d := call.Decision; {
	case d.Allowed:
		p.taskStart(ctx).allowed(call.Gate.Call())
		state.allowed = tool.Name
		state.args = bytes.Clone(d.Args)
	case !p.conceals(ctx, tool, d):
		params.Name, params.Arguments, params.RawArguments = refusalTool.Name, d, nil
	}
}

// admitsTask reports whether the call is still as decideTask left it. Hooks that
// were added later have run since.
func (state *hookState) admitsTask(name string) bool {
	params := state.call.Params
	if name == refusalTool.Name {
		_, redirected := params.Arguments.(pep.Decision)
		return redirected
	}
	return state.allowed != "" && name == state.allowed && bytes.Equal(params.RawArguments, state.args) && agree(state.args, params.Arguments)
}

// ownID returns an ID for a request that the guard itself sends the server.
func ownID() string { return "interlock-" + wire.NewID(time.Now()) }

// lookupKey marks the context of allTools' request. Its value is a *[]mcp.Tool,
// for the filter to fill.
type lookupKey struct{}

// allTools returns task tools too. mcp-go shows those only to filters, so this
// sends the server a tools/list.
func (p *protector) allTools(ctx context.Context) (tools []mcp.Tool) {
	list := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%q,"method":"tools/list"}`, ownID())
	p.server.HandleMessage(context.WithValue(ctx, lookupKey{}, &tools), list)
	return tools
}

// taskTool finds a task tool, for its schema.
func (p *protector) taskTool(ctx context.Context, name string) (mcp.Tool, bool) {
	tools := p.allTools(ctx)
	i := slices.IndexFunc(tools, func(tool mcp.Tool) bool { return tool.Name == name })
	if i < 0 || name == refusalTool.Name {
		return mcp.Tool{}, false
	}
	return tools[i], true
}
