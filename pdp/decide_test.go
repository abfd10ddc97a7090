package pdp_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/interlock/interlock/pdp"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func TestRewriteKeepsTheRestAsSent(t *testing.T) {
	dir := enterTempDir(t)
	for _, engine := range engines {
		t.Run(string(engine), func(t *testing.T) {
			const args = `{"z":1234567890123456789012,"path":"%s","a":[1.50,1e3,-0,"é\n"]}`
			d := expect(t, open(t, embedded, engine), call("read_file", fmt.Sprintf(args, "a")), "allow tool.auto")
			if want := fmt.Sprintf(args, dir+"/a"); d.GetArgsJson() != want {
				t.Errorf("forwards %s, want %s", d.GetArgsJson(), want)
			}
		})
	}
}

func TestMessages(t *testing.T) {
	dir := enterTempDir(t)
	const rego = `package interlock
deny contains {"rule": "quiet", "reason": "the limit is 500"} if input.tool == "quiet"
deny contains {"rule": "helpful", "reason": "the limit is 500", "message": "Try less."} if input.tool == "helpful"
deny contains {"rule": "broken"} if to_number(input.args.n) > 500`
	files{
		"plain/rules.yaml": "allowed_dirs: [work]", "plain/own.rego": rego,
		"debug/rules.yaml": "debug: true", "debug/own.rego": rego,
	}.create(t)
	for _, engine := range engines {
		t.Run(string(engine), func(t *testing.T) {
			plain, debug := open(t, "plain", engine), open(t, "debug", engine)
			for _, test := range []struct {
				p    *pdp.PDP
				call *pb.DecideRequest
				want string // after the decision's ID
			}{
				{plain, call("read_file", `{"path":"a"}`), " The path is outside the allowed folders."},
				{debug, call("read_file", `{"path":"a"}`), " " + dir + "/a is outside allowed_dirs"},
				{plain, call("quiet", ""), ""},
				{debug, call("quiet", ""), " the limit is 500"},
				{plain, call("helpful", ""), " Try less."},
				{plain, call("broken", `{"n":"x"}`), " The policy could not be evaluated for this call."},
			} {
				d := decide(t, test.p, test.call)
				if want := fmt.Sprintf("Interlock denied this call (rule %s, decision %s).%s", d.GetRule(), d.GetId(), test.want); d.GetMessage() != want {
					t.Errorf("got  %s\nwant %s", d.GetMessage(), want)
				}
			}
		})
	}
}

func TestShadowChangesNothing(t *testing.T) {
	enterTempDir(t)
	create(t, "rules.yaml", "{mode: shadow, allowed_dirs: [work]}")
	for _, engine := range engines {
		t.Run(string(engine), func(t *testing.T) {
			p := open(t, "rules.yaml", engine)
			for want, request := range map[string]*pb.DecideRequest{
				"allow tool.auto":   call("read_file", `{"path":"work/a"}`),
				"ask tool.ask":      call("delete_file", `{"path":"work/a"}`),
				"deny path.outside": call("read_file", `{"path":"a"}`),
				"deny tool.default": call("launch", ""),
				"deny call.invalid": call("echo", `{"a":1,"a":2}`),
				"allow prompt.ok":   {Tool: "echo", Kind: "prompt"},
			} {
				d := expect(t, p, request, "allow mode.shadow")
				if outcome(d.GetShadow()) != want || d.GetArgsJson() != "" || d.GetHidden() || d.GetMessage() != "" {
					t.Errorf("got %v, want no change and the shadow %s", d, want)
				}
			}
			if listed := filter(t, p, &pb.Tool{Name: "launch"})[0]; !listed.GetVisible() {
				t.Errorf("hides a tool: %v", listed)
			}
		})
	}
}

func TestFilterToolsSaysHowToAdmit(t *testing.T) {
	enterTempDir(t)
	create(t, "rules.yaml", "{admit: profiled, tools: {retired: {enabled: false}}}")
	for _, engine := range engines {
		t.Run(string(engine), func(t *testing.T) {
			tools := []*pb.Tool{
				{Name: "retired"},
				{Name: "echo"},
				{Name: "launch"},
				{Name: "query", InputSchemaJson: `{"properties":{"text":{}}}`},
				{Name: "echo", InputSchemaJson: `{`},
			}
			reasons := []string{"enabled: false", "", "list it under tools", "do not fit", "schema cannot be read"}
			for i, got := range filter(t, open(t, "rules.yaml", engine), tools...) {
				if got.GetName() != tools[i].GetName() || got.GetVisible() != (reasons[i] == "") || !strings.Contains(got.GetReason(), reasons[i]) {
					t.Errorf("%v: got %v, want the reason %q", tools[i], got, reasons[i])
				}
			}
		})
	}
}

func TestStateFolderFromTheEnvironment(t *testing.T) {
	dir := enterTempDir(t)
	t.Setenv("INTERLOCK_STATE", "var/state")
	t.Setenv("XDG_STATE_HOME", filepath.Join(dir, "xdg"))
	for _, engine := range engines {
		t.Run(string(engine), func(t *testing.T) {
			p := open(t, embedded, engine)
			expect(t, p, call("create_directory", `{"path":"var/state/a"}`), "deny path.forbidden,path.protected")
			expect(t, p, call("create_directory", `{"path":"xdg/interlock"}`), "deny path.forbidden,path.protected")
			expect(t, p, call("create_directory", `{"path":"var/log"}`), "allow tool.auto")
		})
	}
}

func TestDefaultPolicyNeedsNoHome(t *testing.T) {
	enterTempDir(t)
	t.Setenv("HOME", "")
	for _, engine := range engines {
		t.Run(string(engine), func(t *testing.T) {
			p := open(t, embedded, engine)
			expect(t, p, call("read_file", `{"path":"a"}`), "allow tool.auto")
			expect(t, p, call("read_file", `{"path":"~/a"}`), "deny path.unresolved")
		})
	}
}

func TestTheDiskIsReadForEachCall(t *testing.T) {
	for _, engine := range engines {
		t.Run(string(engine), func(t *testing.T) {
			enterTempDir(t)
			p, write := open(t, embedded, engine), call("write_file", `{"path":"a","content":""}`)
			expect(t, p, write, "allow tool.auto")
			create(t, "a", "")
			expect(t, p, write, "ask file.overwrite")
			must(t, os.Remove("a"))
			create(t, "a -> .env", "")
			expect(t, p, write, "deny path.forbidden")
		})
	}
}

func TestConcurrentCalls(t *testing.T) {
	enterTempDir(t)
	for _, engine := range engines {
		t.Run(string(engine), func(t *testing.T) {
			p := open(t, embedded, engine)
			var ids sync.Map
			var callers sync.WaitGroup
			for caller := range 8 {
				callers.Go(func() {
					for i := range 20 {
						request, want := call("read_file", fmt.Sprintf(`{"path":"%d/.env"}`, caller)), "deny path.forbidden"
						if i%2 == 0 {
							request, want = call("read_file", fmt.Sprintf(`{"path":"%d/a"}`, caller)), "allow tool.auto"
						}
						request.Id = fmt.Sprint(caller, "-", i)
						d, err := p.Decide(t.Context(), request)
						_, repeated := ids.LoadOrStore(d.GetId(), true)
						if err != nil || repeated || outcome(d) != want || d.GetCallId() != request.GetId() || d.GetRevision() != p.Revision() {
							t.Errorf("%v: got %v, %v; want %s and a new ID", request, d, err, want)
						}
					}
				})
			}
			callers.Wait()
		})
	}
}

func TestEndedContext(t *testing.T) {
	p := open(t, embedded, pdp.EngineCompiled)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if d, err := p.Decide(ctx, call("echo", "")); d != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("Decide = %v, %v", d, err)
	}
	if list, err := p.FilterTools(ctx, nil); list != nil || !errors.Is(err, context.Canceled) {
		t.Errorf("FilterTools = %v, %v", list, err)
	}
}
