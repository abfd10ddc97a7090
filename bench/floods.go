package main

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	pb "github.com/interlock/interlock/proto/interlock/v1"
)

const floodPolicy = "audit: {max_records: 5000}\napproval: {timeout_seconds: 3600}\ntools: {echo: {}, send: {mode: ask}, search: {rate_limit: 9/day}}"

// A flood is one server on a new SQLite state, and what it has answered.
type flood struct {
	*bench
	name, dir string
	client    pb.DecisionServiceClient
	times     map[string][]time.Duration // by rule
	peakState int64
}

// floods runs each load, and then ten times as much.
func (b *bench) floods() {
	for _, load := range []struct {
		name  string
		calls int
		run   func(*flood, int)
	}{
		{"log messages and allows", 5000, (*flood).chatter},
		{"calls beside a stopped process", 2500, (*flood).stopped},
		{"asks of one caller", 1000, (*flood).asks},
	} {
		for _, calls := range []int{load.calls, 10 * load.calls} {
			f := &flood{bench: b, name: fmt.Sprint(calls, " ", load.name), dir: must(os.MkdirTemp(b.dir, "f")), times: map[string][]time.Duration{}}
			must(0, writeFiles(f.dir, map[string]string{"rules.yaml": floodPolicy}))
			socket := filepath.Join(f.dir, "socket")
			server := serve(socket, f.command("serve", "--policy", filepath.Join(f.dir, "rules.yaml"), "--listen", "unix://"+socket).Args...)
			conn := must(grpc.NewClient("unix://"+socket, grpc.WithTransportCredentials(insecure.NewCredentials())))
			f.client = pb.NewDecisionServiceClient(conn)
			load.run(f, calls)
			f.weigh()
			b.add(f.name+": peak memory", "", size, memory(server.Process.Pid, "VmHWM"), 0)
			b.add(f.name+": the state's peak size", "", size, f.peakState, 0)
			conn.Close()
			server.stop()
			must(0, os.RemoveAll(f.dir))
		}
	}
}

func (f *flood) command(args ...string) *exec.Cmd {
	return exec.Command(f.build(interlockPackage), append(args, "--state", filepath.Join(f.dir, "state"))...)
}

// decide ends the run unless one of some rules has decided.
func (f *flood) decide(request *pb.DecideRequest, rules ...string) {
	start := time.Now()
	d := must(f.client.Decide(context.Background(), request))
	f.times[d.Rule] = append(f.times[d.Rule], time.Since(start))
	if !slices.Contains(rules, d.Rule) {
		panic(fmt.Errorf("%s: got %v, want %v", f.name, d, rules))
	}
	if len(f.times[d.Rule])%500 == 0 {
		f.weigh()
	}
}

func (f *flood) weigh() {
	var bytes int64
	_ = filepath.Walk(filepath.Join(f.dir, "state"), func(_ string, info fs.FileInfo, err error) error { // a file may have just gone
		if err == nil {
			bytes += info.Size()
		}
		return nil
	})
	f.peakState = max(f.peakState, bytes)
}

// refusals reports how many calls a rule has denied, and how quickly.
func (f *flood) refusals(rule string) {
	if times := slices.Sorted(slices.Values(f.times[rule])); len(times) > 0 {
		f.add(fmt.Sprintf("%s: %d times %s, p50", f.name, len(times), rule), "", nanoseconds, int64(times[len(times)/2]), 0)
		f.add(fmt.Sprintf("%s: the slowest %s", f.name, rule), "", nanoseconds, int64(times[len(times)-1]), 0)
	}
}

func longCall(caller, tool string, n, bytes int) *pb.DecideRequest {
	return &pb.DecideRequest{Tool: tool, Principal: &pb.Principal{Id: caller}, ArgsJson: fmt.Sprintf(`{"memo":%q,"n":%d}`, strings.Repeat("a memo. ", bytes/8), n)}
}

// chatter has a secret in every tenth message.
func (f *flood) chatter(calls int) {
	const denials = 1000
	for n := range denials {
		f.decide(longCall("a", "launch", n, 0), "tool.default")
	}
	for n := range calls {
		line := fmt.Sprint("indexed file ", n)
		if n%10 == 0 {
			line += " with password=hunter2hunter2"
		}
		must(f.client.Decide(context.Background(), &pb.DecideRequest{Stage: "output", Kind: "message", Text: &line}))
		f.decide(longCall("a", "echo", n, 8<<10), "tool.auto")
	}
	kept := strings.Count(string(must(f.command("audit", "list", "--effect", "deny", "--json").Output())), "\n")
	must(0, f.command("audit", "verify").Run())
	f.add(fmt.Sprintf("%s: denials lost, of %d", f.name, denials), "", count, int64(denials-kept), 0)
}

// holdLocks is a process that has begun to write each file that its input names.
func holdLocks() error {
	for file := range strings.Lines(string(must(io.ReadAll(os.Stdin)))) {
		conn := must(must(sql.Open("sqlite", strings.TrimSpace(file))).Conn(context.Background()))
		defer conn.Close()
		must(conn.ExecContext(context.Background(), "PRAGMA busy_timeout = 10000; BEGIN IMMEDIATE"))
	}
	fmt.Println()
	time.Sleep(time.Hour)
	return nil
}

func (f *flood) stopped(calls int) {
	holder := server{exec.Command(must(os.Executable()), "-play", "holder")}
	holder.Stdin = strings.NewReader(filepath.Join(f.dir, "state", "audit.db") + "\n" + filepath.Join(f.dir, "state", "state.db"))
	holds := must(holder.StdoutPipe())
	must(0, holder.Start())
	defer holder.stop()
	must(holds.Read(make([]byte, 1)))
	must(0, exec.Command("kill", "-STOP", fmt.Sprint(holder.Process.Pid)).Run())

	for _, c := range [][2]string{{"echo", "needs no state"}, {"search", "is denied for lack of the state"}} {
		hook, start := f.command("hook", "claude-code", "--policy", filepath.Join(f.dir, "rules.yaml")), time.Now()
		hook.Stdin = strings.NewReader(`{"tool_name":"` + c[0] + `","tool_input":{}}`)
		must(0, hook.Run())
		f.add(f.name+": a hook call that "+c[1], "", nanoseconds, int64(time.Since(start)), 0)
	}
	for n := range calls {
		f.decide(longCall("a", "echo", n, 8<<10), "tool.auto", "audit.unavailable")
		if n%100 == 0 {
			f.decide(longCall("a", "search", n, 0), "state.unavailable")
		}
	}
	f.refusals("state.unavailable")
	f.refusals("audit.unavailable")
}

func (f *flood) asks(calls int) {
	for n := range calls {
		f.decide(longCall("a", "send", n, 64<<10), "tool.ask", "approval.limit")
	}
	f.decide(longCall("b", "send", 0, 64<<10), "tool.ask")
	f.refusals("approval.limit")
}
