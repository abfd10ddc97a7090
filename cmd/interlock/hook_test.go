package main

import (
	"bytes"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"
)

func TestASignalMakesTheHookBlock(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it needs signals")
	}
	t.Parallel()
	cmd := exec.CommandContext(t.Context(), "interlock", "hook", "claude-code", "--pdp", "unix://"+shortTempDir(t)+"/s")
	var stderr bytes.Buffer
	cmd.Stderr, cmd.Env = &stderr, append(os.Environ(), "GORACE="+quickExit)
	stdin, err := cmd.StdinPipe()
	check(t, err)
	check(t, cmd.Start())
	_, err = stdin.Write(bytes.Repeat([]byte(" "), 2<<20)) // more than a pipe holds, so the hook is reading
	check(t, err)
	check(t, cmd.Process.Signal(syscall.SIGTERM))
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 2 || !bytes.Contains(stderr.Bytes(), []byte("blocked")) {
		t.Errorf("got %v and %q, want status 2", err, &stderr)
	}
}
