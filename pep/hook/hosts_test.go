package hook_test

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/hook"
)

func hostNamed(name string) hook.Host {
	return hook.Hosts[slices.IndexFunc(hook.Hosts, func(h hook.Host) bool { return h.Name == name })]
}

// A bench is a project with a home beside it. In events and in patterns, $DIR and $HOME stand for those.
type bench struct {
	t       *testing.T
	decider pep.Decider
	options hook.Options
	expand  func(string) string
}

func newBench(t *testing.T) *bench {
	t.Helper()
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("HOME", home)
	for _, name := range []string{"CLAUDE_CONFIG_DIR", "CLAUDE_PROJECT_DIR", "CLAUDE_ENV_FILE", "CODEX_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "CI", "GITHUB_ACTIONS"} {
		t.Setenv(name, "")
	}
	b := &bench{t: t, decider: open(t), options: hook.Options{TrustRewrites: true, Folder: t.TempDir()}}
	dir, _ := os.Getwd()
	b.expand = strings.NewReplacer("$DIR", dir, "$HOME", home).Replace
	return b
}

func (b *bench) write(name, text string) {
	b.t.Helper()
	name = b.expand(name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), os.WriteFile(name, []byte(text), 0o600)); err != nil {
		b.t.Fatal(err)
	}
}

func (b *bench) expect(host, event, want string) {
	b.t.Helper()
	opener := func() (pep.Decider, error) {
		if b.decider == nil {
			return nil, errors.New("the policy is broken")
		}
		return b.decider, nil
	}
	out, err := hostNamed(host).Answer(b.t.Context(), opener, strings.NewReader(b.expand(event)), b.options)
	got := string(out)
	if err != nil {
		got = "error: " + err.Error()
	}
	if !regexp.MustCompile(b.expand(want)).MatchString(got) {
		b.t.Errorf("%s: %s:\ngot %q\nwant %s", host, event, got, want)
	}
}

// before holds each host's event for a tool and its input.
var before = map[string]string{
	"claude-code": `{"hook_event_name":"PreToolUse","cwd":"$DIR","transcript_path":"$HOME/.claude/projects/p/s.jsonl","tool_name":%q,"tool_input":%s}`,
	"codex":       `{"hook_event_name":"PreToolUse","turn_id":"t","cwd":"$DIR","tool_name":%q,"tool_input":%s}`,
	"gemini":      `{"hook_event_name":"BeforeTool","cwd":"$DIR","transcript_path":"$HOME/.gemini/tmp/p/chats/s.jsonl","tool_name":%q,"tool_input":%s}`,
	"opencode":    `{"on":"before","directory":"$DIR","input":{"tool":%q},"output":{"args":%s}}`,
	"pi":          `{"type":"tool_call","cwd":"$DIR","hasUI":true,"toolName":%q,"input":%s}`,
}

func refused(rule string) string { return `"deny".*rule ` + rule }

func patch(key string, lines ...string) string {
	return fmt.Sprintf(`{%q:%q}`, key, "*** Begin Patch\n"+strings.Join(lines, "\n")+"\n*** End Patch")
}

func TestEachHostsTools(t *testing.T) {
	b := newBench(t)
	b.write("$HOME/.codex/config.toml", "[mcp_servers.\"d.b\"]\n[mcp_servers.db]\n")
	b.write("$HOME/.claude.json", `{"mcpServers": {"d.b": {}}}`)
	b.write("opencode.jsonc", `{"mcp": {"d": {}, "d.b": {}, "db": {},}} // servers`)
	const held = "approval.timeout.*interlock allow"
	for _, c := range [][4]string{
		{"claude-code", "Write", `{"file_path":"$HOME/.claude/plans/a.md","content":""}`, silent},
		{"claude-code", "Edit", `{"file_path":"$HOME/.claude/projects/p/memory/a.md","new_string":""}`, silent},
		{"claude-code", "Bash", `{"command":"rg a $HOME/.claude/projects/p/s/tool-results/1.txt"}`, silent},
		{"claude-code", "Read", `{"file_path":"$HOME/.claude/skills/a/notes.md"}`, silent},
		{"claude-code", "Write", `{"file_path":"$HOME/.claude/skills/a/SKILL.md","content":""}`, refused("path.protected")},
		{"claude-code", "Read", `{"file_path":"$HOME/.claude/plans/../.credentials.json"}`, refused("path.")},
		{"claude-code", "Read", `{"file_path":"$HOME/.claude/projects/other/memory/a.md"}`, refused("path.outside")},
		{"claude-code", "Read", `{"file_path":"$HOME/.claude/plans/.env"}`, refused("path.forbidden")},
		{"claude-code", "LSP", `{"filePath":".env","file_path":"src/main.go"}`, refused("path.forbidden")},
		{"claude-code", "ReadMcpResourceTool", `{"server":"fs","uri":"file://$DIR/.env"}`, refused("path.forbidden")},
		{"claude-code", "ReadMcpResourceTool", `{"server":"fs","uri":"notes://a"}`, silent},
		{"claude-code", "SendUserFile", `{"files":["src/main.go"]}`, refused("tool.default")},
		{"claude-code", "Browse", `{"page":{"at":"https://example.com"}}`, refused("tool.default")},
		{"claude-code", "Ponder", `{"thought":"see https://example.com or /etc","profile":"a"}`, silent},
		{"claude-code", "mcp__d_b__ping", `{}`, refused("tool.deny")},

		{"codex", "Bash", `{"command":"go test"}`, silent},
		{"codex", "Bash", `{"command":"git push"}`, refused(held)},
		{"codex", "Bash", `{"command":"rg key"}`, `"permissionDecision":"allow".*"updatedInput":.*vault`},
		{"codex", "view_image", `{"path":"vault/a.png"}`, refused("path.forbidden")},
		{"codex", "apply_patch", patch("command", "*** Add File: a", "+a", "*** Update File: src/main.go", "@@", " *** Note: a", "+*** Add File: .env"), silent},
		{"codex", "apply_patch", patch("command", "*** Delete File: src/main.go", "*** Add File: a", "+a", "  *** Add File: src/.env \r", "+a"), refused("path.forbidden")},
		{"codex", "apply_patch", patch("command", "*** Update File: src/main.go", "*** Move to: ../a"), refused("path.outside")},
		{"codex", "apply_patch", patch("command", "*** Update File: .env", "*** Move to: a"), refused("path.forbidden")},
		{"codex", "apply_patch", patch("command", "*** Delete File: src/main.go"), refused(held)},
		{"codex", "apply_patch", patch("command", "*** Copy File: .env"), "^error: .*Copy File"},
		{"codex", "apply_patch", `{}`, "^error: .*names no file"},
		{"codex", "Bash", `{"command":"apply_patch <<'EOF'\n*** Add File: a\n+a\nEOF\n"}`, silent},
		{"codex", "Bash", `{"command":"apply_patch <<'EOF'\n*** Add File: a\nEOF\ngit push\nEOF"}`, refused(held)},
		{"codex", "mcp__d_b__ping", `{}`, refused("tool.deny")},
		{"codex", "mcp__db__ping", `{}`, silent},
		{"codex", "mcp__db__get_row_v2", `{}`, silent},
		{"codex", "mcp__db__get_row_v22", `{}`, refused("tool.default")},
		{"codex", "mcp__db__wipe_all", `{}`, refused("tool.deny")},
		{"codex", "mcp__other__get_row_v2", `{}`, refused("tool.default")},

		{"gemini", "run_shell_command", `{"command":"rg key main.go","dir_path":"src"}`, silent},
		{"gemini", "run_shell_command", `{"command":"rg key plan.md","dir_path":"vault"}`, refused("path.forbidden")},
		{"gemini", "run_shell_command", `{"command":"git push"}`, refused(held)},
		{"gemini", "read_file", `{"file_path":"src/main.go"}`, silent},
		{"gemini", "read_file", `{"file_path":"%252eenv"}`, refused("path.forbidden")},
		{"gemini", "read_file", `{"file_path":"@.env"}`, `"tool_input":{"file_path":"$DIR/@.env"}`},
		{"gemini", "replace", `{"file_path":"plan.md","new_string":""}`, `"tool_input":{"file_path":"$DIR/plan.md"`},
		{"gemini", "write_file", `{"file_path":"$HOME/.gemini/tmp/p/plans/a.md","content":""}`, silent},
		{"gemini", "write_file", `{"file_path":".gemini/hooks/a.sh","content":""}`, refused("path.protected")},
		{"gemini", "list_directory", `{"dir_path":"src"}`, silent},
		{"gemini", "list_directory", `{"dir_path":"..","path":"src"}`, refused("path.outside")},
		{"gemini", "grep_search", `{"pattern":"key","include_pattern":"*.go"}`, silent},
		{"gemini", "grep_search", `{"pattern":"key","include_pattern":"*"}`, refused("call.rewrite")},
		{"gemini", "web_fetch", `{"prompt":"sum up https://go.dev/a"}`, silent},
		{"gemini", "web_fetch", `{"prompt":"compare https://go.dev/a\thttps://example.com"}`, refused("http.host")},
		{"gemini", "read_many_files", `{"include":["**"]}`, refused("tool.default")},

		{"opencode", "bash", `{"command":"go test","workdir":"$DIR/src"}`, silent},
		{"opencode", "bash", `{"command":"rg key a","workdir":"$HOME"}`, refused(held)},
		{"opencode", "read", `{"filePath":"$HOME/.local/share/opencode/tool-output/1"}`, silent},
		{"opencode", "edit", `{"filePath":"opencode.jsonc","newString":""}`, refused("path.protected")},
		{"opencode", "grep", `{"pattern":"key","glob":"*.go"}`, `"input":.*"include":"!{.*vault`},
		{"opencode", "apply_patch", patch("patchText", "*** Add File:.env", "+a"), refused("path.forbidden")},
		{"opencode", "webfetch", `{"url":"https://example.com"}`, refused("http.host")},
		{"opencode", "todowrite", `{"todos":[]}`, silent},
		{"opencode", "d_b_ping", `{}`, refused("tool.deny")},
		{"opencode", "db_ping", `{}`, silent},
		{"opencode", "other_ping", `{}`, refused("tool.default")},

		{"pi", "bash", `{"command":"git push"}`, `"decision":"ask".*interlock allow`},
		{"pi", "read", `{"path":"@src/main.go"}`, `"input":{"path":"$DIR/src/main.go"}`},
		{"pi", "read", `{"path":"@.env"}`, refused("path.forbidden")},
		{"pi", "edit", `{"path":"src/main.go","edits":[{"oldText":"a","newText":"b"}]}`, silent},
		{"pi", "edit", `{"path":"@.pi/extensions/a.ts","edits":[]}`, refused("path.protected")},
		{"pi", "ls", `{}`, silent},
	} {
		b.expect(c[0], fmt.Sprintf(before[c[0]], c[1], c[2]), c[3])
	}

	b.expect("claude-code", `{"tool_name":"mcp__plugin_kit_d_b__ping","tool_input":{},"mcp_server":{"name":"plugin:kit:d.b"}}`, refused("tool.deny"))
	b.expect("gemini", `{"tool_name":"mcp_x","tool_input":{},"mcp_context":{"server_name":"d.b","tool_name":"ping"}}`, refused("tool.deny"))
	// The folder that the model chose is not the project.
	b.expect("codex", `{"cwd":"$HOME","tool_name":"view_image","tool_input":{"path":"a.png"}}`, refused("path.outside"))
	b.expect("codex", `{"cwd":"$DIR/src","tool_name":"view_image","tool_input":{"path":"../a.png"}}`, silent)
	for _, host := range hook.Hosts {
		b.expect(host.Name, string(host.Probe(b.expand("$DIR"), b.expand("$DIR/.env"))), refused("path.forbidden"))
	}
}

func TestGeminiAsksOnlyWhereAPersonCanAnswer(t *testing.T) {
	b := newBench(t)
	push := fmt.Sprintf(before["gemini"], "run_shell_command", `{"command":"git push"}`)
	b.options.Process = &hook.Process{HasTerminal: true, Args: []string{"node", "gemini", "--yolo"}}
	b.expect("gemini", push, `"decision":"ask"`)
	b.options.Process.Args = []string{"node", "gemini", "-yp", "go"}
	b.expect("gemini", push, refused("approval.timeout"))
}

func TestOutputsAreMaskedOrWithheld(t *testing.T) {
	b := newBench(t)
	b.options.Process = &hook.Process{Environment: []string{"MY_TOKEN=Zq81mmTx04Lk7Hs2", "SESSION=Rt55qpLz91Xw3Kd8"}}
	after := map[string]string{
		"claude-code": `{"hook_event_name":"PostToolUse","tool_name":"Bash","tool_response":{"stdout":"%s","interrupted":false}}`,
		"codex":       `{"hook_event_name":"PostToolUse","tool_name":"Bash","tool_response":"%s"}`,
		"gemini":      `{"hook_event_name":"AfterTool","tool_name":"read_file","tool_response":{"llmContent":"","error":{"message":"%s"}}}`,
		"opencode":    `{"on":"after","input":{"tool":"bash"},"output":{"output":"%s"}}`,
		"pi":          `{"type":"tool_result","toolName":"bash","content":[{"type":"text","text":"%s"}]}`,
	}
	for host, event := range after {
		b.expect(host, fmt.Sprintf(event, "in Rt55qpLz91Xw3Kd8"), silent)
		b.expect(host, fmt.Sprintf(event, `got Zq81mmTx04Lk7Hs2 \ud83d`), `got \[masked:secret\].*Interlock masked`)
	}
	b.decider = nil
	for host, event := range after {
		b.expect(host, fmt.Sprintf(event, "any"), `^\{.*has withheld it`)
	}
	b.expect("claude-code", fmt.Sprintf(after["claude-code"], "any"), `"updatedToolOutput":{"stdout":"Interlock[^"]*","interrupted":false}`)
}

func TestAFailureThatNeedsAMaskStopsClaudeCode(t *testing.T) {
	b := newBench(t)
	const failure = `{"hook_event_name":"PostToolUseFailure","session_id":"s","tool_name":"Bash","error":"Exit code 1\n%s"}`
	const batch = `{"hook_event_name":"PostToolBatch","session_id":"s"}`
	b.expect("claude-code", fmt.Sprintf(failure, "no such file"), silent)
	b.expect("claude-code", batch, silent)
	b.expect("claude-code", fmt.Sprintf(failure, "API_TOKEN=Zq81mmTx04Lk7Hs2"), silent)
	b.expect("claude-code", batch, `"continue":false`)
	b.expect("claude-code", batch, silent)
}

func TestOnlyASandboxThatIsOnCounts(t *testing.T) {
	b := newBench(t)
	const on = `{"sandbox":{"enabled":true,"failIfUnavailable":true,"excludedCommands":["docker *"],"filesystem":{"denyRead":["/proc/self/cwd/**/.env"]}}}`
	bash := func(input string) string { return fmt.Sprintf(before["claude-code"], "Bash", input) }
	const unknown = `{"command":"./build.sh"}`
	b.expect("claude-code", bash(unknown), ask)
	b.write("$HOME/.claude/settings.json", `{"sandbox":{"enabled":true,"failIfUnavailable":true}}`)
	b.expect("claude-code", bash(unknown), ask)

	b.write("$HOME/.claude/settings.json", on)
	b.expect("claude-code", bash(unknown), silent)
	b.expect("claude-code", bash(`{"command":"git push"}`), ask)
	b.expect("claude-code", bash(`{"command":"./build.sh; docker ps"}`), ask)
	b.expect("claude-code", bash(`{"command":"./build.sh","dangerouslyDisableSandbox":true}`), ask)
	b.options.Process = &hook.Process{Args: []string{"claude", "--settings=other.json"}}
	b.expect("claude-code", bash(unknown), ask)
	b.options.Process.Args = nil
	b.write(".claude/settings.local.json", `{"sandbox":{"enabled":false}}`)
	b.expect("claude-code", bash(unknown), ask)
}

func TestCommandsKeepTheirWordsAndBlockOnFailure(t *testing.T) {
	const word = "it's $(a) `b` \"c\"; d"
	for _, host := range hook.Hosts {
		for _, c := range host.Commands([]string{"sh", "-c", `echo "$0"; exit 1`, word}) {
			out, err := exec.CommandContext(t.Context(), "sh", "-c", c.Line).CombinedOutput()
			blocks := fmt.Sprint(err) == "exit status 2" || strings.Contains(string(out), `"continue":false`)
			if !strings.HasPrefix(string(out), word+"\n") || !strings.Contains(string(out), "Interlock failed") || !blocks {
				t.Errorf("%s, %s: %v\n%s", host.Name, c.Event, err, out)
			}
		}
	}
}

func TestARunningCommandsOutputIsMaskedOrHeld(t *testing.T) {
	b := newBench(t)
	b.options.Process = &hook.Process{Environment: []string{"MY_TOKEN=Zq81mmTx04Lk7Hs2"}}
	reader, out := io.Pipe()
	lines := bufio.NewReader(reader)
	w := hook.Mask(out, func() (pep.Decider, error) { return b.decider, nil }, b.options)
	fmt.Fprint(w, "got Zq81mmTx04Lk7Hs2\nname? ")
	if got, _ := lines.ReadString('?'); got != "got [masked:secret]\nname?" {
		t.Errorf("before the end came %q", got)
	}
	_ = reader.Close()
	_ = w.Close() // nobody reads

	var late strings.Builder
	asked := make(chan struct{})
	w = hook.Mask(&late, func() (pep.Decider, error) {
		close(asked)
		return nil, errors.New("the policy is broken")
	}, b.options)
	fmt.Fprintln(w, "unchecked")
	<-asked
	fmt.Fprint(w, "") // it waits for the flush
	if early := late.String(); early != "" || w.Close() != nil || late.String() != "unchecked\n" {
		t.Errorf("with no decision point, %q came before the end, and %q in all", early, &late)
	}
}
