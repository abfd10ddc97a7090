package authoring

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/interlock/interlock/internal/wire"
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
	// Since leaves earlier calls out of the report. They still use up limits and leave labels.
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
	// ID is that of the recorded decision, and Reason the new one's.
	ID     string `json:"id"`
	Args   string `json:"args"`
	Reason string `json:"reason"`
}

const maxGroups, maxExamples = 1000, 3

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
	t := tally{Replayed{Gaps: map[string]int{}}, map[group]*Change{}}
	run := replay.Run{
		Log: h.log, Files: files, Options: h.options, Visit: t.add, Progress: o.Progress,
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
	t.Changes = slices.SortedFunc(maps.Values(t.groups), func(a, b *Change) int {
		return cmp.Or(b.Count-a.Count, cmp.Compare(a.Examples[0].ID, b.Examples[0].ID))
	})
	return &t.Replayed, nil
}

type tally struct {
	Replayed
	groups map[group]*Change
}

type group struct {
	tool          string
	before, after Ruling
}

func (t *tally) add(r replay.Result) {
	switch t.Total++; {
	case r.Unjudged != "":
		t.Unjudged++
		t.Gaps[r.Unjudged]++
		return
	case !r.Before.Differs(r.After):
		return
	}
	key := group{wire.Name(r.Record.CallKind, r.Record.Server, r.Record.Tool), Ruling(r.Before), Ruling(r.After)}
	if t.groups[key] == nil && len(t.groups) >= maxGroups {
		key.tool, key.before.Rule, key.after.Rule = "", "", ""
	}
	c := t.groups[key]
	if c == nil {
		c = &Change{Tool: key.tool, Before: key.before, After: key.after}
		t.groups[key] = c
	}
	t.Changed++
	if c.Count++; c.Count <= maxExamples {
		c.Examples = append(c.Examples, Example{r.Record.Id, r.Record.Args, r.Reason})
	}
}
