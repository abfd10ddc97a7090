// Package mcpgo puts a [pep.Guard] in front of every tool of a
// github.com/mark3labs/mcp-go server, with no change to its handlers, or between
// such a client and its server.
package mcpgo

import (
	"context"
	"encoding/json"
	"reflect"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/adapter"
	"github.com/interlock/interlock/pep/internal/tasks"
)

// Protect has guard decide each tool call to s before it runs, and each request
// for a resource or a prompt. It covers plain, session and task tools, whether they
// were added before or after.
//
// A handler gets the arguments that were checked. A refusal is an isError result
// whose _meta["interlock/decision"] holds the decision's id, effect and rule. A
// tool that the policy hides is left out of lists and answers as an unknown one.
//
// What the handlers of tools, resources and prompts return, errors included, goes
// through the output gate. Notifications do not: mcp-go has no hook for them.
//
// Call Protect once, before serving, and after adding your own middleware and
// hooks. Middleware added later runs after the check, so any change it makes to
// the arguments is unchecked, and so is what earlier middleware adds to a result.
// If [server.WithHooks] is applied later, task tools
// become unavailable.
func Protect(s *server.MCPServer, guard *pep.Guard) {
	field := reflect.ValueOf(s).Elem().FieldByName // mcp-go has no methods for these
	p := &protector{server: s, guard: adapter.InProgram(guard, field("name").String())}
	validator, earlier := field("inputValidator"), field("toolHandlerMiddlewares")
	p.comesFirst = validator.IsValid() && validator.IsZero() && earlier.Kind() == reflect.Slice && earlier.Len() == 0
	s.Use(p.middleware)
	server.WithResourceHandlerMiddleware(p.resourceMiddleware)(s)
	server.WithPromptHandlerMiddleware(p.promptMiddleware)(s)
	server.WithToolFilter(p.filter)(s)
	s.AddTaskTool(refusalTool, refuseTask)
	if s.GetHooks() == nil {
		server.WithHooks(new(server.Hooks))(s)
	}
	s.GetHooks().AddBeforeListTools(p.beforeList)
	s.GetHooks().AddBeforeCallTool(p.beforeCall)
	s.GetHooks().AddAfterComplete(p.afterComplete)
	p.hookTaskOutput(s.GetHooks())
	adapter.WatchTools(guard, s, announceChange)
}

// A protector guards one server. mcp-go takes a call through hooks, filters and
// middleware, in that order, and none of them is enough alone: a hook cannot
// refuse, a filter cannot see arguments, and task tools skip middleware.
type protector struct {
	server     *server.MCPServer
	guard      *pep.Guard
	hookStates sync.Map // a request's *server.RequestProtocolInfo to its *hookState
	refusals   sync.Map // a weak pointer to the same, to the filter's pep.Decision on an unlisted tool
	starts     sync.Map // another such pointer, to the *taskStart
	tasks      tasks.Calls
	unhooked   sync.Once
	offering   atomic.Bool // requestTool has been added
	// comesFirst says that neither a check of the schema nor other middleware sees a call before this one's.
	comesFirst bool
	filtered   adapter.Catalog
}

func (p *protector) middleware(next server.ToolHandlerFunc) server.ToolHandlerFunc {
	return func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		if p.isRequestTool(request.Params.Name) {
			return p.request(ctx, request)
		}
		tool, found := p.plainTool(ctx, request.Params.Name)
		if !found {
			return nil, serverErrors.Unknown(request.Params.Name)
		}
		if d, decided := p.refusals.LoadAndDelete(weak.Make(server.RequestProtocolInfoFromContext(ctx))); decided {
			return refusal(d.(pep.Decision)), nil
		}
		call, err := p.toolCall(ctx, tool, &request.Params)
		x := toolExchange(func() (*mcp.CallToolResult, error) { return next(ctx, request) })
		x.Refusal = func(d pep.Decision) (*mcp.CallToolResult, error) {
			if p.conceals(ctx, tool, d) {
				return nil, serverErrors.Unknown(tool.Name)
			}
			return refusal(d), nil
		}
		if err != nil {
			return x.Refusal(adapter.Invalid(err))
		}
		x.SetArgs = func(checked json.RawMessage) error { return setArguments(&request.Params, checked) }
		if request.Params.Task != nil {
			x.Allowed = p.taskStart(ctx).allowed
		}
		return x.Serve(ctx, p.guard, call)
	}
}

// check decides a call that does not reach the middleware. If it is allowed, params then
// holds what was checked. No hook learns how such a call ends, so it gets no outcome.
func (p *protector) check(ctx context.Context, tool mcp.Tool, params *mcp.CallToolParams) adapter.Call {
	request, err := p.toolCall(ctx, tool, params)
	if err != nil {
		return adapter.Call{Decision: adapter.Invalid(err)}
	}
	call := adapter.Begin(ctx, p.guard, request)
	if call.Allowed {
		if err := setArguments(params, call.Args); err != nil {
			call.Abort(ctx, err)
		}
	}
	return call
}

func (p *protector) toolCall(ctx context.Context, tool mcp.Tool, params *mcp.CallToolParams) (call pep.Call, err error) {
	call = p.call(ctx, pep.KindTool, tool.Name, params.Meta, params.MultiRoundTripParams)
	call.Schema = schema(tool)
	call.Args, err = readArguments(params)
	return call, err
}

// call returns what calls of all kinds have in common.
func (p *protector) call(ctx context.Context, kind pep.Kind, name string, meta *mcp.Meta, round mcp.MultiRoundTripParams) pep.Call {
	call := pep.Call{
		Kind: kind, Tool: name, Session: sessionID(ctx), Held: p.whileHeld(meta), Resumes: adapter.Resumes(round.RequestState, round.InputResponses != nil),
	}
	if meta != nil {
		call.Traceparent, _ = meta.AdditionalFields["traceparent"].(string)
	}
	return call
}

// plainTool finds the tool, if any, that a call would reach through middleware.
func (p *protector) plainTool(ctx context.Context, name string) (mcp.Tool, bool) {
	if session, ok := server.ClientSessionFromContext(ctx).(server.SessionWithTools); ok {
		if tool, ok := session.GetSessionTools()[name]; ok {
			return tool.Tool, true
		}
	}
	if tool := p.server.GetTool(name); tool != nil {
		return tool.Tool, true
	}
	return mcp.Tool{}, false
}

func schema(tool mcp.Tool) json.RawMessage {
	if tool.RawInputSchema != nil {
		return tool.RawInputSchema
	}
	return adapter.Schema(tool.InputSchema)
}

func sessionID(ctx context.Context) string {
	switch session := server.ClientSessionFromContext(ctx); {
	case session == nil:
		return ""
	case session.SessionID() == "stdio":
		return adapter.StdioSession
	default:
		return session.SessionID()
	}
}
