package main

import (
	"bufio"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
)

func TestHangupReloadsTheProxy(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it needs signals")
	}
	t.Parallel()
	cmd := exec.CommandContext(t.Context(), "interlock", "proxy", "--policy", writeFile(t, "rules.yaml", "mode: shadow"), "--", "shop")
	cmd.Env = append(os.Environ(), "GORACE="+quickExit)
	stdin, err := cmd.StdinPipe()
	check(t, err)
	stderr, err := cmd.StderrPipe()
	check(t, err)
	check(t, cmd.Start())
	log := bufio.NewScanner(stderr)
	awaitLine := func(part string) {
		for !strings.Contains(log.Text(), part) {
			if !log.Scan() {
				t.Fatalf("the proxy ended before it logged %q", part)
			}
		}
	}
	awaitLine("it blocks nothing")
	check(t, cmd.Process.Signal(syscall.SIGHUP))
	awaitLine("after=reload") // though the file is the same
	check(t, stdin.Close())
	check(t, cmd.Wait())
}
