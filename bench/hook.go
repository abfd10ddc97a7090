package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/interlock/interlock/internal/timing"
)

// hook times the whole process of a hook that passes a read, with its state and its audit log.
func (b *bench) hook() {
	dir := must(os.MkdirTemp(b.dir, "hook"))
	const settings = "allow_cwd: true\nadmit: profiled\nforbidden_dirs: ['**/.env']"
	const rules = "package interlock\ndeny contains {\"rule\": \"banned\", \"reason\": \"\"} if data.users[input.principal.id].banned"
	users := map[string]any{}
	for n := range 65_000 {
		users[fmt.Sprint("user-", n)] = map[string]any{"plan": "pro", "groups": []string{"sales", "emea"}, "limit": n, "banned": false}
	}
	must(0, writeFiles(dir, map[string]string{
		"work/main.go": "package main", "plain/rules.yaml": settings,
		"none/rules.yaml": settings, "none/own.rego": rules, "none/users/data.json": "{}",
		"much/rules.yaml": settings, "much/own.rego": rules, "much/users/data.json": string(must(json.Marshal(users))),
	}))
	event := fmt.Sprintf(`{"hook_event_name":"PreToolUse","cwd":%q,"tool_name":"Read","tool_input":{"file_path":%q}}`, dir+"/work", dir+"/work/main.go")
	run := func(program, policy string) func(int) {
		state := must(os.MkdirTemp(dir, "state"))
		return func(int) {
			cmd := exec.Command(program, "hook", "claude-code", "--policy", filepath.Join(dir, policy), "--state", state)
			cmd.Stdin, cmd.Env = strings.NewReader(event), []string{"HOME=" + dir}
			if out, err := cmd.CombinedOutput(); err != nil || len(out) > 0 {
				panic(fmt.Errorf("%v printed %s (%w)", cmd.Args, out, err))
			}
		}
	}
	ours := b.build(interlockPackage)
	operations := []func(int){run(ours, "plain"), run(ours, "none"), run(ours, "much")}
	if b.other != "" {
		operations = append(operations, run(b.other, "plain"))
	}
	times := timing.Compare(1, 2*b.each, operations...)
	if b.other != "" {
		b.add("A hook's process, p50", "the other program's", nanoseconds, times[0].P50, times[3].P50)
	} else {
		b.add("A hook's process, p50", "", nanoseconds, times[0].P50, 0)
	}
	b.add("A hook's process with 5 MB of data, p50", "one with none", nanoseconds, times[2].P50, times[1].P50)
}
