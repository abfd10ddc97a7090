package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestTypeScriptClientAndFilesystemServer(t *testing.T) {
	t.Parallel()
	for _, engine := range []string{"compiled", "opa"} {
		node(t, "filesystem.js", engine)
	}
}

func TestThreeRealServersAsOne(t *testing.T) {
	t.Parallel()
	node(t, "merged.js")
}

// serve starts a decision point on a socket, and returns its address.
func serve(t *testing.T, flags ...string) string {
	t.Helper()
	address := "unix://" + filepath.Join(shortTempDir(t), "s")
	cmd := exec.Command("interlock", append([]string{"serve", "--listen", address}, flags...)...)
	cmd.Dir = t.TempDir()
	check(t, cmd.Start())
	t.Cleanup(func() {
		check(t, cmd.Process.Signal(syscall.SIGTERM))
		check(t, cmd.Wait())
	})
	if !eventually(func() bool { return exec.Command("interlock", "decide", "--pdp", address).Run() == nil }) {
		t.Fatal("the decision point did not start")
	}
	return address
}

func TestNodeGRPCClient(t *testing.T) {
	t.Parallel()
	const want = "allow tool.auto\ndeny path.forbidden\nstream: allow tool.auto\nstream: deny path.forbidden\n"
	if got := node(t, "grpc.js", serve(t)); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestGrpcurl(t *testing.T) {
	t.Parallel()
	_, err := exec.LookPath("grpcurl")
	need(t, "grpcurl", err)
	address := serve(t)
	grpcurl := func(method, request string, response any) {
		cmd := exec.Command("grpcurl", "-plaintext", "-d", request, address, method)
		cmd.Stderr = os.Stderr
		out, err := cmd.Output()
		check(t, err)
		check(t, json.Unmarshal(out, response))
	}
	var allowed, denied struct {
		Effect, Rule string
		Args         struct{ Path string }
	}
	grpcurl("interlock.v1.DecisionService/Decide", `{"tool":"read_file","args":{"path":"notes.txt"}}`, &allowed)
	if allowed.Effect != "allow" || !filepath.IsAbs(allowed.Args.Path) || !strings.HasSuffix(allowed.Args.Path, "notes.txt") {
		t.Errorf("got %+v, want an allow with an absolute path", allowed)
	}
	grpcurl("interlock.v1.DecisionService/DecideStream", `{"tool":"read_file","args_json":"{\"path\":\".env\"}"}`, &denied)
	if denied.Effect != "deny" || denied.Rule != "path.forbidden" {
		t.Errorf("got %+v, want a deny", denied)
	}
	var health struct{ Status string }
	grpcurl("grpc.health.v1.Health/Check", `{}`, &health)
	if health.Status != "SERVING" {
		t.Errorf("the health is %q", health.Status)
	}
}
