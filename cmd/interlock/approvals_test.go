package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestToolOnDemandWithTheFilesystemServer(t *testing.T) {
	t.Parallel()
	node(t, "approvals.js")
}

func TestEightProcessesShareOneLimit(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	policy, state := filepath.Join(dir, "rules.yaml"), filepath.Join(dir, "state")
	check(t, os.WriteFile(policy, []byte("tools: {search: {rate_limit: 100/day}}"), 0o600))
	var all []*exec.Cmd
	outputs := make([]strings.Builder, 8)
	for i := range outputs {
		cmd := exec.CommandContext(t.Context(), "interlock", "decide", "--policy", policy, "--state", state)
		cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(strings.Repeat(`{"tool":"search"}`+"\n", 50)), &outputs[i], os.Stderr
		check(t, cmd.Start())
		all = append(all, cmd)
	}
	var allowed, limited int
	for i, cmd := range all {
		check(t, cmd.Wait())
		allowed += strings.Count(outputs[i].String(), `"effect":"allow"`)
		limited += strings.Count(outputs[i].String(), `"rule":"rate.limit"`)
	}
	if allowed != 100 || limited != 300 {
		t.Errorf("%d calls were allowed and %d limited, want 100 and 300", allowed, limited)
	}
	if out, err := exec.Command("interlock", "audit", "verify", "--state", state).Output(); !strings.Contains(string(out), "whole: 400 records") {
		t.Errorf("audit verify: %s, %v", out, err)
	}
}
