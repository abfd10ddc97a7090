package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// A terminal is a command that goes on running. A script cannot talk with one.
type terminal struct {
	t   *testing.T
	cmd *exec.Cmd
	in  io.Writer
	out *bufio.Reader
}

func openTerminal(t *testing.T, args ...string) *terminal {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "interlock", args...)
	in, err := cmd.StdinPipe()
	check(t, err)
	out, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())
	timeout := time.AfterFunc(time.Minute, func() { out.Close() })
	t.Cleanup(func() {
		timeout.Stop()
		_ = cmd.Wait() // the end of the test has killed it, if nothing else has
	})
	return &terminal{t, cmd, in, bufio.NewReader(out)}
}

// enter types a line, unless it is empty, and returns the next line of output that holds want.
func (term *terminal) enter(line, want string) string {
	term.t.Helper()
	fmt.Fprint(term.in, line)
	for {
		got, err := term.out.ReadString('\n')
		if err != nil {
			term.t.Fatalf("%v never printed %q: %v", term.cmd.Args, want, err)
		}
		if strings.Contains(got, want) {
			return got
		}
	}
}

func (term *terminal) interrupt() {
	term.t.Helper()
	check(term.t, term.cmd.Process.Signal(os.Interrupt))
	check(term.t, term.cmd.Wait())
}

func TestWatch(t *testing.T) {
	t.Parallel()
	policy, state := filepath.Join(t.TempDir(), "rules.yaml"), "--state="+t.TempDir()
	check(t, os.WriteFile(policy, []byte("approval: {timeout_seconds: 600, valid_seconds: 600}\ntools: {send: {mode: ask}}"), 0o600))
	agent := openTerminal(t, "decide", "--policy", policy, state)
	send := func(n int, rule string) string {
		t.Helper()
		var d struct {
			Rule     string
			Approval string `json:"approval_id"`
		}
		check(t, json.Unmarshal([]byte(agent.enter(fmt.Sprintf(`{"tool":"send","args":{"n":%d}}`+"\n", n), "")), &d))
		if d.Rule != rule {
			t.Fatalf("call %d got %s, want %s", n, d.Rule, rule)
		}
		return d.Approval
	}
	send(1, "tool.ask")
	watch, feed, log := openTerminal(t, "approvals", "watch", state), openTerminal(t, "approvals", "watch", "--json", state), openTerminal(t, "audit", "list", "-f", state)
	feed.enter("", `"state":"pending"`)
	watch.enter("", `{"n":1}`)
	watch.enter("what\ny\n", "Approved: send")
	feed.enter("", `"state":"approved"`)
	send(1, "approval.approved")

	send(2, "tool.ask")
	watch.enter("", `{"n":2}`)
	watch.enter("n not now\n", "Denied: send")
	log.enter("", "not now")
	send(2, "approval.denied")

	// An answer to a call that has ended is not taken for the next.
	ended := send(3, "tool.ask")
	watch.enter("", `{"n":3}`)
	check(t, exec.Command("interlock", "approvals", "deny", ended, state).Run())
	watch.enter("", "That one has ended (denied)")
	send(4, "tool.ask")
	watch.enter("", "Calls waiting: 1")
	watch.enter("y\n", `{"n":4}`)
	send(4, "tool.ask")

	send(5, "tool.ask")
	watch.enter("s\n", `{"n":5}`)
	send(4, "tool.ask")
	watch.enter("10m\n", "Approved: send")
	send(6, "approval.granted")
	for _, term := range []*terminal{watch, feed, log} {
		term.interrupt()
	}
}

func TestInterruptedVerifyIsNoSuccess(t *testing.T) {
	t.Parallel()
	socket := filepath.Join(shortTempDir(t), "s")
	silent, err := net.Listen("unix", socket)
	check(t, err)
	defer silent.Close()
	verify := openTerminal(t, "audit", "verify", "--pdp", "unix://"+socket)
	conn, err := silent.Accept()
	check(t, err)
	defer conn.Close()
	check(t, verify.cmd.Process.Signal(os.Interrupt))
	if err := verify.cmd.Wait(); fmt.Sprint(err) != "exit status 130" {
		t.Errorf("got %v, want exit status 130", err)
	}
}
