package replay

import (
	"cmp"
	"maps"
	"slices"

	"github.com/interlock/interlock/internal/wire"
)

const maxGroups, maxExamples = 1000, 3

// A Tally sums up results. The zero value works.
type Tally struct {
	Total, Changed, Unjudged int
	// Gaps counts the unjudged calls by the cause.
	Gaps   map[string]int
	groups map[Shift]*Group
}

// A Shift is a tool's move from one outcome to another. Beyond 1,000 of them, it names no
// tool and no rule.
type Shift struct {
	Tool          string
	Before, After Outcome
}

// A Group is the calls with one shift.
type Group struct {
	Shift
	Count int
	// Examples holds the first few.
	Examples []Result
}

// Add counts one result.
func (t *Tally) Add(r Result) { t.Count(r) }

// Count is Add, and returns the group of a call that has changed.
func (t *Tally) Count(r Result) *Group {
	t.Total++
	if t.groups == nil {
		t.Gaps, t.groups = map[string]int{}, map[Shift]*Group{}
	}
	switch {
	case r.Unjudged != "":
		t.Unjudged++
		t.Gaps[r.Unjudged]++
		return nil
	case !r.Before.Differs(r.After):
		return nil
	}
	key := Shift{wire.Name(r.Record.CallKind, r.Record.Server, r.Record.Tool), r.Before, r.After}
	if t.groups[key] == nil && len(t.groups) >= maxGroups {
		key.Tool, key.Before.Rule, key.After.Rule = "", "", ""
	}
	g := t.groups[key]
	if g == nil {
		g = &Group{Shift: key}
		t.groups[key] = g
	}
	t.Changed++
	g.Count++
	if g.Count <= maxExamples {
		g.Examples = append(g.Examples, r)
	}
	return g
}

// Groups returns the largest first.
func (t *Tally) Groups() []*Group {
	return slices.SortedFunc(maps.Values(t.groups), func(a, b *Group) int {
		return cmp.Or(b.Count-a.Count, cmp.Compare(a.Examples[0].Record.Id, b.Examples[0].Record.Id))
	})
}
