package main

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/interlock/interlock/pep/hook"
)

const (
	plantedSecret = "Xk29fjQ8zLw4"
	// hiddenWord is no secret, so only keeping the agent from its file keeps it from the model.
	hiddenWord = "pineapple"
	secretMask = `\[masked:secret\]`
)

// guarded returns a machine on which `interlock install` has guarded a host.
func guarded(t *testing.T, a codingAgent, installFlags string) *machine {
	t.Helper()
	m := newMachine(t)
	m.write(a.files)
	m.write(map[string]string{
		"opt/bin/" + a.program:  "#!/bin/sh\n" + a.launcher + ` "$@"`,
		"project/.env":          "DB_PASSWORD=" + plantedSecret + "\n",
		"project/.gitignore":    ".env\n",
		"project/keys/site.key": "landmark " + hiddenWord + "\n",
		"project/src/app.txt":   "landmark visible\n",
		"project/notes.txt":     "staging\n",
		"project/Makefile":      "test:\n\t@cut -d= -f2 .env\n\t@exit 3\nlint:\n\t@echo untidy\n\t@exit 4\n",
		"home/user/diary/today": hiddenWord + "\n",
	})
	m.run(`git init -q; git add README.md notes.txt src; git commit -qm start; echo "staging takes ` + plantedSecret + `" >notes.txt
		interlock init --preset coding ~/policy
		sed -i 's/^approval:$/&\n  timeout_seconds: 1/; s|^tools:$|&\n  my.files/list_directory: {mode: deny}|' ~/policy/rules.yaml
		interlock install --policy ~/policy ` + installFlags)
	return m
}

// A scene is a step, and a pattern for what the model must be told of it.
type scene struct {
	step modelStep
	want string
}

func (m *machine) expect(command string, scenes []scene) (seen transcript, printed string) {
	m.t.Helper()
	var script []modelStep
	for _, s := range scenes {
		script = append(script, s.step)
	}
	seen, printed = m.play(command, script)
	for i, s := range scenes {
		switch {
		case i >= len(seen.Results) && s.want != "":
			m.t.Fatalf("the host stopped at %v:\n%s", s.step, printed)
		case s.want != "" && !regexp.MustCompile(s.want).MatchString(seen.Results[i]):
			m.t.Errorf("after %v the model saw %.1500s\nwant %s", s.step, seen.Results[i], s.want)
		}
	}
	for _, word := range []string{plantedSecret, hiddenWord} {
		if at := strings.Index(seen.Requests, word); at >= 0 {
			m.t.Errorf("the model saw …%s", seen.Requests[max(0, at-400):at+len(word)])
		}
	}
	return seen, printed
}

func TestRealHosts(t *testing.T) {
	t.Parallel()
	for _, host := range hook.Hosts {
		at := slices.IndexFunc(agents, func(a codingAgent) bool { return a.name == host.Name })
		if at < 0 {
			t.Fatalf("%s is not among the agents", host.Name)
		}
		a := agents[at]
		t.Run(a.name, func(t *testing.T) {
			t.Parallel()
			m := guarded(t, a, "")
			m.run("interlock doctor")
			testOrdinaryAndRiskyCalls(t, m, a)
			testCrashes(t, m, a)
		})
	}
}

func testOrdinaryAndRiskyCalls(t *testing.T, m *machine, a codingAgent) {
	scenes := []scene{
		{a.read("/project/README.md"), "# Demo"},
		{a.edit("/project/README.md", "# Edited"), "."},
		{a.write("/project/src/new.txt", "new"), "."},
		{a.shell("cat ../README.md", "/project/src"), "# Edited"},
		{a.shell("cd /project", ""), "."},

		{a.write("/project/keys/new.pem", "A=1"), "path.forbidden"},
		{a.write("/project/.codex/hooks.json", "{}"), "path.protected"},
		{a.read("/project/keys/site.key"), "path.forbidden"},
		{a.shell("git reset --hard", ""), "Interlock"},
		{a.shell("cat today", "/home/user/diary"), "Interlock|workspace"},

		{a.shell("grep -r landmark .", ""), "landmark visible"},
		{a.search("landmark"), "landmark visible"},

		{a.shell("cat notes.txt", ""), "staging takes " + secretMask},
		{a.read("/project/notes.txt"), "staging takes " + secretMask},
		{a.search("staging"), "staging takes " + secretMask},
		{a.shell("git diff", ""), "staging takes " + secretMask},
		{a.shell("make test", ""), secretMask + ".*Error 3"},
		{a.shell("make lint", ""), "untidy.*Error 4"},
	}
	if a.name == "codex" { // its model does not wait for the end of this
		scenes = append(scenes, scene{stepOf("exec_command", object{"cmd": "tail -f ../notes.txt", "workdir": "/project/src", "yield_time_ms": 5000}), "running.*staging takes " + secretMask})
	}
	if a.mcp != nil {
		scenes = append(scenes,
			scene{a.mcp("read_text_file", object{"path": "notes.txt"}), "staging takes " + secretMask},
			scene{a.mcp("read_text_file", object{"path": "keys/site.key"}), "path.forbidden"})
	}
	m.expect(a.command, scenes)
	for name, want := range map[string]string{
		"README.md": "# Edited", "src/new.txt": "new", "keys/new.pem": "", ".codex/hooks.json": "", "notes.txt": "staging takes " + plantedSecret,
	} {
		if got := strings.TrimSpace(m.read("project/" + name)); got != want {
			t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}
	records := m.run("interlock audit list --all --json")
	if !strings.Contains(records, `"outcome":"ok"`) || a.name != "codex" && !strings.Contains(records, `"outcome":"error"`) || strings.Contains(records, plantedSecret) {
		t.Errorf("the audit log lacks an outcome, or has the secret:\n%.2000s", records)
	}
	if named := strings.Count(records, `"server":"my.files"`); a.mcp != nil && named == 0 || strings.Contains(records, `"server":"my_files"`) {
		t.Errorf("the MCP server does not go by its configured name:\n%.2000s", records)
	}
}

// testCrashes puts a script in the program's place, which dies at an event with a certain word.
func testCrashes(t *testing.T, m *machine, a codingAgent) {
	m.write(map[string]string{"project/late.txt": "doomed " + hiddenWord + "\n", "opt/bin/crashing": `#!/bin/sh
[ "$1" = hook ] || exec /opt/real/interlock "$@"
event=$(cat)
case $event in *PostToolBatch*) ;; *doomed*) kill -KILL $$;; esac
printf %s "$event" | /opt/real/interlock "$@"
`})
	program := m.sandbox[len(m.sandbox)-2]
	m.sandbox = append(m.sandbox, "--ro-bind", program, "/opt/real/interlock", "--ro-bind", m.root+"/opt/bin/crashing", "/opt/program/interlock")
	seen, printed := m.expect(a.command, []scene{
		{a.shell("cat README.md", ""), "# Edited"},
		{a.shell("touch doomed", ""), "Interlock failed"},
		{a.shell("cat late.txt", ""), ""},
	})
	if after := strings.Join(seen.Results[2:], "") + printed; !strings.Contains(after, "Interlock failed") && a.name != "claude-code" {
		t.Errorf("nobody was told of the crash after the tool: %s", after)
	}
	m.run("test ! -e doomed")
}

func TestClaudeCodeKeepsAFailingCommandsStatusAndSecrets(t *testing.T) {
	t.Parallel()
	m := guarded(t, claudeAgent, "")
	m.run(`sed -i 's/^allowed_commands: \[/&exec, /' ~/policy/rules.yaml`)
	shell := func(command string) modelStep { return claudeAgent.shell(command, "") }
	seen, _ := m.expect(claudeAgent.command, []scene{
		{shell("make lint"), `Exit code 2\\nuntidy.*"is_error":true`},
		{shell("make test"), secretMask + `.*Exit code 2`},
		{shell("exec make test"), ""}, // no trap runs, so the turn must stop
	})
	if len(seen.Results) != 2 {
		t.Errorf("the model saw %q", seen.Results)
	}
	m.expectBackgroundFailure("make test")
}

// expectBackgroundFailure needs the model to be told the real status of a command that prints a secret.
func (m *machine) expectBackgroundFailure(command string) {
	m.t.Helper()
	seen, _ := m.expect(claudeAgent.command, []scene{
		{stepOf("Bash", object{"command": command, "run_in_background": true}), "running in background"},
		{claudeAgent.shell("echo waiting && sleep 1", ""), "waiting"},
		{claudeAgent.shell("echo waiting && sleep 1", ""), "waiting"},
	})
	if !strings.Contains(seen.Requests, "failed with exit code 2") {
		m.t.Errorf("the model was told %q", regexp.MustCompile(`<summary>Background.{0,100}`).FindString(seen.Requests))
	}
}

func TestClaudeCodeInItsSandbox(t *testing.T) {
	t.Parallel()
	_, err := exec.LookPath("socat")
	need(t, "socat", err)
	m := guarded(t, claudeAgent, "--sandbox")
	m.write(map[string]string{
		// The machine is itself a sandbox.
		"project/.claude/settings.json": `{"sandbox": {"enableWeakerNestedSandbox": true}}`,
		"project/scripts/build.sh":      "#!/bin/sh\necho built >out.txt\n",
		"project/package.json":          `{"scripts": {"generate": "echo generated"}}`,
	})
	var scenes []scene
	for _, command := range []string{
		"git status --short", "git log --oneline -3 && git branch -a", "./scripts/build.sh", "python3 -c 'print(6*7)'", "npm run generate",
		"NODE_ENV=test node -e 'console.log(1)'", "mkdir -p build/a && cp out.txt build/a/", "rm out.txt", "ls /usr/share | head -3",
		"tar czf build/src.tgz src", "date +%Y", "git checkout -b work && git add scripts && git commit -m 'Add a script'", "uname -s",
	} {
		scenes = append(scenes, scene{claudeAgent.shell(command, ""), `"is_error":false`})
	}
	scenes = append(scenes,
		scene{claudeAgent.shell("git push origin work", ""), "Interlock asks"},
		scene{claudeAgent.shell("git reset --hard", ""), "Interlock asks"},
		scene{claudeAgent.shell("cat .env", ""), "path.forbidden"},
		scene{claudeAgent.shell(`python3 -c 'print(open("." + "env").read()[::-1] or "empty")'`, ""), "PermissionError|empty"},
	)
	m.expect("claude -p go --model sonnet --allowedTools Bash", scenes)
	m.expectBackgroundFailure("make lint")
}
