package state

import (
	"crypto/rand"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/interlock/interlock/internal/wire"

	"github.com/interlock/interlock/internal/pgtest"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// awkward is a name that PostgreSQL would take neither as a text nor as a key.
var awkward = func() (name string) {
	for range 200 {
		name += rand.Text()
	}
	return name + "'\x00\U0010fe00\\"
}()

// passing counts the claims that pass, of so many that race on three stores.
func (f *fixture) passing(n int, claim Claim) int64 {
	stores := []*Store{f.Store, f.replica(), f.replica()}
	var passed atomic.Int64
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() {
			claim := claim
			claim.Call.ID = wire.NewID(time.Now())
			o, err := stores[i%len(stores)].Commit(f.Context(), claim)
			if err != nil {
				f.Error(err)
			} else if o.Exceeded == nil && (claim.Ask == nil || o.Approval.State == pb.ApprovalUsed) {
				passed.Add(1)
			}
		})
	}
	group.Wait()
	return passed.Load()
}

func TestRacesAreExact(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		retried := counted("a", 10)
		retried[0].Retry = new(NewKey("one call"))
		if n := f.passing(30, Claim{Spends: retried}); n != 30 {
			t.Errorf("%d of 30 tries of one call passed", n)
		}
		if n := f.passing(60, Claim{Spends: counted("a", 10), Owner: session(""), Writes: labelling("b", "a")}); n != 9 {
			t.Errorf("%d more calls passed a limit of 10", n)
		}
		if labels, err := f.labels(session("")); !slices.Equal(labels, []string{"a", "b"}) {
			t.Errorf("the labels are %v (%v)", labels, err)
		}
		f.answer(Answer{ID: f.commit(ask("a")).Approval.Id, Approve: true})
		if n := f.passing(30, ask("a")); n != 1 {
			t.Errorf("an approval was used %d times", n)
		}
		if ids, err := f.ApprovalIDs(t.Context(), false); len(ids) != 1 {
			t.Errorf("the other calls wait for %v (%v), want one approval", ids, err)
		}
	})
}

func TestManyStartTogether(t *testing.T) {
	pgtest.Stores(t, func(t *testing.T, place string) {
		var group sync.WaitGroup
		for range 8 {
			group.Go(func() {
				s, err := Open(place, slog.Default())
				if err == nil {
					err = s.Close()
				}
				if err != nil {
					t.Error(err)
				}
			})
		}
		group.Wait()
	})
}

func TestAnyNameIsKept(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		subject, claim := Subject{awkward, awkward, awkward}, ask("a")
		approval := claim.Ask.New()
		approval.Caller, approval.Server, approval.Tool, approval.Kind = awkward, awkward, awkward, pb.KindTool
		claim.Subject, claim.Ask.Kind, claim.Ask.New = subject, pb.KindTool, func() *pb.Approval { return approval }
		f.answer(Answer{ID: f.commit(claim).Approval.Id, Approve: true, Grant: time.Hour})
		claim.Owner, claim.Writes = NewOwner(awkward, awkward, ""), labelling(awkward+"\xff")
		if f.commit(claim).Granted || !f.commit(claim).Granted {
			t.Error("the approval and then the grant should have been used")
		}
		if labels, err := f.labels(claim.Owner); !slices.Equal(labels, []string{awkward + "\xff"}) {
			t.Errorf("the label has changed (%v)", err)
		}
		for range 2 {
			f.must(f.Remember(t.Context(), []*pb.KnownTool{{Server: awkward, Tool: awkward}}))
		}
		if tools, err := f.Tools(t.Context()); len(tools) != 1 || tools[0].Tool != awkward {
			t.Errorf("%d tools are known (%v)", len(tools), err)
		}
		f.do(func(a Action) error { return a.Switch(&pb.Switch{Tool: awkward, Caller: &subject.Caller}) })
		claim.Ask.New = ask("b").Ask.New
		if f.Switches().Find(subject, nil, f.now()) == nil || f.commit(claim).Granted {
			t.Error("the switch should count, and end the grant")
		}
	})
}

func TestRevisions(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		keep := func(n int, signer string) {
			id := fmt.Sprintf("r%03d", n)
			f.must(f.Keep(t.Context(), Head{Source: awkward, Revision: id, Digest: id, Signer: signer, Private: []string{"key"}, Files: func() []byte { return []byte(id + signer) }}))
		}
		for n := range maxRevisions + 2 {
			keep(n, "")
		}
		keep(maxRevisions+1, "signer")
		if all, err := f.Revisions(t.Context(), "", ""); len(all) != maxRevisions || all[0].Id != "r002" || !all[maxRevisions-1].InForce {
			t.Fatalf("%d revisions are kept (%v)", len(all), err)
		}
		if _, files, err := f.Revision(t.Context(), awkward, "r101"); string(files) != "r101signer" {
			t.Errorf("got %q (%v), want the signed files", files, err)
		}
		old, _, err := f.Revision(t.Context(), "", "r050")
		f.must(err)
		f.do(func(a Action) error { return a.RollBack(old.Source, old.Id, "r150") })
		if to, err := f.replica().SourceState(t.Context(), awkward); to.InForce() != "r050" || !to.Covers("r101") || !to.Covers("r150") || to.Covers("r200") {
			t.Errorf("rolled back to %v (%v)", to, err)
		}
		keep(150, "")
		if to, err := f.SourceState(t.Context(), awkward); to.InForce() != "r050" {
			t.Errorf("the files that were there at the rollback have left %v (%v)", to, err)
		}
		keep(200, "")
		if to, err := f.SourceState(t.Context(), awkward); to.InForce() != "r200" {
			t.Errorf("newer files are rolled back to %v (%v)", to, err)
		}
		if files, err := f.PrivateFiles(t.Context()); strings.Join(files, " ") != "key" {
			t.Errorf("the private files are %v (%v)", files, err)
		}
	})
}
