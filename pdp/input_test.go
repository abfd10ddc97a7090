package pdp_test

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/interlock/interlock/policies"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// echoPolicy denies every call, with the rules' input as the reason.
var echoPolicy = files{
	"policy/echo.rego": `package interlock
deny contains {"rule": "0", "reason": json.marshal(input)}`,
	"policy/rules.yaml": `
allow_cwd: true
admit: profiled
servers: {box: {remote: true}}
tools: {retired: {enabled: false}, write_file: {safety: high}}`,
	"dir/a": "", "link -> dir": "",
}

func TestInputConformsToItsSchema(t *testing.T) {
	text, err := policies.FS.ReadFile("input.schema.json")
	must(t, err)
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	must(t, err)
	compiler := jsonschema.NewCompiler()
	must(t, compiler.AddResource("input.schema.json", document))
	schema, err := compiler.Compile("input.schema.json")
	must(t, err)

	enterTempDir(t)
	echoPolicy.create(t)
	for _, engine := range engines {
		t.Run(string(engine), func(t *testing.T) {
			p := open(t, "policy", engine)
			for _, request := range []*pb.DecideRequest{
				call("launch", ""),
				call("retired", ""),
				call("write_file", `{"path":"link/a","content":"x"}`),
				call("write_file", `{"Path":"a","content":1}`),
				call("move_file", `{"source":"link","destination":"dir"}`),
				call("read_file", `{"path":"dir/a/b"}`),
				call("fetch", `{"url":"https://example.com/"}`),
				call("fetch", `{"url":"ftp://example.com/","method":"put"}`),
				call("fetch", `{"url":"example"}`),
				{Tool: "read_file", ArgsJson: `{"path":"a"}`, Server: "box", Session: "s", Principal: &pb.Principal{}},
				{Tool: "echo", Principal: &pb.Principal{Id: "a", Roles: []string{"r"}, Scopes: []string{"s"}}},
			} {
				input, err := jsonschema.UnmarshalJSON(strings.NewReader(decide(t, p, request).GetReason()))
				must(t, err)
				if err := schema.Validate(input); err != nil {
					t.Errorf("%v: %v", request, err)
				}
			}
		})
	}
}

func TestInput(t *testing.T) {
	dir := enterTempDir(t)
	echoPolicy.create(t)
	var want map[string]any
	must(t, json.Unmarshal([]byte(strings.ReplaceAll(`{
		"tool": "write_file", "stage": "tool", "kind": "tool", "server": "fs", "session": "s1", "cwd": "$DIR/link",
		"args": {"path": "$DIR/link/a", "content": "hé"},
		"principal": {"id": "agent", "roles": ["dev"], "scopes": [], "claims": {}},
		"context": {}, "state": {"labels": [], "memory": {}},
		"settings": {"admitted": true, "enabled": true, "mode": "ask", "safety": "high", "arg_roles": ["content", "write"]},
		"facts": {"urls": [], "methods": [], "faults": [], "content_size": 3, "risk": "high", "paths": [{
			"arg": "path", "role": "write", "path": "$DIR/link/a", "real": "$DIR/dir/a",
			"exists": true, "is_dir": false, "overwrites": true, "subtree": false, "incomplete": false
		}]}
	}`, "$DIR", dir)), &want))
	// The time is checked below, and keys depend on whether the disk ignores case.
	varies := cmp.FilterPath(func(p cmp.Path) bool {
		return slices.Contains([]string{`["now"]`, `["key"]`, `["keys"]`, `["cwd_key"]`}, p.Last().String())
	}, cmp.Ignore())

	for _, engine := range engines {
		t.Run(string(engine), func(t *testing.T) {
			p, before := open(t, "policy", engine), time.Now()
			reason := []byte(decide(t, p, &pb.DecideRequest{
				Tool: "write_file", ArgsJson: `{"path":"a","content":"hé"}`, Server: "fs", Session: "s1", Cwd: "link",
				Principal: &pb.Principal{Id: "agent", Roles: []string{"dev"}},
			}).GetReason())
			var got map[string]any
			must(t, json.Unmarshal(reason, &got))
			if diff := cmp.Diff(want, got, varies); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			var clock struct{ Now int64 }
			must(t, json.Unmarshal(reason, &clock))
			if now := time.Unix(0, clock.Now); now.Before(before) || now.After(time.Now()) {
				t.Errorf("input.now is %v", now)
			}
		})
	}
}
