// Package pdptest gives the tests of an adapter a real decision point with a state
// of its own, and an operator.
package pdptest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/grpc"

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp"
	"github.com/interlock/interlock/pep"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A Point is a decision point, and its operator.
type Point struct {
	pep.Decider
	// Stop takes a dialled point off its socket, until Start.
	Stop func()

	t       *testing.T
	policy  *pdp.PDP
	admin   *pdp.Admin
	address string
}

// Each runs a test on an embedded point and on a dialled one. Each of the rules is
// a file of Rego.
func Each(t *testing.T, settings string, test func(*testing.T, *Point), rules ...string) {
	t.Helper()
	t.Run("embedded", func(t *testing.T) { test(t, Embedded(t, settings, rules...)) })
	t.Run("dialled", func(t *testing.T) { test(t, Dialled(t, settings, rules...)) })
}

// Embedded returns a point that is asked in this process.
func Embedded(t *testing.T, settings string, rules ...string) *Point {
	t.Helper()
	file, state := filepath.Join(t.TempDir(), "rules.yaml"), t.TempDir()
	must(t, os.WriteFile(file, []byte(settings), 0o600))
	for i, text := range rules {
		must(t, os.WriteFile(filepath.Join(filepath.Dir(file), fmt.Sprint(i, ".rego")), []byte(text), 0o600))
	}
	policy, err := pdp.Open(filepath.Dir(file), pdp.WithState(state))
	must(t, err)
	admin, err := pdp.OpenAdmin(state, "ops")
	must(t, err)
	t.Cleanup(func() { must(t, errors.Join(admin.Close(), policy.Close())) })
	return &Point{Decider: policy, t: t, policy: policy, admin: admin}
}

// Dialled returns a point that is asked over a socket.
func Dialled(t *testing.T, settings string, rules ...string) *Point {
	t.Helper()
	p := Embedded(t, settings, rules...)
	dir, err := os.MkdirTemp("", "il") //nolint:usetesting // a socket's path must be short
	must(t, err)
	p.address = "unix://" + filepath.Join(dir, "s")
	p.Start()
	client, err := pep.Dial(p.address)
	must(t, err)
	t.Cleanup(func() {
		must(t, client.Close())
		p.Stop()
		must(t, os.RemoveAll(dir))
	})
	p.Decider = client
	return p
}

// Start serves a dialled point.
func (p *Point) Start() {
	listener, err := pdp.Listen(p.address)
	must(p.t, err)
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error, 1)
	go func() { served <- p.policy.Serve(ctx, listener) }()
	p.Stop = sync.OnceFunc(func() {
		cancel()
		must(p.t, <-served)
	})
}

// Await returns the ID of the first approval to be in a state.
func (p *Point) Await(state string) (id string) {
	p.t.Helper()
	p.eventually("an approval is "+state, func() (bool, any) {
		id = p.find(state)
		return id != "", "none"
	})
	return id
}

// AwaitNone waits until no approval is in a state.
func (p *Point) AwaitNone(state string) {
	p.t.Helper()
	p.eventually("no approval is "+state, func() (bool, any) {
		id := p.find(state)
		return id == "", id
	})
}

func (p *Point) find(state string) string {
	stream, err := p.admin.ListApprovals(p.t.Context(), &pb.ListApprovalsRequest{All: true})
	for _, next := range collect(p.t, stream, err) {
		if next.GetApproval().GetState() == state {
			return next.GetApproval().GetId()
		}
	}
	return ""
}

// Answer approves or denies.
func (p *Point) Answer(id string, approve bool) error {
	_, err := p.admin.AnswerApproval(p.t.Context(), &pb.AnswerApprovalRequest{Id: id, Approve: approve})
	return err
}

// AnswerNext waits for a pending approval, and answers it.
func (p *Point) AnswerNext(approve bool) {
	p.t.Helper()
	must(p.t, p.Answer(p.Await(pb.ApprovalPending), approve))
}

// Switch enables or disables a tool.
func (p *Point) Switch(tool string, enabled bool) {
	p.t.Helper()
	_, err := p.admin.SwitchTool(p.t.Context(), &pb.SwitchToolRequest{Tool: tool, Enabled: enabled})
	must(p.t, err)
}

// AcceptChanges accepts the changed definitions, and returns the names of their tools.
func (p *Point) AcceptChanges() (tools []string) {
	p.t.Helper()
	stream, err := p.admin.ListToolChanges(p.t.Context(), new(pb.ListToolChangesRequest))
	for _, next := range collect(p.t, stream, err) {
		_, err := p.admin.AcceptToolChange(p.t.Context(), &pb.AcceptToolChangeRequest{Id: next.GetChange().GetId()})
		must(p.t, err)
		tools = append(tools, next.GetChange().GetTool())
	}
	return tools
}

// AwaitHidden waits until the point has learnt that a tool is hidden, or is not.
func (p *Point) AwaitHidden(tool string, hidden bool) {
	p.t.Helper()
	p.eventually(fmt.Sprint("hidden is ", hidden), func() (bool, any) {
		listed, err := p.policy.FilterTools(p.t.Context(), &pb.FilterToolsRequest{Tools: []*pb.Tool{{Name: tool}}})
		return err == nil && listed.Tools[0].Visible != hidden, listed
	})
}

// AwaitAllowed waits until the allowed calls in the audit log are these, each as
// its tool, rule and outcome.
func (p *Point) AwaitAllowed(want ...string) {
	p.t.Helper()
	p.eventually("the audit log holds "+strings.Join(want, ", "), func() (bool, any) {
		var got []string
		stream, err := p.admin.ListAudit(p.t.Context(), &pb.ListAuditRequest{Effect: pb.EffectAllow})
		for _, next := range collect(p.t, stream, err) {
			if r := next.GetRecord(); r.Stage == "tool" {
				got = append(got, wire.Name(r.CallKind, "", r.Tool)+" "+r.Rules[0]+" "+r.Outcome)
			}
		}
		return slices.Equal(got, want), got
	})
}

func (p *Point) eventually(what string, look func() (holds bool, seen any)) {
	p.t.Helper()
	for deadline := time.Now().Add(30 * time.Second); ; time.Sleep(5 * time.Millisecond) {
		if holds, seen := look(); holds {
			return
		} else if time.Now().After(deadline) {
			p.t.Fatalf("it never came true that %s: got %v", what, seen)
		}
	}
}

func collect[T any](t *testing.T, stream grpc.ServerStreamingClient[T], err error) (all []*T) {
	t.Helper()
	must(t, err)
	for {
		next, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			return all
		}
		must(t, err)
		all = append(all, next)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
