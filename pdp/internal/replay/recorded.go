package replay

import (
	"context"
	"errors"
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
// stands in for the clock, the disk and the operators. Limits and labels are in a state in
// memory, which the calls before it have filled.
type recordedCall struct {
	gate.DryRun
	entry   audit.Entry
	request *pb.DecideRequest
	// looksAgain lets the disk answer what the evidence cannot.
	looksAgain bool
	// isAlone takes the session's labels from the evidence, and spends nothing.
	// lacksLabels then says that the rules read them, and that it has none.
	isAlone, lacksLabels bool

	revision *point.Revision
	files    *disk.Recorded
}

// requestOf rebuilds the request of a recorded call, which must have evidence.
func requestOf(e audit.Entry) *pb.DecideRequest {
	r, v := e.Record, e.Evidence
	request := &pb.DecideRequest{
		Id: v.CallID, Stage: r.Stage, Kind: r.CallKind, Server: e.GivenServer(), Origin: v.Origin, Tool: r.Tool, ArgsJson: r.Args, InputSchemaJson: v.Schema,
		Session: r.Session, Cwd: v.Cwd, Project: v.Project, Principal: &pb.Principal{Id: r.Caller, Roles: v.Roles, Scopes: v.Scopes},
		HostTool: v.HostTool, CanAskUser: v.CanAskUser, OnRewrite: v.OnRewrite, HostDirs: v.HostDirs, Sandboxed: v.Sandboxed,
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

// Labels corrects those that the calls before have left under this policy. Times cannot tell
// whether a call saw the label of one that ran beside it, and the log may start after a label.
// So where what it saw is not what the records before it left, what it saw counts.
func (r *recordedCall) Labels(ctx context.Context, c *gate.Call) ([]string, error) {
	seen := r.entry.Evidence.Labels
	if r.isAlone {
		r.lacksLabels = seen == nil
		return seen, nil
	}
	labels, err := r.DryRun.Labels(ctx, c)
	if err != nil || seen == nil {
		return labels, err
	}
	left, err := r.revision.State.Labels(ctx, r.originalLabelsKey())
	labels = slices.DeleteFunc(labels, func(label string) bool { return slices.Contains(left, label) && !slices.Contains(seen, label) })
	for _, label := range seen {
		if !slices.Contains(left, label) {
			labels = append(labels, label)
		}
	}
	slices.Sort(labels)
	return slices.Compact(labels), err
}

// originalLabelsKey holds the labels that a session's calls left at the time.
func (r *recordedCall) originalLabelsKey() state.Key {
	return state.NewKey(r.request.GetPrincipal().GetId(), r.request.GetSession(), "recorded")
}

// keepOriginalLabels must follow each call, for Labels.
func (r *recordedCall) keepOriginalLabels(ctx context.Context, under *point.Revision) error {
	if !under.ReadsLabels || !r.entry.Evidence.Passed || len(r.entry.Evidence.Adds) == 0 {
		return nil
	}
	_, err := under.State.Commit(ctx, state.Claim{Session: r.originalLabelsKey(), Labels: r.entry.Evidence.Adds})
	return err
}

func (*recordedCall) TakesApprovals(*gate.Call) bool { return true }

// Commit asks nobody. An ask spends what the call then needs, if a person said yes at the time.
func (r *recordedCall) Commit(ctx context.Context, c *gate.Call, claim state.Claim) (state.Outcome, error) {
	asks := claim.Ask != nil
	countedBeforeWait := r.entry.Evidence.Held && !asks
	wasApproved := r.entry.Evidence.Passed && (r.entry.Evidence.Held || len(r.entry.Record.Approvers) > 0)
	claim.Ask = nil
	if asks && !wasApproved {
		claim.Peek = true
		claim.Labels = nil
	}
	if r.isAlone || r.lacks() != "" || countedBeforeWait || claim.IsEmpty() {
		return state.Outcome{}, nil
	}
	return r.DryRun.Commit(ctx, c, claim)
}

// spendAsRecorded spends what the call did, without deciding it.
func (r *recordedCall) spendAsRecorded(ctx context.Context, under *point.Revision) error {
	if !r.entry.Evidence.Passed {
		return nil
	}
	claim := under.ClaimOf(r.request, r.entry.Evidence.Adds)
	if claim.IsEmpty() {
		return nil
	}
	_, err := under.State.Commit(ctx, claim)
	return errors.Join(err, r.keepOriginalLabels(ctx, under))
}
