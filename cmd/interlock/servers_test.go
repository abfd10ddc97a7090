package main

import (
	"bufio"
	"errors"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func build(t *testing.T, source string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "server")
	if out, err := exec.Command("go", "build", "-o", program, source).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return program
}

func writeFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// freeAddress is for a server that cannot say which port it has taken.
func freeAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// background starts a server for the test, and waits until it listens.
func background(t *testing.T, cmd *exec.Cmd, address string) {
	t.Helper()
	check(t, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	if !eventually(func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	}) {
		t.Fatalf("%s did not start", cmd)
	}
}

// listening runs interlock for the test, and returns the URL that it logs.
func listening(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.Command("interlock", args...)
	cmd.Env = append(os.Environ(), "GORACE="+quickExit, "INTERLOCK_STATE="+t.TempDir())
	stderr, err := cmd.StderrPipe()
	check(t, err)
	check(t, cmd.Start())
	log, rest := bufio.NewReader(stderr), make(chan []byte)
	line, _ := log.ReadString('\n')
	go func() {
		all, _ := io.ReadAll(log)
		rest <- all
	}()
	t.Cleanup(func() {
		errSignal := cmd.Process.Signal(os.Interrupt)
		all := <-rest
		if err := errors.Join(errSignal, cmd.Wait()); err != nil {
			t.Errorf("%v\n%s", err, all)
		}
	})
	_, url, found := strings.Cut(strings.TrimSpace(line), "msg=listening url=")
	if !found {
		t.Fatalf("the first line is %q", line)
	}
	return url
}
