package pdp_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"
)

// The rewritten commands run for real, and must find all but what is forbidden.
func TestRealSearchesLeaveOutWhatIsForbidden(t *testing.T) {
	enterTempDir(t)
	files{
		"rules.yaml": `{allowed_dirs: [w], forbidden_dirs: [w/vault, "**/*.pem", "**/it's *"], allowed_commands: [grep, rg, cd, git grep],
			tools: {run: {args: {command: shell}}}}`,
		"w/src/a.txt": "todo open", "w/vault-notes/a.txt": "todo open",
		"w/vault/a.txt": "todo SECRET", "w/src/[a] {b,c}.pem": "todo SECRET", "w/src/it's !机密/a.txt": "todo SECRET",
	}.create(t)
	for program, commands := range map[string][]string{
		"grep": {"grep -r todo w", "cd w && grep -rn --include '*.txt' --include='*.pem' -e todo -- .", "cd w/src; grep todo .. -r"},
		"rg":   {"rg todo w", "cd w && rg -uuu --iglob '*' todo", "rg -ig '*' -- todo ~/../w/src w/vault-notes"},
		"git":  {"cd w && git grep todo", "cd w/src && git grep -e todo -- ..", "git -C w grep -n todo -- '*.txt' '*m'"},
	} {
		t.Run(program, func(t *testing.T) {
			if _, err := exec.LookPath(program); err != nil && os.Getenv("INTERLOCK_TEST_ALL") == "" {
				t.Skipf("this test needs %s", program)
			}
			create(t, "home/", "")
			if program == "git" {
				must(t, exec.Command("sh", "-c", "cd w && git init -q && git add -A").Run())
				t.Cleanup(func() { must(t, os.RemoveAll("w/.git")) })
			}
			for _, engine := range engines {
				p := open(t, "rules.yaml", engine)
				for _, command := range commands {
					args, err := json.Marshal(map[string]string{"command": command})
					must(t, err)
					var forwarded struct{ Command string }
					must(t, json.Unmarshal([]byte(expect(t, p, call("run", string(args)), "allow tool.auto").GetArgsJson()), &forwarded))
					for text, leaks := range map[string]bool{command: true, forwarded.Command: false} {
						out, err := exec.Command("sh", "-c", text).Output()
						if err != nil || strings.Count(string(out), "open") != 2 || strings.Contains(string(out), "SECRET") != leaks {
							t.Errorf("%s: %v\n%s", text, err, out)
						}
					}
				}
			}
		})
	}
}
