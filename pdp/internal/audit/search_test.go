package audit

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/interlock/interlock/internal/pgtest"
	"github.com/interlock/interlock/internal/wire"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// onChain writes one batch, to that chain if there can be several.
func onChain(t *testing.T, l *Log, chain int, batch ...Entry) {
	t.Helper()
	w := writer{}
	if l.db.OnServer() {
		w.on[routine] = int64(chain)
	}
	_, err := w.write(t.Context(), l.db, false, batchOf(batch))
	must(t, err)
}

// pages returns the IDs on each page.
func pages(t *testing.T, l *Log, request *pb.SearchAuditRequest) (all [][]string) {
	t.Helper()
	for {
		page, err := l.Search(t.Context(), request)
		must(t, err)
		ids := []string{}
		for _, r := range page.Records {
			ids = append(ids, r.Id)
		}
		all, request.PageToken = append(all, ids), page.NextPageToken
		if request.PageToken == "" {
			return all
		}
	}
}

func TestSearch(t *testing.T) {
	pgtest.Stores(t, func(t *testing.T, place string) {
		l := open(t, place)
		for n := range 10 {
			onChain(t, l, n%3, numbered(n))
		}
		at := func(n int) *timestamppb.Timestamp { return numbered(n).Record.Time }
		for want, request := range map[string]*pb.SearchAuditRequest{
			"[[9 8 7 6] [5 4 3 2] [1 0]]": {PageSize: 4},
			"[[7 4 1]]":                   {Rule: "mod.1"},
			"[[4 3 2] [1 0]]":             {PageSize: 3, Start: at(4)},
			"[[5 6 7] [8 9]]":             {PageSize: 3, Start: at(4), Forward: true},
			"[[]]":                        {Server: new("other")},
		} {
			if got := fmt.Sprint(pages(t, l, request)); got != want {
				t.Errorf("%v: got %s, want %s", request, got, want)
			}
		}
		if _, err := l.Search(t.Context(), &pb.SearchAuditRequest{PageToken: "what"}); !errors.Is(err, ErrPageToken) {
			t.Errorf("a malformed token gave %v", err)
		}
	})
}

// One chain is idle since the start, and its record must still come after the busy one's.
func TestSearchStopsAtItsReach(t *testing.T) {
	pgtest.Stores(t, func(t *testing.T, place string) {
		l, batch := open(t, place), make([]Entry, reach+100)
		for n := range batch {
			r := &pb.AuditRecord{Time: numbered(n).Record.Time, Kind: Decision, Id: strconv.Itoa(n)}
			batch[n].Record = r
			if n < 3 || n == reach {
				r.Caller = "rare"
			}
		}
		old := batch[10].Record
		old.Id = wire.NewID(old.Time.AsTime())
		batch[20].Record.Id = wire.NewID(dawn.Add(reach * time.Second)) // far from its record
		onChain(t, l, 1, batch[0])
		onChain(t, l, 0, batch[1:]...)

		found := pages(t, l, &pb.SearchAuditRequest{Caller: "rare"})
		if got := fmt.Sprint(found[0], slices.Concat(found[1:]...)); got != fmt.Sprintf("[%d] [2 1 0]", reach) {
			t.Errorf("the pages are %v", found)
		}
		for _, n := range []int{10, 20, 30} {
			if r, _, err := l.Decision(t.Context(), batch[n].Record.Id); err != nil || !r.Time.AsTime().Equal(batch[n].Record.Time.AsTime()) {
				t.Errorf("decision %d was found as %v, %v", n, r, err)
			}
		}
	})
}
