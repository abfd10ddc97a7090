package mcpgo_test

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

func TestBothFormsOfTheArgumentsAreWhatWasChecked(t *testing.T) {
	eachKind(t, []string{"write_file"}, func(t *testing.T, a *agent) {
		t.Helper()
		request := a.allowed("write_file", `{"path":"x/../a.txt","content":"hi","n":9007199254740993,"f":1.5}`)
		var bound struct {
			Path string
			N    int64
		}
		must(t, request.BindArguments(&bound))
		want := filepath.Join(a.f.root, "a.txt")
		if got := request.GetString("path", ""); got != want || bound.Path != want {
			t.Errorf("GetString gives %s and BindArguments %s, want %s", got, bound.Path, want)
		}
		if bound.N != 9007199254740993 || request.GetArguments()["f"] != 1.5 {
			t.Errorf("the numbers changed: %d, %#v", bound.N, request.GetArguments()["f"])
		}
	})
}

func TestNumbersAreDecidedExactly(t *testing.T) {
	eachKind(t, []string{"pay"}, func(_ *testing.T, a *agent) {
		a.refused("pay", `{"account":9007199254740993}`, "deny", "pay.account")
		a.allowed("pay", `{"account":9007199254740992}`) // the same float64
	})
}

func TestAmbiguousArguments(t *testing.T) {
	eachKind(t, []string{"write_file", "pay"}, func(_ *testing.T, a *agent) {
		a.refused("write_file", `{"path":"../a","path":"a","content":""}`, "deny", "call.invalid")
		a.refused("write_file", `{"path":"a","PATH":"../a","content":""}`, "deny", "args.ambiguous")
		a.refused("pay", `{"NOTE":"only the schema names this key"}`, "deny", "args.ambiguous")
		a.refused("pay", `["note"]`, "deny", "call.invalid")
		a.refused("pay", `"note"`, "deny", "call.invalid")
		for _, args := range []string{`{"note":"hi"}`, `{}`, `null`, ``} {
			a.allowed("pay", args)
		}
	})
}

func TestEditsByEarlierMiddlewareAreCheckedAndKept(t *testing.T) {
	f := newFixture(t)
	var path any
	f.Use(func(next server.ToolHandlerFunc) server.ToolHandlerFunc {
		return func(ctx context.Context, request mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			request.GetArguments()["path"] = path
			return next(ctx, request)
		}
	})
	f.AddTool(tool("write_file"), f.handle)
	f.protect()
	a := f.connect()

	path = "../b.txt"
	a.refused("write_file", inside, "deny", "path.outside")
	path = make(chan int)
	a.refused("write_file", inside, "deny", "call.invalid")
	path = "b.txt"
	var bound struct {
		Path string
		N    int64
	}
	must(t, a.allowed("write_file", `{"path":"../a","content":"","n":9007199254740993}`).BindArguments(&bound))
	if bound.Path != filepath.Join(f.root, "b.txt") || bound.N != 9007199254740993 {
		t.Errorf("the handler got %+v", bound)
	}
}

func TestSessionToolIsDecidedByItsOwnSchema(t *testing.T) {
	f := newFixture(t)
	f.AddTool(mcp.NewTool("pay"), f.handle)
	f.protect()
	a := f.connectWithSession()
	a.allowed("pay", `{"NOTE":"hi"}`)
	must(t, f.AddSessionTool(a.GetSessionId(), mcp.NewToolWithRawSchema("pay", "", []byte(`{"properties":{"note":{}}}`)), f.handle))
	a.refused("pay", `{"NOTE":"hi"}`, "deny", "args.ambiguous")
}
