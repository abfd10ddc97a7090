package state

import (
	"cmp"
	"log/slog"
	"math/big"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/interlock/interlock/internal/leaktest"
	"github.com/interlock/interlock/internal/pgtest"
	"github.com/interlock/interlock/internal/wire"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func TestMain(m *testing.M) { leaktest.Main(m, pgtest.Stop) }

// A fixture is a store with a clock that moves when told to.
type fixture struct {
	*testing.T
	*Store
	place   string
	elapsed atomic.Int64
}

func newFixture(t *testing.T, place string) *fixture {
	t.Helper()
	f := &fixture{T: t, place: place}
	f.Store = f.replica()
	return f
}

// replica opens the same place again, with the same clock.
func (f *fixture) replica() *Store {
	f.Helper()
	s, err := OpenAt(f.place, slog.New(slog.DiscardHandler), func() time.Time { return time.Unix(1e9, f.elapsed.Load()) })
	f.must(err)
	f.Cleanup(func() { f.must(s.Close()) })
	return s
}

func onBoth(t *testing.T, test func(*testing.T, *fixture)) {
	t.Helper()
	pgtest.Stores(t, func(t *testing.T, place string) { test(t, newFixture(t, place)) })
}

// eventually waits for something to hold.
func (f *fixture) eventually(what string, holds func() bool) {
	f.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.Fatal("it never came true that ", what)
		}
	}
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) pass(d time.Duration) { f.elapsed.Add(int64(d)) }

// act takes an action, with a record that says nothing.
func act(t *testing.T, s *Store, do func(Action) error) error {
	t.Helper()
	return s.Act(t.Context(), func(a Action) (*pb.AuditRecord, error) { return &pb.AuditRecord{Id: wire.NewID(time.Now())}, do(a) })
}

func (f *fixture) do(do func(Action) error) {
	f.Helper()
	f.must(act(f.T, f.Store, do))
}

func (f *fixture) answer(answer Answer) {
	f.Helper()
	f.do(func(a Action) error {
		_, err := a.Answer(answer)
		return err
	})
}

func (f *fixture) commit(claim Claim) Outcome {
	f.Helper()
	claim.Call.ID = cmp.Or(claim.Call.ID, wire.NewID(time.Now()))
	o, err := f.Commit(f.Context(), claim)
	f.must(err)
	return o
}

func ask(args string) Claim {
	return Claim{Ask: &Ask{Digest: NewKey(args), Questions: []string{"r"}, Grantable: true, Timeout: time.Minute, New: func() *pb.Approval {
		return &pb.Approval{Id: wire.NewID(time.Now()), Rules: []string{"r"}, ApproversNeeded: 1, Validity: durationpb.New(30 * time.Second)}
	}}}
}

// counted returns the spend of one call, under a limit of some calls a minute.
func counted(key string, limit int64) []Spend {
	return []Spend{{Key: NewKey(key), Amount: big.NewRat(1, 1), Limit: big.NewRat(limit, 1), Per: time.Minute}}
}

func session(name string) *Owner { return NewOwner("", name, "") }

func labelling(labels ...string) (entries []Entry) {
	for _, label := range labels {
		entries = append(entries, Entry{Place: PlaceOf(Labels, label), Key: label, Value: "true"})
	}
	return entries
}

func (f *fixture) labels(owner *Owner) (labels []string, _ error) {
	read, err := f.Reader().Read(f.Context(), owner, Query{Whole: []string{Labels}})
	for _, e := range read.Entries {
		labels = append(labels, e.Key)
	}
	slices.Sort(labels)
	return labels, err
}

// wait is 0 for a claim that has passed.
func (o Outcome) wait() time.Duration {
	if o.Exceeded == nil {
		return 0
	}
	return o.Exceeded[0].Wait
}
