package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/interlock/interlock/internal/pgtest"
)

// TestMain puts this binary on the PATH under these names.
func TestMain(m *testing.M) {
	testscript.Main(ownState{m}, map[string]func(){
		"interlock": main, "stubborn": stubborn, "shop": serveShop, "flood": serveFlood, "protect": protectMany, "withmodel": withModel,
		"visit": visit, "signin-client": signInClient,
	})
}

// ownState keeps the tests out of the user's state.
type ownState struct{ *testing.M }

func (m ownState) Run() int {
	folder, err := os.MkdirTemp("", "state")
	if err = errors.Join(err, os.Setenv("INTERLOCK_STATE", folder)); err != nil {
		panic(err)
	}
	defer os.RemoveAll(folder)
	defer pgtest.Stop()
	return m.M.Run()
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("GORACE", quickExit)
			env.Setenv("INTERLOCK_STATE", t.TempDir())
			env.Setenv("SOCKET", "unix://"+filepath.Join(shortTempDir(t), "s"))
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": expectStatus, "await": await, "capture": capture, "until": until, "nohosts": hideHosts},
	})
}

// quickExit stops the race detector from adding a second to each process.
const quickExit = "atexit_sleep_ms=0"

// expectStatus is `status N COMMAND…`.
func expectStatus(ts *testscript.TestScript, _ bool, args []string) {
	if err := ts.Exec(args[1], args[2:]...); fmt.Sprint(err) != "exit status "+args[0] {
		ts.Fatalf("got %v, want exit status %s", err, args[0])
	}
}

// await is `await ADDRESS`. It returns once a decision point answers there.
func await(ts *testscript.TestScript, _ bool, args []string) {
	if !eventually(func() bool { return exec.Command("interlock", "decide", "--pdp", args[0]).Run() == nil }) {
		ts.Fatalf("nothing answers at %s", args[0])
	}
}

// until is `until PATTERN COMMAND…`. It repeats the command until its output matches.
func until(ts *testscript.TestScript, _ bool, args []string) {
	if !eventually(func() bool {
		return ts.Exec(args[1], args[2:]...) == nil && regexp.MustCompile(args[0]).MatchString(ts.ReadFile("stdout"))
	}) {
		ts.Fatalf("nothing ever matched %s", args[0])
	}
}

// capture is `capture NAME PATTERN`. It sets a variable to the pattern's group in the last output.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("nothing matches %s", args[1])
	}
	ts.Setenv(args[0], match[1])
}

// hideHosts is `nohosts`. It leaves only Interlock and a few utilities on the PATH, and so no coding agent.
func hideHosts(ts *testscript.TestScript, _ bool, _ []string) {
	folder := ts.MkAbs(".bin")
	ts.Check(os.Mkdir(folder, 0o700))
	for _, name := range []string{"interlock", "sh", "cat", "cp", "diff", "find", "ls", "mv", "sed"} {
		path, err := exec.LookPath(name)
		ts.Check(errors.Join(err, os.Symlink(path, filepath.Join(folder, name))))
	}
	ts.Setenv("PATH", folder)
}

func eventually(holds func() bool) bool {
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if holds() {
			return true
		}
	}
	return false
}

// shortTempDir is for sockets, whose paths must be short.
func shortTempDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "il") //nolint:usetesting // TempDir holds the test's name
	check(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// need skips a test that lacks a tool, unless INTERLOCK_TEST_ALL is set.
func need(t *testing.T, what string, err error) {
	t.Helper()
	if err != nil && os.Getenv("INTERLOCK_TEST_ALL") != "" {
		t.Fatalf("this test needs %s: %v", what, err)
	}
	if err != nil {
		t.Skipf("this test needs %s: %v", what, err)
	}
}

// node runs a script from testdata/node, and returns its output.
func node(t *testing.T, script string, args ...string) string {
	t.Helper()
	_, err := exec.LookPath("node")
	need(t, "Node", err)
	_, err = os.Stat("testdata/node/node_modules")
	need(t, "`npm ci` in cmd/interlock/testdata/node", err)
	_, err = os.ReadFile(filepath.Join("testdata/node", script)) // so that an edit voids a cached result
	check(t, err)
	cmd := exec.CommandContext(t.Context(), "node", append([]string{script}, args...)...)
	cmd.Dir, cmd.Env = "testdata/node", append(os.Environ(), "GORACE="+quickExit)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}
