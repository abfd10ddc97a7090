//go:build unix

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/interlock/interlock/pdp"
	"github.com/interlock/interlock/pep"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A replica is a process of `interlock serve`.
type replica struct {
	*exec.Cmd
	address, url string
	client       *pep.Client
	logged       chan string // all of it, at its end
}

// A fleet is replicas of one policy on one database.
type fleet struct {
	*testing.T
	state    string
	replicas []*replica
	client   *pep.Client // of them all
	ops      *pdp.Admin
}

// startFleet starts all the replicas at once, on a database that has no tables yet.
func startFleet(t *testing.T, state string, size int, settings string) *fleet {
	t.Helper()
	return startFleetOf(t, state, size, map[string]string{"rules.yaml": "approval: {timeout_seconds: 600}\n" + settings})
}

func startFleetOf(t *testing.T, state string, size int, files map[string]string) *fleet {
	t.Helper()
	f, dir, policy := &fleet{T: t, state: state}, shortTempDir(t), t.TempDir()
	for name, text := range files {
		check(t, os.WriteFile(filepath.Join(policy, name), []byte(text), 0o600))
	}
	var addresses []string
	var urls []chan string
	for i := range size {
		r := &replica{address: fmt.Sprintf("unix://%s/%d", dir, i), logged: make(chan string, 1)}
		r.Cmd = exec.Command("interlock", "serve", "--policy", policy, "--listen", r.address, "--http", "127.0.0.1:0")
		r.Env = append(os.Environ(), "INTERLOCK_STATE="+state, "GORACE="+quickExit)
		log, err := r.StderrPipe()
		check(t, err)
		check(t, r.Start())
		t.Cleanup(func() { _, _ = r.Process.Kill(), r.Wait() }) // it may have ended already
		url := make(chan string, 1)
		go r.read(log, url)
		f.replicas, addresses, urls = append(f.replicas, r), append(addresses, r.address), append(urls, url)
	}
	for i, r := range f.replicas {
		if r.url = <-urls[i]; r.url == "" {
			t.Fatal("a replica did not start: ", <-r.logged)
		}
		r.client = f.dial(r.address)
		f.until("a replica answers", func() bool {
			_, err := r.client.FilterTools(t.Context(), new(pb.FilterToolsRequest))
			return err == nil
		})
	}
	f.client = f.dial(strings.Join(addresses, ","))
	var err error
	f.ops, err = pdp.OpenAdmin(state, "ops")
	check(t, err)
	t.Cleanup(func() { check(t, f.ops.Close()) })
	return f
}

func (r *replica) read(log io.Reader, url chan<- string) {
	var all strings.Builder
	for lines := bufio.NewScanner(log); lines.Scan(); fmt.Fprintln(&all, lines.Text()) {
		if _, found, ok := strings.Cut(lines.Text(), "msg=listening url="); ok {
			url <- found
		}
	}
	close(url)
	r.logged <- all.String()
}

func (f *fleet) dial(address string) *pep.Client {
	f.Helper()
	client, err := pep.Dial(address)
	check(f.T, err)
	f.Cleanup(func() { _ = client.Close() })
	return client
}

func (f *fleet) until(what string, holds func() bool) {
	f.Helper()
	if !eventually(holds) {
		f.Fatal("it never came true that ", what)
	}
}

// stop ends the replicas that are left as an operator would, so that they write their records.
func (f *fleet) stop() {
	f.Helper()
	for _, r := range f.replicas {
		if r.ProcessState == nil {
			check(f.T, r.Process.Signal(syscall.SIGTERM))
			if log := <-r.logged; r.Wait() != nil || strings.Contains(log, "records are lost") {
				f.Fatalf("a replica ended with %v:\n%s", r.ProcessState, log)
			}
		}
	}
}

func (f *fleet) metrics(r *replica) string {
	f.Helper()
	response, err := http.Get(r.url + "/metrics")
	check(f.T, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	check(f.T, err)
	return string(text)
}

func (f *fleet) metric(r *replica, name string) (value float64) {
	f.Helper()
	match := regexp.MustCompile(`(?m)^` + name + ` (.*)`).FindStringSubmatch(f.metrics(r))
	if match == nil {
		f.Fatal("there is no metric ", name)
	}
	_, err := fmt.Sscan(match[1], &value)
	check(f.T, err)
	return value
}

func by(caller, tool string, n int) *pb.DecideRequest {
	return &pb.DecideRequest{Tool: tool, ArgsJson: fmt.Sprintf(`{"n":%d}`, n), Principal: &pb.Principal{Id: caller}}
}

func outcome(d *pb.DecideResponse, err error) string {
	if err != nil {
		return err.Error()
	}
	return d.GetEffect() + " " + d.GetRule()
}

func (f *fleet) decide(call *pb.DecideRequest) string {
	return outcome(f.client.Decide(f.Context(), call))
}

// held decides a call as an enforcement point does, waiting for any approval.
func held(ctx context.Context, client *pep.Client, call *pb.DecideRequest) string {
	d, err := client.Decide(ctx, call)
	if err != nil || d.GetEffect() != pb.EffectAsk {
		return outcome(d, err)
	}
	response, err := client.AwaitApproval(ctx, &pb.AwaitApprovalRequest{ApprovalId: d.GetApprovalId(), Call: call})
	return outcome(response.GetDecision(), err)
}

// race counts the outcomes of n calls, of which so many run at a time.
func race(n, atOnce int, call func(i int) string) map[string]int {
	outcomes, turns := make([]string, n), make(chan struct{}, atOnce)
	var group sync.WaitGroup
	for i := range n {
		turns <- struct{}{}
		group.Go(func() {
			outcomes[i] = call(i)
			<-turns
		})
	}
	group.Wait()
	counts := map[string]int{}
	for _, one := range outcomes {
		counts[one]++
	}
	return counts
}

func (f *fleet) want(got any, want any) {
	f.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		f.Errorf("got %v, want %v", got, want)
	}
}

// answer approves or denies all that is pending, and returns how many that was.
func (f *fleet) answer(approve bool, tool string) (count int) {
	f.Helper()
	stream, err := f.ops.ListApprovals(f.Context(), new(pb.ListApprovalsRequest))
	check(f.T, each(stream, err, func(next *pb.ListApprovalsResponse) (err error) {
		if a := next.GetApproval(); a.GetTool() == tool {
			count++
			_, err = f.ops.AnswerApproval(f.Context(), &pb.AnswerApprovalRequest{Id: a.GetId(), Approve: approve})
		}
		return err
	}))
	return count
}

// recorded returns how often each decision is in the log, which must be whole.
func (f *fleet) recorded() map[string]int {
	f.Helper()
	result, err := f.ops.VerifyAudit(f.Context(), new(pb.VerifyAuditRequest))
	if err == nil && result.GetFault() != "" {
		err = errors.New(result.GetFault())
	}
	check(f.T, err)
	ids := map[string]int{}
	stream, err := f.ops.ListAudit(f.Context(), &pb.ListAuditRequest{Kind: "decision"})
	check(f.T, each(stream, err, func(next *pb.ListAuditResponse) error {
		ids[next.GetRecord().GetId()]++
		return nil
	}))
	return ids
}
