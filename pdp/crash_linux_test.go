package pdp_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/interlock/interlock/pdp"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// TestChildProcess is the process that the tests below harm. For each line of its
// input, it decides a call and prints the outcome.
func TestChildProcess(t *testing.T) {
	if os.Getenv("PDP_TEST_CHILD") == "" {
		t.Skip("other tests start it")
	}
	p := open(t, "rules.yaml", pdp.EngineCompiled, pdp.WithState(place()))
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		fmt.Println(outcome(decide(t, p, call(lines.Text(), "{}"))))
	}
}

type child struct {
	*exec.Cmd
	in  io.WriteCloser
	out *bufio.Scanner
}

func startChild(t *testing.T) *child {
	t.Helper()
	program, err := os.Executable()
	must(t, err)
	c := &child{Cmd: exec.CommandContext(context.WithoutCancel(t.Context()), program, "-test.run=TestChildProcess")}
	c.Env = append(os.Environ(), "PDP_TEST_CHILD=1")
	c.in, err = c.StdinPipe()
	must(t, err)
	out, err := c.StdoutPipe()
	must(t, err)
	c.out = bufio.NewScanner(out)
	must(t, c.Start())
	t.Cleanup(func() { _, _ = c.Process.Kill(), c.Wait() }) // it may have ended already
	return c
}

func (c *child) decide(t *testing.T, tool string) string {
	t.Helper()
	fmt.Fprintln(c.in, tool)
	if !c.out.Scan() {
		t.Fatal("the child has ended")
	}
	return c.out.Text()
}

func TestKillUnderLoad(t *testing.T) {
	for settings, test := range map[string]struct{ calls, mostLost int64 }{"{}": {6000, 4096}, "{durable: true}": {50, 0}} {
		enterTempDir(t)
		create(t, "rules.yaml", "{tools: {echo: {rate_limit: 999999/day}}, audit: "+settings+"}")
		var answered int64
		for range 2 { // the second opens what the first has left
			c := startChild(t)
			go func() { _, _ = io.WriteString(c.in, strings.Repeat("echo\n", 1_000_000)) }() // until the kill
			for i := int64(1); c.out.Scan(); i++ {
				answered++
				if i == test.calls {
					must(t, c.Process.Kill())
				}
			}
		}
		result := verify(t, operator(t, "ops"), "")
		if result.GetFault() != "" || result.GetRecords() < max(test.calls, answered-2*test.mostLost) {
			t.Errorf("%s: of %d decisions, verifying gives %v", settings, answered, result)
		}
	}
}

// A limit on the size of the child's files stands in for a full disk.
func TestFullDisk(t *testing.T) {
	enterTempDir(t)
	create(t, "rules.yaml", "tools: {echo: {}, search: {rate_limit: 5/day}}")
	c, ops := startChild(t), operator(t, "ops")
	wantParts(t, c.decide(t, "echo"), "allow")
	limit := func(bytes uint64) {
		must(t, unix.Prlimit(c.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil))
	}
	limit(0)
	wantParts(t, c.decide(t, "search"), "deny state.unavailable")
	allowed := 1
	for ; c.decide(t, "echo") == "allow tool.auto"; allowed++ {
		if allowed > 4096 {
			t.Fatal("calls go on without a record")
		}
	}
	wantParts(t, c.decide(t, "echo"), "deny audit.unavailable")

	limit(unix.RLIM_INFINITY)
	for c.decide(t, "echo") != "allow tool.auto" {
		time.Sleep(10 * time.Millisecond)
	}
	must(t, c.in.Close())
	must(t, c.Wait())
	if got := len(records(t, ops, &pb.ListAuditRequest{Effect: "allow"})); got != allowed+1 || verify(t, ops, "").GetFault() != "" {
		t.Errorf("%d of %d allowed calls are on record", got, allowed+1)
	}
}
