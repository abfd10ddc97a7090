package hook_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/interlock/interlock/pdp"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/hook"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

const project = `
-- policy/rules.yaml --
allow_cwd: true
forbidden_dirs: [../vault, "**/.env"]
allowed_commands: [go test, rg]
allowed_hosts: [go.dev]
approval: {timeout_seconds: 1}
admit: profiled
sandboxed_commands: allow
tools:
  Skill: {mode: deny}
  db/count__rows: {requires: {roles: [analyst]}, rate_limit: 1/day}
  db/drop: {mode: ask, approvers: 2}
  db/ping: {}
  db/get-row.v2: {}
  db/wipe-*: {mode: deny}
  d.b/ping: {mode: deny}
-- policy/search.rego --
package interlock
ask contains {"rule": "search.secret", "reason": input.args.query} if contains(input.args.query, "secret")
-- vault/plan.md --
key
-- .env --
key
-- src/main.go --
key
`

func open(t *testing.T) *pdp.PDP {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := txtar.Write(txtar.Parse([]byte(project)), "."); err != nil {
		t.Fatal(err)
	}
	p, err := pdp.Open("policy", pdp.WithState(t.TempDir()))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { p.Close() })
	return p
}

func event(tool, input string) string {
	return fmt.Sprintf(`{"hook_event_name":"PreToolUse","tool_use_id":"u1","permission_mode":"default","tool_name":%q,"tool_input":%s}`, tool, input)
}

func expect(t *testing.T, p pep.Decider, o hook.Options, event, want string) {
	t.Helper()
	out, err := hook.ClaudeCode(t.Context(), p, strings.NewReader(event), o)
	got := string(out)
	if err != nil {
		got = "error: " + err.Error()
	}
	if !regexp.MustCompile(want).MatchString(got) {
		t.Errorf("%s: got %q, want %s", event, got, want)
	}
}

const (
	silent    = `^$`
	deny      = `"permissionDecision":"deny".*`
	ask       = `"permissionDecision":"ask".*`
	rewritten = `"PreToolUse","updatedInput":`
)

func TestTools(t *testing.T) {
	p := open(t)
	for _, c := range [][3]string{
		{"Read", `{"file_path":"src/main.go","limit":10}`, silent},
		{"Read", `{"file_path":"src/../.env"}`, deny + "path.forbidden"},
		{"Read", `{}`, deny + "args.missing"},
		{"Read", `[]`, deny + "call.invalid"},
		{"Write", `{"file_path":"src/new.go","content":""}`, silent},
		{"Write", `{"file_path":"src/main.go","content":""}`, ask + "file.overwrite"},
		{"Write", `{"file_path":".claude/settings.json","content":"{}"}`, deny + "path.protected"},
		{"Edit", `{"file_path":"src/main.go","old_string":"a","new_string":"b"}`, silent},
		{"Edit", `{"file_path":"policy/rules.yaml","old_string":"a","new_string":"b"}`, deny + "path.protected"},
		{"MultiEdit", `{"file_path":"src/main.go","edits":[{"old_string":"a","new_string":"b"}]}`, silent},
		{"MultiEdit", `{"file_path":"../a","edits":[]}`, deny + "path.outside"},
		{"NotebookEdit", `{"notebook_path":"a.ipynb","edit_mode":"delete"}`, silent},
		{"NotebookEdit", `{"notebook_path":"vault/a.ipynb","new_source":""}`, deny + "path.forbidden"},
		{"WebFetch", `{"url":"https://go.dev/doc","prompt":"sum up"}`, silent},
		{"WebFetch", `{"url":"https://example.com"}`, deny + "http.host"},
		{"Bash", `{"command":"go test ./...","description":"test"}`, silent},
		{"Bash", `{"command":"go test && git push"}`, ask + `shell.command\)\."}}`},
		{"Bash", `{"command":"rg key .env"}`, deny + "path.forbidden"},
		{"Bash", `{"command":"rg key","timeout":9}`, ask + `call.rewrite.*"updatedInput":.*iglob=!vault.*"timeout":9`},
		{"Monitor", `{"command":"go test ./...","description":"test","timeout_ms":1000}`, silent},
		{"Monitor", `{"command":"git push"}`, ask + "shell.command"},
		{"Monitor", `{"command":"rg key .env"}`, deny + "path.forbidden"},
		{"Monitor", `{"ws":{"url":"wss://example.com/feed"}}`, deny + "http.scheme"},
		{"Grep", `{"pattern":"key","path":"src"}`, silent},
		{"Grep", `{"pattern":"key","glob":"*.go"}`, silent},
		{"Grep", `{"pattern":"key"}`, ask + `"updatedInput":.*"glob":"!.env !vault"`},
		{"Grep", `{"pattern":"key","path":null}`, ask},
		{"Grep", `{"pattern":"key","path":1}`, deny + "args.type"},
		{"Glob", `{"pattern":"**/*.go","path":""}`, silent},
		{"Glob", `{"pattern":"**/*.md"}`, ask + "path.reveals"},
		{"Glob", `{"pattern":"../*"}`, deny + "path.outside"},

		{"TodoWrite", `{"todos":[]}`, silent},
		{"PowerShell", `{"command":"git push"}`, ask + "tool.ask"},
		{"SlashCommand", `{"command":"/review"}`, silent},
		{"Skill", `{}`, deny + "tool.deny"},
		{"WebSearch", `{"query":"go"}`, silent},
		{"WebSearch", `{"query":"secret\u001b[2K"}`, ask + `secret\\\\u001b`},

		{"mcp__fs__list_allowed_directories", `{}`, silent},
		{"mcp__fs__read_file", `{"path":"src/main.go"}`, rewritten + `{"path":"[^"]+.src.+main.go"}`},
		{"mcp__fs__read_file", `{"path":".env"}`, deny + "path.forbidden"},
		{"mcp__fs__TodoWrite", `{}`, deny + "tool.default"},
		{"mcp__db__count__rows", `{}`, deny + "role"},
		{"mcp__db__drop", `{}`, deny + "approval.timeout"},
	} {
		expect(t, p, hook.Options{}, event(c[0], c[1]), c[2])
	}

	expect(t, p, hook.Options{TrustRewrites: true}, event("Grep", `{"pattern":"key"}`), rewritten+`.*"glob":"!.env !vault"`)
	analyst, count := hook.Options{Principal: &pb.Principal{Roles: []string{"analyst"}}}, event("mcp__db__count__rows", "{}")
	expect(t, p, analyst, count, silent)
	expect(t, p, analyst, count, silent) // the same use, by a second hook
	expect(t, p, analyst, strings.Replace(count, "u1", "u2", 1), deny+"rate.limit")

	here, _ := filepath.Abs(".")
	above := `{"cwd":"src","tool_name":"Read","tool_input":{"file_path":"../a"}}`
	expect(t, p, hook.Options{Project: here}, above, silent)
	expect(t, p, hook.Options{}, above, deny+"path.outside")
	expect(t, p, hook.Options{Project: filepath.Join(here, "policy")}, above, deny+"path.outside")

	expect(t, p, hook.Options{}, "\ufeff"+event("TodoWrite", "{}")+"\r\n", silent)
	for input, want := range map[string]string{
		"":                "EOF",
		"null":            "no tool_name",
		`{"tool_name":1}`: "tool_name",
		`{"tool_name":"Read","tool_name":"Task"}`:             "duplicate",
		`{"hook_event_name":"Stop","tool_name":"Task"}`:       "belongs under PreToolUse",
		`{"turn_id":"t1","tool_name":"Bash","tool_input":{}}`: "from Codex",
		event("mcp__fs", "{}"):                                "mcp__SERVER__TOOL",
		event("mcp____drop", "{}"):                            "mcp__SERVER__TOOL",
	} {
		expect(t, p, hook.Options{}, input, "^error: .*"+want)
	}
}

// approved is a decision point at which people have approved each call.
type approved struct{ pep.Decider }

func (approved) Decide(context.Context, *pb.DecideRequest) (*pb.DecideResponse, error) {
	return &pb.DecideResponse{Effect: pb.EffectAllow, ApprovalId: "a1", ArgsJson: `{"command":"rg -g !vault key"}`}, nil
}

func TestAnApprovedCallKeepsItsChange(t *testing.T) {
	expect(t, approved{}, hook.Options{}, event("Bash", `{"command":"rg key"}`), ask+`"updatedInput":.*!vault`)
}

func TestRipgrepShowsNothingForbidden(t *testing.T) {
	if _, err := exec.LookPath("rg"); err != nil && os.Getenv("INTERLOCK_TEST_ALL") == "" {
		t.Skip("this test needs ripgrep")
	}
	p := open(t)
	for _, glob := range []string{"", "*", "*.go", "*.{go,md}", "*.go .e*", "!.env !vault **", "!*.txt", "#"} {
		out, err := hook.ClaudeCode(t.Context(), p, strings.NewReader(event("Grep", fmt.Sprintf(`{"glob":%q}`, glob))), hook.Options{})
		var answer struct {
			HookSpecificOutput struct{ UpdatedInput struct{ Glob string } }
		}
		answer.HookSpecificOutput.UpdatedInput.Glob = glob
		if err == nil && out != nil {
			err = json.Unmarshal(out, &answer)
		}
		args := []string{"--no-config", "--no-ignore", "--hidden", "--files-with-matches", "^key", "."}
		for word := range strings.FieldsSeq(answer.HookSpecificOutput.UpdatedInput.Glob) {
			args = append(args, "--glob", word)
		}
		found, errSearch := exec.CommandContext(t.Context(), "rg", args...).Output()
		if err != nil || errSearch != nil || filepath.ToSlash(string(found)) != "./src/main.go\n" {
			t.Errorf("%q: rg %q found %q (%v, %v)", glob, args, found, err, errSearch)
		}
	}
}
