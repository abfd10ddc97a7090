package main

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// harmless says of each subcommand whether an agent may run it. One is harmless only if
// it neither opens the state nor changes what guards a tool. Those below a subcommand
// that is listed here count as it does.
var harmless = map[string]bool{
	"bench": true, "bundle verify": true, "check": true, "completion": true, "decide": true, "demo": true, "help": true, "test": true, "version": true,

	"budgets": false, "data": false, "memory": false, "resume": false, "stop": false,

	"allow": false, "approvals": false, "audit": false, "bundle build": false, "bundle sign": false, "console": false, "doctor": false,
	"explain": false, "hook": false, "init": false, "install": false, "login": false, "logout": false,
	"proxy": false, "replay": false, "revisions": false, "serve": false, "state": false, "suggest": false, "tools": false, "wrap": false,
}

// subcommands returns those below a command that are classified, or have none below them.
func subcommands(t *testing.T, command string) (found []string) {
	t.Helper()
	help, err := exec.CommandContext(t.Context(), "interlock", append(strings.Fields(command), "--help")...).Output()
	if err != nil {
		t.Fatal(err)
	}
	_, list, _ := strings.Cut(string(help), "Available Commands:\n")
	list, _, _ = strings.Cut(list, "\n\n")
	if list == "" {
		return []string{command}
	}
	for _, match := range regexp.MustCompile(`(?m)^  (\S+)`).FindAllStringSubmatch(list, -1) {
		name := strings.TrimSpace(command + " " + match[1])
		if _, ok := harmless[name]; ok {
			found = append(found, name)
		} else {
			found = append(found, subcommands(t, name)...)
		}
	}
	return found
}

func TestAgentsRunOnlyHarmlessSubcommands(t *testing.T) {
	names := subcommands(t, "")
	if len(names) != len(harmless) {
		t.Errorf("the subcommands are %q, but %d are classified", names, len(harmless))
	}
	names = append(names, "unheard-of")
	var calls strings.Builder
	for _, name := range names {
		fmt.Fprintf(&calls, `{"tool":"Bash","args":{"command":"interlock %s"}}`+"\n", name)
	}
	decide := exec.CommandContext(t.Context(), "interlock", "decide")
	decide.Stdin = strings.NewReader(calls.String())
	out, err := decide.Output()
	if err != nil {
		t.Fatal(err)
	}
	decisions := json.NewDecoder(strings.NewReader(string(out)))
	for _, name := range names {
		var decision struct{ Rule string }
		if err := decisions.Decode(&decision); err != nil {
			t.Fatal(err)
		}
		isHarmless, classified := harmless[name]
		if !classified && name != "unheard-of" {
			t.Errorf("say here whether interlock %s is harmless, and if it is, in policies/guard too", name)
		}
		if isHarmless == (decision.Rule == "shell.guard") {
			t.Errorf("interlock %s gets the rule %s, but harmless is %v", name, decision.Rule, isHarmless)
		}
	}
}
