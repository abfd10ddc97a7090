package replay

import (
	"context"
	"slices"

	"github.com/interlock/interlock/pdp/internal/gate"
	"github.com/interlock/interlock/pdp/internal/point"
	"github.com/interlock/interlock/pdp/internal/recall"
	"github.com/interlock/interlock/pdp/internal/state"
	"github.com/interlock/interlock/pdp/internal/value"
)

// Recall corrects what the calls before have left under this policy. Times cannot tell whether
// a call saw the write of one that ran beside it, and the log may start after a write, or lack it.
// So where what it saw is not what the records before it left, what it saw counts.
func (r *recordedCall) Recall(ctx context.Context, c *gate.Call, q state.Query) (state.Reading, error) {
	seen := r.entry.Evidence.AllSeen()
	then, unseen := seen.Answer(q)
	unseen = slices.DeleteFunc(unseen, func(name string) bool { return name == state.Recent })
	if r.isAlone {
		r.unknown = append(r.unknown, unseen...)
		return then, nil
	}
	r.noteUnrecorded(unseen)
	now, err := r.DryRun.Recall(ctx, c, q)
	if err != nil {
		return now, err
	}
	reader, err := c.Reader()
	if err != nil {
		return now, err
	}
	left, err := reader.Read(ctx, r.originalOwner(), q)
	return corrected(q, now, then, left, seen), err
}

// noteUnrecorded finds the names that this policy would have had from texts, which the log does not keep.
func (r *recordedCall) noteUnrecorded(names []string) {
	for _, name := range names {
		if r.resultNames != nil && !r.resultNames[name] && r.revision.RemembersTexts(name) {
			r.unknown = append(r.unknown, name)
		}
	}
}

func corrected(q state.Query, now, then, left state.Reading, seen *recall.Memory) state.Reading {
	var recorded recall.Memory
	recorded.Add(q, left)
	differs := func(place state.Place) bool {
		saw, _, isKnown := seen.Find(place)
		was, _, _ := recorded.Find(place)
		return isKnown && saw.Value != was.Value
	}
	now.Entries = slices.DeleteFunc(now.Entries, func(e state.Entry) bool { return differs(e.Place) })
	for _, e := range then.Entries {
		if differs(e.Place) {
			now.Entries = append(now.Entries, e)
		}
	}
	for _, name := range then.Names {
		if !slices.Contains(left.Names, name) {
			now.Names = append(now.Names, name)
		}
	}
	return now
}

// originalOwner has what the calls left at the time.
func (r *recordedCall) originalOwner() *state.Owner {
	return state.NewOwner(r.request.GetPrincipal().GetId(), r.request.GetSession(), "recorded")
}

// keepOriginal must follow each call, for Recall.
func (r *recordedCall) keepOriginal(ctx context.Context, under *point.Revision) error {
	writes := r.entry.Evidence.AllWrites()
	if !under.UsesMemory || !r.entry.Evidence.Passed || len(writes) == 0 {
		return nil
	}
	_, err := under.State.Commit(ctx, state.Claim{Owner: r.originalOwner(), Writes: writes})
	return unlessFull(err)
}

func (r *recordedCall) Recent(counts recall.Counts) recall.Counts {
	switch then := r.entry.Evidence.Recent; {
	case r.isAlone && then != nil:
		return *then
	case r.isAlone:
		r.unknown = append(r.unknown, state.Recent)
	}
	return counts
}

// Data is the live data as the call saw it, or else, with looksAgain, as it is now.
func (r *recordedCall) Data(ctx context.Context, c *gate.Call, place state.DataPlace) (state.Document, error) {
	for _, seen := range r.entry.Evidence.Data {
		if seen.DataPlace == place {
			return seen.Document(), nil
		}
	}
	if r.looksAgain {
		return r.DryRun.Data(ctx, c, place)
	}
	r.unknown = append(r.unknown, "data."+place.Name)
	return state.Document{Value: value.AsData(value.New(value.KindObject)), IsKeyed: place.Part == state.Top}, nil
}
