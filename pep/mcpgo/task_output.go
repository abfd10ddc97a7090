package mcpgo

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/adapter"
	"github.com/interlock/interlock/pep/internal/tasks"
)

// hookTaskOutput covers task tools, whose handlers meet no middleware. What they
// return is checked when the client fetches it.
func (p *protector) hookTaskOutput(hooks *server.Hooks) {
	ours := func(ctx context.Context) bool { // servers can share hooks
		return server.ServerFromContext(ctx) == p.server && ctx.Value(previewKey{}) == nil
	}
	hooks.AddAfterCallTool(func(ctx context.Context, _ any, request *mcp.CallToolRequest, result any) {
		if created, ok := result.(*mcp.CreateTaskResult); ok && ours(ctx) {
			p.taskStart(ctx).created(created.Task.TaskId, request.Params.Name)
			p.checkStatus(ctx, &created.Task)
		}
	})
	hooks.AddAfterTaskResult(func(ctx context.Context, _ any, request *mcp.TaskResultRequest, result *mcp.TaskResultResult) {
		if ours(ctx) {
			p.checkTaskResult(ctx, request.Params.TaskId, result)
		}
	})
	hooks.AddAfterGetTask(func(ctx context.Context, _ any, _ *mcp.GetTaskRequest, result *mcp.GetTaskResult) {
		if ours(ctx) {
			p.checkStatus(ctx, &result.Task)
		}
	})
	hooks.AddAfterListTasks(func(ctx context.Context, _ any, _ *mcp.ListTasksRequest, result *mcp.ListTasksResult) {
		for i := 0; ours(ctx) && i < len(result.Tasks); i++ {
			p.checkStatus(ctx, &result.Tasks[i])
		}
	})
	hooks.AddOnRequestInitialization(func(ctx context.Context, _, message any) error {
		if text, ok := message.(json.RawMessage); ok && ours(ctx) {
			return p.checkTaskError(ctx, text)
		}
		return nil
	})
}

func (p *protector) taskGate(ctx context.Context, task string) adapter.Gate {
	call, _ := p.tasks.Of(task)
	return p.messages(ctx).As(pep.KindTool).Answering(call)
}

func (p *protector) checkTaskResult(ctx context.Context, task string, result *mcp.TaskResultResult) {
	stored := &mcp.CallToolResult{
		Result: result.Result, Content: result.Content, IsError: result.IsError,
		StructuredContent: result.StructuredContent, RawStructuredContent: result.RawStructuredContent,
	}
	x := toolExchange(func() (*mcp.CallToolResult, error) { return stored, nil })
	checked, _ := x.Relay(ctx, p.taskGate(ctx, task)) // its refusal is a result
	if checked == stored {
		return
	}
	result.Meta, result.Content, result.IsError = checked.Meta, checked.Content, checked.IsError
	result.StructuredContent, result.RawStructuredContent = checked.StructuredContent, checked.RawStructuredContent
	result.Meta.AdditionalFields[mcp.RelatedTaskMetaKey] = mcp.WithRelatedTask(task).AdditionalFields[mcp.RelatedTaskMetaKey]
}

// checkStatus covers the status message, which is the error of a task that failed.
func (p *protector) checkStatus(ctx context.Context, task *mcp.Task) {
	if task.StatusMessage == "" {
		return
	}
	call, _ := p.tasks.Of(task.TaskId)
	d := p.messages(ctx).Answering(tasks.Call{Tool: call.Tool}).CheckValue(ctx, task.StatusMessage, func(text json.RawMessage) error {
		return json.Unmarshal(text, &task.StatusMessage)
	})
	if !d.Allowed {
		task.StatusMessage = d.Message
	}
}

// previewKey marks the context of checkTaskError's request.
type previewKey struct{}

// checkTaskError answers a tasks/result whose own answer would be an error that
// may not be sent. No hook can change an error, but this one can refuse a request,
// so it makes the request first to see.
func (p *protector) checkTaskError(ctx context.Context, message json.RawMessage) error {
	var request struct {
		Method mcp.MCPMethod
		Params struct{ TaskID string }
	}
	if err := json.Unmarshal(message, &request); err != nil || request.Method != mcp.MethodTasksResult {
		return nil //nolint:nilerr // mcp-go refuses a tasks/result that this cannot read
	}
	members, _ := rawjson.ParseObject(message) // it was just read
	preview := members.With("id", rawjson.Quote(ownID())).JSON()
	failure, failed := p.server.HandleMessage(context.WithValue(ctx, previewKey{}, true), json.RawMessage(preview)).(mcp.JSONRPCError)
	if !failed {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err() // the task may fail before the request is made again
	}
	own := errors.New(failure.Error.Message)
	x := toolExchange(func() (*mcp.CallToolResult, error) { return nil, own })
	if _, checked := x.Relay(ctx, p.taskGate(ctx, request.Params.TaskID)); checked != own { //nolint:errorlint // a masked error wraps its cause
		return checked
	}
	return nil
}
