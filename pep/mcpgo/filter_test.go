package mcpgo_test

import (
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

func TestHiddenToolsAnswerAsUnknown(t *testing.T) {
	eachKind(t, []string{"pay", "deploy", "disabled", "unlisted"}, func(_ *testing.T, a *agent) {
		a.lists("deploy", "pay")
		a.allowed("pay", `{}`)
		for _, a.asTask = range []bool{false, true} {
			for _, name := range []string{"disabled", "unlisted", "interlock.refusal"} {
				a.unknown(name, `{}`)
				a.unknown(name, `{"note":1}`) // which schema validation would object to
				a.unknown(name, `[]`)
			}
		}
	}, server.WithInputSchemaValidation())
}

func TestAListedToolTakesTwoRoundTrips(t *testing.T) {
	f := newFixture(t)
	f.protect()
	f.AddTool(tool("pay"), f.handle)
	f.AddTool(tool("disabled"), f.handle)
	a := f.connect()
	wantTrips := func(want int64) {
		t.Helper()
		f.trips.Store(0)
		a.allowed("pay", `{}`)
		if got := f.trips.Load(); got != want {
			t.Errorf("a call takes %d round trips, want %d", got, want)
		}
	}
	a.lists("pay")
	wantTrips(2)
	a.unknown("disabled", `{}`)
	a.unknown("disabled", `[]`)
	f.AddTool(tool("pay", mcp.WithDescription("It has changed, and must meet its pin.")), f.handle)
	wantTrips(3)
	wantTrips(2)
}

func TestToolThatCannotPassIsUnlistedButNamesItsRule(t *testing.T) {
	eachKind(t, []string{"barred", "pay"}, func(t *testing.T, a *agent) {
		a.lists("pay")
		a.refused("barred", `{}`, "deny", "tool.deny")
		a.call("barred", `{}`)
		if _, decided := a.f.take(); len(decided) != 1 {
			t.Errorf("decided %v, want the one call", decided)
		}
	})
}

func TestCallToAHiddenToolIsOnRecord(t *testing.T) {
	eachKind(t, []string{"disabled"}, func(t *testing.T, a *agent) {
		t.Helper()
		a.call("disabled", `{"note":"hi"}`)
		if _, decided := a.f.take(); len(decided) != 1 || decided[0].GetArgsJson() != `{"note":"hi"}` {
			t.Errorf("decided %v, want the one call", decided)
		}
	})
}

func TestToolStaysHiddenWhenOnlyTheFilterFails(t *testing.T) {
	f := newFixture(t)
	f.AddTool(tool("disabled"), f.handle)
	f.AddTool(tool("pay"), f.handle)
	f.protect()
	f.filterDown.Store(true)
	a := f.connect()
	a.unknown("disabled", `{}`)
	a.allowed("pay", `{}`)
}

func TestToolWithAnUnencodableSchemaIsHidden(t *testing.T) {
	f := newFixture(t)
	broken := tool("deploy")
	broken.InputSchema.Properties["note"] = map[string]any{"default": make(chan int)}
	f.protect()
	a := f.connectWithSession()
	must(t, f.AddSessionTools(a.GetSessionId(),
		server.ServerTool{Tool: broken, Handler: f.handle}, server.ServerTool{Tool: mcp.NewTool("pay"), Handler: f.handle}))
	a.lists("pay")
	a.unknown("deploy", `{}`)
}
