package pdp_test

import (
	"testing"

	"github.com/interlock/interlock/pdp"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func TestCallsThatMayRunAsTheyCame(t *testing.T) {
	enterTempDir(t)
	files{
		"rules.yaml":  "{allowed_dirs: [.], forbidden_dirs: [vault], allowed_commands: [rg], sql: {dialect: mysql, max_rows: 5}}",
		"vault/key":   "",
		"vault/deep/": "",
		"src/a":       "",
		"home/a":      "",

		"link -> vault/deep": "",
	}.create(t)
	p := open(t, "rules.yaml", pdp.EngineCompiled)
	for _, c := range []struct {
		tool, args string
		restricted bool
	}{
		{"Read", `{"file_path":"src/../src/./a"}`, false},
		{"Read", `{"file_path":"link/../key"}`, true},
		{"Read", `{"file_path":"~/a"}`, false},
		{"Read", `{"file_path":"~/b/../a"}`, true},
		{"Bash", `{"command":"rg todo src"}`, false},
		{"Bash", `{"command":"rg todo"}`, true},
		{"Grep", `{"path":"src"}`, false},
		{"Grep", `{"path":"."}`, true},
		{"directory_tree", `{"path":"."}`, true},
		{"query", `{"sql":"SELECT a FROM t LIMIT 5"}`, false},
		{"query", `{"sql":"SELECT a FROM t"}`, true},
	} {
		for _, effect := range []string{"", "ask", "deny"} {
			want := "allow tool.auto"
			if c.restricted && effect != "" {
				want = effect + " call.rewrite"
			}
			expect(t, p, &pb.DecideRequest{Tool: c.tool, ArgsJson: c.args, OnRewrite: effect}, want)
		}
	}
	expect(t, p, call("Glob", `{"pattern":"link/../*.go"}`), "deny path.unresolved")
	expect(t, p, &pb.DecideRequest{Tool: "echo", OnRewrite: "allow"}, "deny call.invalid")
}

func TestAnAskLeftToTheUserCounts(t *testing.T) {
	enterTempDir(t)
	create(t, "rules.yaml", `
flows: {outbound: deny}
tools:
  mail: {mode: ask, rate_limit: 1/day, labels: [private]}
  post: {outbound: true}
  drop: {mode: ask, approvers: 2}`)
	p := open(t, "rules.yaml", pdp.EngineCompiled, pdp.WithState(place()))
	asks := func(tool, want string, user, approval bool) {
		t.Helper()
		if d := expect(t, p, &pb.DecideRequest{Tool: tool, CanAskUser: true}, want); d.GetAskUser() != user || (d.GetApprovalId() != "") != approval {
			t.Errorf("%s: got %v", tool, d)
		}
	}
	asks("post", "allow tool.auto", false, false)
	asks("mail", "ask tool.ask", true, false)
	asks("mail", "deny rate.limit", false, false)
	asks("post", "deny flow.private", false, false)
	asks("drop", "ask tool.ask", false, true)
}
