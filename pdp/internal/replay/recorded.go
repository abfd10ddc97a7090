package replay

import (
	"context"
	"errors"
	"math/big"
	"slices"

	"github.com/interlock/interlock/pdp/internal/audit"
	"github.com/interlock/interlock/pdp/internal/catalog"
	"github.com/interlock/interlock/pdp/internal/disk"
	"github.com/interlock/interlock/pdp/internal/gate"
	"github.com/interlock/interlock/pdp/internal/point"
	"github.com/interlock/interlock/pdp/internal/state"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A recordedCall is the [gate.Environment] of a call that has been decided before. Its evidence
// stands in for the clock, the disk and the operators. Memory and budgets are in a state of
// its own, which the calls before it have filled.
type recordedCall struct {
	gate.DryRun
	entry   audit.Entry
	request *pb.DecideRequest
	// looksAgain lets the disk answer what the evidence cannot.
	looksAgain bool
	// isAlone takes the memory and the budgets from the evidence, and spends nothing.
	isAlone bool
	// unknown holds what the rules have read of the memory or the live data, and the log does not say.
	unknown []string
	// resultNames, if set, holds those under which the log has had a text remembered.
	resultNames map[string]bool

	revision *point.Revision
	files    *disk.Recorded
}

// RequestOf rebuilds the request of a recorded call, which must have evidence.
func RequestOf(e audit.Entry) *pb.DecideRequest {
	r, v := e.Record, e.Evidence
	request := &pb.DecideRequest{
		Id: v.CallID, Stage: r.Stage, Kind: r.CallKind, Server: e.GivenServer(), Origin: v.Origin, Tool: r.Tool, ArgsJson: r.Args, InputSchemaJson: v.Schema,
		Session: r.Session, Cwd: v.Cwd, Project: v.Project, ContextJson: v.Context,
		Principal: &pb.Principal{Id: r.Caller, Roles: v.Roles, Scopes: v.Scopes, ClaimsJson: v.Claims},
		HostTool:  v.HostTool, CanAskUser: v.CanAskUser, OnRewrite: v.OnRewrite, HostDirs: v.HostDirs, Sandboxed: v.Sandboxed,
	}
	switch r.Action {
	case "request":
		request.Kind = pb.KindEnable
	case "resume":
		request.Resumes = &pb.Resumption{ApprovedRules: v.Resumed}
	}
	return request
}

// decide decides the call again. An ask stays one. The decision means nothing if lacks then returns a path.
func (r *recordedCall) decide(ctx context.Context, under *point.Revision) *pb.DecideResponse {
	r.revision = under
	r.unknown = nil
	r.At = r.entry.Record.Time.AsTime()
	r.files = disk.ReadNotes(r.entry.Evidence.Disk)
	return under.Decide(ctx, r, r.request)
}

// lacks returns the first path of which the evidence did not say enough, or "".
func (r *recordedCall) lacks() string { return r.files.Lacks }

func (r *recordedCall) Disk(*gate.Call) (disk.View, string) {
	view := disk.View{Recorded: r.files}
	if r.looksAgain {
		view.Disk = r.revision.Disk
	}
	return view, r.entry.Evidence.Home
}

func (r *recordedCall) ToolStatus(_ context.Context, _ *gate.Call, t *catalog.Tool) (catalog.Status, error) {
	status := catalog.Status{Tool: t}
	if enabled := r.entry.Evidence.Enabled; enabled != nil {
		status = t.Switched(*enabled, r.entry.Evidence.Switch)
	}
	status.Changed = r.entry.Evidence.Changed
	return status, nil
}

func (r *recordedCall) Stop(context.Context, *gate.Call) (string, error) {
	return r.entry.Evidence.Stop, nil
}

func (r *recordedCall) WasHeld() bool { return r.entry.Evidence.Held }

func (*recordedCall) TakesApprovals(*gate.Call) bool { return true }

// Commit asks nobody. An ask spends what the call then needs, if a person said yes at the time.
func (r *recordedCall) Commit(ctx context.Context, c *gate.Call, claim state.Claim) (state.Outcome, error) {
	asks := claim.Ask != nil
	countedBeforeWait := r.entry.Evidence.Held && !asks
	wasApproved := r.entry.Evidence.Passed && (r.entry.Evidence.Held || len(r.entry.Record.Approvers) > 0)
	claim.Ask = nil
	claim.Peek = asks && !wasApproved
	claim.Call.ID = r.entry.Record.Id // by which its end is recorded
	if r.isAlone {
		return r.exceededAsRecorded(claim.Spends), nil
	}
	if r.lacks() != "" || r.unknown != nil || countedBeforeWait || claim.IsEmpty() {
		return state.Outcome{}, nil
	}
	return r.DryRun.Commit(ctx, c, claim)
}

// exceededAsRecorded takes a budget to have had room, unless the record says what it held.
func (r *recordedCall) exceededAsRecorded(spends []state.Spend) (o state.Outcome) {
	for _, then := range r.entry.Evidence.Exceeded {
		spent, ok := new(big.Rat).SetString(then.Spent)
		if ok && slices.ContainsFunc(spends, func(s state.Spend) bool { return s.Key == then.Key && s.Exceeds(spent) }) {
			o.Exceeded = append(o.Exceeded, state.Excess{Key: then.Key, Spent: spent, Wait: then.Wait})
		}
	}
	return o
}

// spendAsRecorded changes what the call did, without deciding it.
func (r *recordedCall) spendAsRecorded(ctx context.Context, under *point.Revision) error {
	e := r.entry.Evidence
	if e.Failed != nil {
		if err := under.State.End(ctx, *e.Failed); err != nil {
			return err
		}
	}
	claim := under.ClaimOf(r.request, r.entry.Record.Id, e)
	if !e.Passed || claim.IsEmpty() {
		return nil
	}
	_, err := under.State.Commit(ctx, claim)
	return errors.Join(unlessFull(err), r.keepOriginal(ctx, under))
}

// unlessFull is for what a call has written at the time, and a policy that keeps more has no room for.
func unlessFull(err error) error {
	if errors.Is(err, state.ErrMemoryFull) {
		return nil
	}
	return err
}
