package state

import (
	"fmt"
	"testing"
	"time"
)

func (f *fixture) list(server, tool, text string) Comparison {
	f.Helper()
	f.pass(time.Second)
	found, err := f.Compare(f.Context(), ServerID{Server: server}, []Definition{{Tool: tool, Digest: NewKey(text), Text: func() string { return text }}})
	f.must(err)
	return found[0]
}

func TestPinsAreBounded(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.list("a", "large", "{}")
		f.must(f.write(t.Context(), false, func(c *change) error { return c.exec("UPDATE definitions SET size = $1", maxServerDefinitionBytes) }))
		if !f.list("a", "more", "{}").NoRoom || !f.list("b", "more", "{}").Pinned {
			t.Error("a server must fill its own room alone")
		}
		f.pass(pinLife + time.Hour)
		if !f.list("a", "more", "{}").Pinned {
			t.Error("an unused pin did not make room")
		}
	})
}

func TestChangeIsAccepted(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		other, key := f.replica(), PinKey{ServerID{Server: awkward}, awkward}
		var last Comparison
		for i := range 7 {
			if last = f.list(awkward, awkward, fmt.Sprint(i)); last.Pinned != (i == 0) || last.Change.GetChangedJson() != fmt.Sprint(i) && i > 0 {
				t.Fatalf("listing %d gave %+v", i, last)
			}
		}
		f.eventually("the other process knows of the change", func() bool { return other.Changes().Tools[key] })
		ids, err := other.ChangeIDs(t.Context(), true)
		if len(ids) != keptChanges+1 || ids[keptChanges] != last.Change.Id {
			t.Fatalf("the changes are %v (%v)", ids, err)
		}
		f.must(act(t, other, func(a Action) error {
			_, err := a.Accept(last.Change.Id)
			return err
		}))
		for digest, want := range map[Key]bool{NewKey("6"): false, NewKey("0"): true} {
			if differs, err := f.Differs(t.Context(), key, digest[:]); err != nil || differs != want {
				t.Errorf("got %v (%v), want %v", differs, err, want)
			}
		}
		if differs, err := f.Differs(t.Context(), key, nil); err != nil || differs {
			t.Errorf("got %v (%v) without a digest", differs, err)
		}
	})
}
