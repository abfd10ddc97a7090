package audit

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/interlock/interlock/internal/pgtest"
	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/internal/database"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func found(t *testing.T, l *Log, request *pb.SearchAuditRequest) []string {
	t.Helper()
	return slices.Concat(pages(t, l, request)...)
}

func TestEachCallCountsOnceAndEachCountIsItsRecords(t *testing.T) {
	entry := func(words, id, approval string, evidence *Evidence) Entry {
		e := decided(0, 0, "a", words)
		e.Record.Id, e.Record.ApprovalId, e.Evidence = id, approval, evidence
		return e
	}
	resumed := entry("tool allow ok", "9", "", new(Evidence))
	resumed.Record.Action = "resume"
	calls := []Entry{
		entry("tool ask mode deny", "1", "2", new(Evidence)), entry("tool ask mode", "3", "2", nil), entry("tool allow mode deny", "4", "2", &Evidence{Held: true}),
		entry("tool ask mode", "5", "6", nil), entry("tool deny timeout", "7", "6", &Evidence{Bare: true, Roles: []string{"r"}}),
		entry("tool allow granted", "8", "2", &Evidence{Cwd: `"held":true`}), resumed,
		entry("tool deny second", "a", "", new(Evidence)), entry("output deny card", "b", "", nil),
	}
	for name, filling := range map[string]int{"tallied": lot, "not yet": 0} {
		t.Run(name, func(t *testing.T) {
			pgtest.Stores(t, func(t *testing.T, place string) {
				l := open(t, place)
				change := Entry{Record: &pb.AuditRecord{Time: timestamppb.New(noon), Kind: Change}}
				onChain(t, l, 0, slices.Concat(calls, slices.Repeat([]Entry{outcomeEntry(), change}, filling))...)
				o, err := l.Overview(t.Context(), time.Hour, noon)
				must(t, err)
				c := o.Gates["tool"]
				got := fmt.Sprint(c.Total, c.Blocked, c.LaterDeny, c.ShadowDeny, len(o.Rules))
				for _, request := range []*pb.SearchAuditRequest{{Stage: "tool", FirstOnly: true}, {Stage: "tool", Blocked: true}, {BlockedBy: "second"}} {
					got += fmt.Sprint(slices.Sorted(slices.Values(found(t, l, request))))
				}
				if want := "4 2 1 1 4[1 5 8 a][1 7 a][a]"; got != want {
					t.Errorf("got %s, want %s", got, want)
				}
			})
		})
	}
}

func TestATallyWithFourCountsIsRead(t *testing.T) {
	l := open(t, t.TempDir())
	must(t, l.db.Write(t.Context(), false, nil, func(ctx context.Context, tx database.Conn) error {
		return tx.Exec(ctx, "INSERT INTO tallies VALUES (60, $1, 0, $2)", noon.Truncate(time.Minute).Unix(), []byte(`{"gates":{"tool":[1,2,3,4]}}`))
	}))
	o, err := l.Overview(t.Context(), time.Hour, noon)
	must(t, err)
	if got := figures(o.Gates["tool"]); got != "1 2 3 4" {
		t.Errorf("got %s", got)
	}
}

func TestSearchByTimeWordsAndID(t *testing.T) {
	pgtest.Stores(t, func(t *testing.T, place string) {
		l, all := open(t, place), make([]Entry, 3*batchSize)
		at := func(n int) *timestamppb.Timestamp { return timestamppb.New(noon.Add(time.Duration(n) * time.Second)) }
		id := func(n int) string { return all[n].Record.Id }
		for n := range all {
			all[n] = decided(-time.Duration(n)*time.Second, 0, "tick", "tool allow ok")
			all[n].Record.Id = wire.NewID(at(n).AsTime())
		}
		approval := wire.NewID(at(10).AsTime())
		all[10].Record.ApprovalId, all[1500].Record.ApprovalId = approval, approval
		all[20].Record.Args, all[21].Record.Args = `{"to":"Zoë 50%"}`, "\x00'"
		late := all[5]
		onChain(t, l, 0, append(slices.Delete(slices.Clone(all), 5, 6), late)...)

		for _, c := range []struct {
			request *pb.SearchAuditRequest
			want    []int
		}{
			{&pb.SearchAuditRequest{Since: at(4), Until: at(7)}, []int{4, 5, 6}},
			{&pb.SearchAuditRequest{Since: at(1534), Until: timestamppb.New(time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC))}, []int{1534, 1535}},
			{&pb.SearchAuditRequest{Since: timestamppb.New(time.Time{}), Until: at(1)}, []int{0}},
			{&pb.SearchAuditRequest{Text: " 1/TICK  zoë anonymous"}, []int{20}},
			{&pb.SearchAuditRequest{Text: "%"}, []int{20}},
			{&pb.SearchAuditRequest{Text: "\x00'"}, []int{21}},
			{&pb.SearchAuditRequest{Text: "tick tock"}, nil},
			{&pb.SearchAuditRequest{Text: "(rule x, decision " + strings.ToUpper(id(700)) + ").", Caller: "another"}, []int{700}},
			{&pb.SearchAuditRequest{Text: id(5)}, []int{5}},
			{&pb.SearchAuditRequest{Text: id(700)[9:]}, []int{700}},
			{&pb.SearchAuditRequest{Text: approval}, []int{10, 1500}},
		} {
			var want []string
			for _, n := range c.want {
				want = append(want, id(n))
			}
			if got := slices.Sorted(slices.Values(found(t, l, c.request))); !slices.Equal(got, want) {
				t.Errorf("%v: got %v, want %v", c.request, got, want)
			}
		}
	})
}
