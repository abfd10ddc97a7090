package mcpgo_test

import (
	"context"
	"encoding/json"
	"slices"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// taskAgent guards a server that already has write_file as a task tool.
func taskAgent(t *testing.T, options ...server.ServerOption) *agent {
	t.Helper()
	f := newFixture(t, options...)
	f.AddTaskTool(tool("write_file", mcp.WithTaskSupport(mcp.TaskSupportRequired)), f.handleTask)
	f.protect()
	a := f.connect()
	a.asTask = true
	return a
}

func TestTaskToolInAModernRequest(t *testing.T) {
	a := taskAgent(t)
	for args, refused := range map[string]bool{inside: false, outside: true} {
		created := a.send("tools/call", json.RawMessage(`{"name":"write_file","task":{},"arguments":`+args+`,"_meta":{
			"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}}`))
		got := a.send("tasks/result", map[string]string{"taskId": created.Task.TaskID})
		if ran, _ := a.f.take(); got.failure != nil || got.IsError != refused || (len(ran) == 0) != refused {
			t.Errorf("%s: %+v, %v, %d runs", args, got, got.failure, len(ran))
		}
	}
}

func TestEarlierHooksAreKeptAndTheirEditsChecked(t *testing.T) {
	hooks := new(server.Hooks)
	path := "../b.txt"
	hooks.AddBeforeCallTool(func(_ context.Context, _ any, request *mcp.CallToolRequest) { request.GetArguments()["path"] = path })
	a := taskAgent(t, server.WithHooks(hooks))
	a.refused("write_file", inside, "deny", "path.outside")
	path = "b.txt"
	a.allowed("write_file", outside)
}

func TestLaterHookCannotChangeAnAllowedTask(t *testing.T) {
	for name, edit := range map[string]func(*mcp.CallToolRequest){
		"Arguments":    func(r *mcp.CallToolRequest) { r.GetArguments()["path"] = "../a.txt" },
		"RawArguments": func(r *mcp.CallToolRequest) { r.Params.RawArguments = json.RawMessage(outside) },
		"Name":         func(r *mcp.CallToolRequest) { r.Params.Name = "deploy" },
	} {
		t.Run(name, func(t *testing.T) {
			a := taskAgent(t)
			a.f.AddTaskTool(tool("deploy", mcp.WithTaskSupport(mcp.TaskSupportRequired)), a.f.handleTask)
			a.allowed("write_file", inside)
			a.f.GetHooks().AddBeforeCallTool(func(_ context.Context, _ any, r *mcp.CallToolRequest) { edit(r) })
			got := a.call("write_file", inside)
			if ran, _ := a.f.take(); got.failure == nil || len(ran) > 0 {
				t.Errorf("got %+v after %d runs, want an error and none", got, len(ran))
			}
		})
	}
}

func TestReplacedHooksFailClosed(t *testing.T) {
	a := taskAgent(t)
	a.f.AddTool(tool("pay"), a.f.handle)
	server.WithHooks(new(server.Hooks))(a.f.MCPServer)
	a.lists("pay")
	a.unknown("write_file", outside)
	a.asTask = false
	a.allowed("pay", `{}`)
	a.refused("pay", `{"account":9007199254740993}`, "deny", "pay.account")
}

func TestServersThatShareHooks(t *testing.T) {
	shared := server.WithHooks(new(server.Hooks))
	first, second := taskAgent(t, shared), taskAgent(t, shared)
	first.f.down.Store(true)
	second.allowed("write_file", inside)
	second.refused("write_file", outside, "deny", "path.outside")
}

func TestSetToolsKeepsRefusalsWorking(t *testing.T) {
	a := taskAgent(t)
	a.f.SetTools(server.ServerTool{Tool: tool("pay"), Handler: a.f.handle})
	a.refused("write_file", outside, "deny", "path.outside")
	a.allowed("write_file", inside)
}

func TestHostsAllowListStillStopsARefusedTask(t *testing.T) {
	a := taskAgent(t, server.WithToolFilter(func(_ context.Context, tools []mcp.Tool) []mcp.Tool {
		return slices.DeleteFunc(tools, func(tool mcp.Tool) bool { return tool.Name != "write_file" })
	}))
	a.allowed("write_file", inside)
	got := a.call("write_file", outside)
	if ran, _ := a.f.take(); got.failure == nil || len(ran) > 0 {
		t.Errorf("got %+v after %d runs, want an error and none", got, len(ran))
	}
}
