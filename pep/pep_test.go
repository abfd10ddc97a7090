package pep_test

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/interlock/interlock/pep"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func write(path, content string) string {
	return fmt.Sprintf(`{"path":%q,"content":%q}`, path, content)
}

func as(role string) pep.Option {
	return pep.WithPrincipal(func(context.Context) *pb.Principal { return &pb.Principal{Roles: []string{role}} })
}

func TestCheck(t *testing.T) {
	p, workspace := open(t, "")
	in := func(path string) string { return filepath.Join(workspace, path) }
	large := strings.Repeat("x", 5<<20) // gRPC's default limit is 4 MiB
	schema := json.RawMessage(`{"properties":{"note":{}}}`)
	tests := []struct {
		name   string
		call   pep.Call
		option pep.Option
		// An allowed call has args, and a denied one a rule.
		args, rule string
		hidden     bool
	}{
		{name: "relative path", call: call("write_file", write("a", "")), args: write(in("a"), "")},
		{name: "outside", call: call("write_file", write("../a", "")), rule: "path.outside"},
		{name: "forbidden", call: call("write_file", write(".env", "")), rule: "path.forbidden"},
		{name: "own root", call: pep.Call{Tool: "write_file", Args: []byte(write("../a", "")), Root: in("sub")}, args: write(in("a"), "")},
		{name: "large", call: call("write_file", write("a", large)), args: write(in("a"), large)},
		{name: "over the message limit", call: call("pay", strings.Repeat(" ", pb.MaxMessageSize)+"{}"), rule: "call.invalid"},
		{name: "no arguments", call: pep.Call{Tool: "pay"}},
		{name: "forwarded as sent", call: call("pay", `{ "account": 9007199254740992 }`), args: `{ "account": 9007199254740992 }`},
		{name: "exact number", call: call("pay", `{"account":9007199254740993}`), rule: "pay.account"},
		{name: "duplicate key", call: call("pay", `{"a":1,"a":2}`), rule: "call.invalid"},
		{name: "not JSON", call: call("pay", `{`), rule: "call.invalid"},
		{name: "UTF-8", call: call("pay", `{"a":"é"}`), args: `{"a":"é"}`},
		{name: "arguments not UTF-8", call: call("pay", "{\"a\":\"\xff\"}"), rule: "call.invalid"},
		{name: "name not UTF-8", call: call("pay\xff", `{}`), rule: "call.invalid"},
		{name: "session not UTF-8", call: pep.Call{Tool: "pay", Session: "\xff"}, rule: "call.invalid"},
		{name: "root not UTF-8", call: pep.Call{Tool: "pay", Root: "/\xff"}, rule: "call.invalid"},
		{name: "key of the schema", call: pep.Call{Tool: "pay", Args: []byte(`{"note":1}`), Schema: schema}, args: `{"note":1}`},
		{name: "key in another case", call: pep.Call{Tool: "pay", Args: []byte(`{"Note":1}`), Schema: schema}, rule: "args.ambiguous"},
		{name: "session", call: pep.Call{Tool: "pay", Session: "open"}},
		{name: "denied session", call: pep.Call{Tool: "pay", Session: "ended"}, rule: "pay.session"},
		{name: "principal", call: pep.Call{Tool: "pay"}, option: as("staff")},
		{name: "denied principal", call: pep.Call{Tool: "pay"}, option: as("guest"), rule: "pay.guest"},
		{name: "server", call: pep.Call{Tool: "order"}, option: pep.WithServer("shop")},
		{name: "other server", call: pep.Call{Tool: "order"}, option: pep.WithServer("bank"), rule: "tool.default", hidden: true},
		{name: "disabled", call: pep.Call{Tool: "disabled"}, rule: "tool.disabled", hidden: true},
	}
	bothWays(t, p, func(t *testing.T, decider pep.Decider) {
		t.Helper()
		for _, test := range tests {
			t.Run(test.name, func(t *testing.T) {
				options := []pep.Option{pep.WithRoot(workspace)}
				if test.option != nil {
					options = append(options, test.option)
				}
				guard, log := newGuard(decider, options...)
				d := guard.Check(t.Context(), test.call)
				if logged := strings.Contains(log.String(), d.ID); logged == d.Allowed || d.Hidden != test.hidden {
					t.Errorf("allowed: %v, logged: %v, hidden: %v", d.Allowed, logged, d.Hidden)
				}
				if test.rule == "" {
					wantAllow(t, d, test.args)
					return
				}
				wantRefusal(t, d, pb.EffectDeny, test.rule)
				if strings.Contains(d.Message, filepath.Dir(workspace)) {
					t.Errorf("the message %q reveals a folder", d.Message)
				}
			})
		}
	})
}

func TestAskIsRefusedWithTheReason(t *testing.T) {
	p, workspace := open(t, "")
	bothWays(t, p, func(t *testing.T, decider pep.Decider) {
		t.Helper()
		guard, _ := newGuard(decider, pep.WithRoot(workspace))
		for _, args := range []string{`{"path":"a"}`, `{"path":"a","confirm":true}`} {
			d := guard.Check(t.Context(), call("delete_file", args))
			wantRefusal(t, d, pb.EffectAsk, "tool.ask")
			if !strings.Contains(d.Message, "No person can be asked") {
				t.Errorf("the message %q does not say why nobody was asked", d.Message)
			}
		}
	})
}

func TestShadowModeChangesNothingAndLogs(t *testing.T) {
	p, workspace := open(t, "mode: shadow\n")
	bothWays(t, p, func(t *testing.T, decider pep.Decider) {
		t.Helper()
		for path, objects := range map[string]bool{"a": false, "../a": true} {
			guard, log := newGuard(decider, pep.WithRoot(workspace))
			wantAllow(t, guard.Check(t.Context(), call("write_file", write(path, ""))), write(path, ""))
			if strings.Contains(log.String(), "path.outside") != objects {
				t.Errorf("%s: the log is %q", path, log)
			}
		}
	})
}

func TestHiddenToolsAreLoggedOnce(t *testing.T) {
	p, _ := open(t, "")
	bothWays(t, p, func(t *testing.T, decider pep.Decider) {
		t.Helper()
		guard, log := newGuard(decider)
		for range 3 {
			visible, err := guard.Filter(t.Context(), "", []pep.Tool{{Name: "stranger"}, {Name: "pay"}, {Name: "disabled"}})
			must(t, err)
			if want := []pep.Listing{{}, {Visible: true}, {}}; !slices.Equal(visible, want) {
				t.Fatalf("got %v, want %v", visible, want)
			}
		}
		for text, want := range map[string]int{"stranger": 1, "disabled": 1, "list it under tools": 1, "pay": 0} {
			if got := strings.Count(log.String(), text); got != want {
				t.Errorf("%q is in the log %d times, want %d:\n%s", text, got, want, log)
			}
		}
	})
}
