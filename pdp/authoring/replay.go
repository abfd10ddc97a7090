package authoring

import (
	"context"
	"errors"
	"maps"
	"strings"
	"time"

	"github.com/interlock/interlock/pdp/internal/replay"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// ReplayOptions chooses calls. The zero value takes all in the default state.
type ReplayOptions struct {
	// State is the state's folder.
	State string
	// Server and Revision, if set, leave out the calls of other policies that share the
	// state. Revision may be the start of an ID.
	Server, Revision string
	// Since leaves earlier calls out of the report. They still spend and remember.
	Since time.Time
	// Progress, if set, is told how much is done, from 0 to 1.
	Progress func(float64)
}

// A Replayed is what a policy would change.
type Replayed struct {
	// Total counts the calls, the changed and the unjudged among them.
	Total, Changed, Unjudged int
	// Changes has the largest group first.
	Changes []*Change
	// Gaps counts the unjudged calls by the cause.
	Gaps map[string]int
}

// A Change is the calls of one tool that go from one outcome to another.
type Change struct {
	// Tool is "" for the calls beyond the first 1,000 groups.
	Tool   string `json:"tool"`
	Before Ruling `json:"before"`
	After  Ruling `json:"after"`
	Count  int    `json:"count"`
	// Examples holds the first few.
	Examples []Example `json:"examples"`
}

// A Ruling is what a policy made of a call, before any person did.
type Ruling struct {
	Effect string `json:"effect"`
	// Shadow is the effect but for shadow mode, if that is another.
	Shadow string `json:"shadow,omitempty"`
	Rule   string `json:"rule"`
}

// An Example is one changed call.
type Example struct {
	// ID is that of the recorded decision, and Reason the new one's. In a [Suggestion], both are the recorded one's.
	ID     string `json:"id"`
	Args   string `json:"args"`
	Reason string `json:"reason"`
}

// Replay decides the calls in an audit log under a policy, with the facts and times that
// were recorded. It changes nothing. An empty policy stands for the embedded one.
func Replay(ctx context.Context, policy string, o ReplayOptions) (_ *Replayed, err error) {
	files, err := readPolicy(policy)
	if err != nil {
		return nil, err
	}
	h, err := openHistory(ctx, o.State)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, h.close()) }()
	var t replay.Tally
	run := replay.Run{
		Log: h.log, Files: files, Options: h.options, Visit: t.Add, Progress: o.Progress,
		Wants: func(r *pb.AuditRecord) bool {
			return (o.Server == "" || r.Server == o.Server) && strings.HasPrefix(r.Revision, o.Revision)
		},
		Counts: func(r *pb.AuditRecord) bool { return !r.Time.AsTime().Before(o.Since) },
	}
	if run.Progress == nil {
		run.Progress = func(float64) {}
	}
	if err := run.Do(ctx); err != nil {
		return nil, err
	}
	replayed := &Replayed{Total: t.Total, Changed: t.Changed, Unjudged: t.Unjudged, Gaps: map[string]int{}}
	maps.Copy(replayed.Gaps, t.Gaps)
	for _, g := range t.Groups() {
		c := &Change{Tool: g.Tool, Before: Ruling(g.Before), After: Ruling(g.After), Count: g.Count}
		for _, e := range g.Examples {
			c.Examples = append(c.Examples, Example{e.Record.Id, e.Record.Args, e.Reason})
		}
		replayed.Changes = append(replayed.Changes, c)
	}
	return replayed, nil
}
