package mcpgo_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/interlock/interlock/internal/pdptest"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// onBothSides runs a test with the guard in the server, and with it in the client.
func onBothSides(t *testing.T, test func(t *testing.T, a *agent, point *pdptest.Recorder)) {
	t.Helper()
	for _, side := range []string{"server", "client"} {
		t.Run(side, func(t *testing.T) {
			f, point := newFixture(t), new(pdptest.Recorder)
			f.Decider = point
			f.AddTool(tool("get", mcp.WithTaskSupport(mcp.TaskSupportOptional)), f.handle)
			f.AddTaskTool(tool("slow", mcp.WithTaskSupport(mcp.TaskSupportRequired)), f.handleTask)
			f.AddTool(tool("fail"), func(context.Context, mcp.CallToolRequest) (*mcp.CallToolResult, error) { return nil, errors.New("no") })
			var over transport.Interface = transport.NewInProcessTransport(f.MCPServer)
			if side == "server" {
				f.protect()
			} else {
				over = f.guarded(over)
			}
			test(t, f.start(over, legacyOnly), point)
		})
	}
}

func TestResultComesWithItsCall(t *testing.T) {
	onBothSides(t, func(t *testing.T, a *agent, point *pdptest.Recorder) {
		a.call("get", `{"id":9007199254740993}`)
		point.Expect(t, `tool get {"id":9007199254740993} d1`, "d1 ok")
		a.call("fail", `{"id":2}`)
		point.Expect(t, `message fail {"id":2} d2 failed`, "d2 error")
	})
}

func TestTaskResultComesWithItsCall(t *testing.T) {
	for _, name := range []string{"get", "slow"} {
		onBothSides(t, func(t *testing.T, a *agent, point *pdptest.Recorder) {
			var last atomic.Pointer[pb.DecideRequest]
			point.Before = last.Store
			created := a.send("tools/call", json.RawMessage(`{"name":"`+name+`","task":{},"arguments":{"id":1}}`))
			a.send("tasks/result", map[string]string{"taskId": created.Task.TaskID})
			if r := last.Load(); r.Tool != name || r.ArgsJson != `{"id":1}` || r.ResultOf != "d1" || !strings.Contains(r.ResultJson, created.Task.TaskID) {
				t.Errorf("%s: the last request was %v", name, r)
			}
		})
	}
}
