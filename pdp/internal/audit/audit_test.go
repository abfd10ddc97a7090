package audit

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"sync"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/interlock/interlock/internal/leaktest"
	"github.com/interlock/interlock/internal/pgtest"
	"github.com/interlock/interlock/pdp/internal/database"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func TestMain(m *testing.M) { leaktest.Main(m, pgtest.Stop) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, place string) *Log {
	t.Helper()
	l, err := Open(place, slog.Default())
	must(t, err)
	t.Cleanup(func() { must(t, l.Close()) })
	return l
}

var dawn = time.Now().Add(-time.Hour)

// numbered is a decision with n as its ID and its time.
func numbered(n int) Entry {
	return Entry{Evidence: &Evidence{Schema: "{}"}, Record: &pb.AuditRecord{
		Time: timestamppb.New(dawn.Add(time.Duration(n) * time.Second)), Kind: Decision, Id: fmt.Sprint(n), Rules: []string{"all", fmt.Sprint("mod.", n%3)},
	}}
}

// spread writes the decisions from one number up to another, on three chains if there can be several.
func spread(t *testing.T, l *Log, from, to int) {
	t.Helper()
	for n := from; n < to; n++ {
		w := writer{}
		if l.db.OnServer() {
			w.on[routine] = int64(n % 3)
		}
		_, err := w.write(t.Context(), l.db, false, batchOf([]Entry{numbered(n)}))
		must(t, err)
	}
}

func ids(t *testing.T, l *Log, request *pb.ListAuditRequest) string {
	t.Helper()
	var all []string
	must(t, l.List(t.Context(), request, func(next *pb.ListAuditResponse) error {
		r := next.Record
		all = append(all, r.Id+r.Outcome)
		return nil
	}))
	return strings.Join(all, " ")
}

func verified(t *testing.T, l *Log, noted string) *pb.VerifyAuditResponse {
	t.Helper()
	result, err := l.Verify(t.Context(), noted)
	must(t, err)
	return result
}

func TestChainsReadAsOneLog(t *testing.T) {
	pgtest.Stores(t, func(t *testing.T, place string) {
		l := open(t, place)
		spread(t, l, 0, 8)
		for range 2 {
			must(t, l.Add(t.Context(), Entry{Record: &pb.AuditRecord{Time: timestamppb.Now(), Kind: Outcome, Id: "7", Outcome: "ok"}}, true))
		}
		for want, request := range map[string]*pb.ListAuditRequest{
			"0 1 2 3 4 5 6 7ok": {}, "4 5 6 7ok": {Last: 4}, "1 4 7ok": {Rule: "mod.1", Last: 9}, "": {Rule: "mod"},
			"6 7ok": {Since: numbered(6).Record.Time}, "3": {Id: "3", Kind: Decision},
		} {
			if got := ids(t, l, request); got != want {
				t.Errorf("%v: got %q, want %q", request, got, want)
			}
		}
		var recalled string
		must(t, l.Decisions(t.Context(), func(e Entry) error {
			recalled += e.Record.Id + e.Evidence.Schema
			return nil
		}, func(float64) {}))
		if _, e, err := l.Decision(t.Context(), "5"); err != nil || e.Evidence.Schema != "{}" || recalled != "0{}1{}2{}3{}4{}5{}6{}7{}" {
			t.Errorf("got %v (%v), and the decisions %s", e, err, recalled)
		}
	})
}

func TestFollowMissesNothing(t *testing.T) {
	pgtest.Stores(t, func(t *testing.T, place string) {
		const writers, each = 3, 40
		var group sync.WaitGroup
		defer group.Wait()
		for w := range writers {
			l := open(t, place)
			group.Go(func() {
				for n := range each {
					if err := l.Add(t.Context(), numbered(w*each+n), true); err != nil {
						t.Error(err)
					}
				}
			})
		}
		l, seen, enough := open(t, place), map[string]bool{}, errors.New("enough")
		err := l.List(t.Context(), &pb.ListAuditRequest{Follow: true}, func(next *pb.ListAuditResponse) error {
			r := next.Record
			if seen[r.Id] {
				return fmt.Errorf("%s came twice", r.Id)
			}
			seen[r.Id] = true
			if len(seen) == writers*each {
				return enough
			}
			return nil
		})
		if result := verified(t, l, ""); !errors.Is(err, enough) || result.Fault != "" || result.Records != writers*each {
			t.Errorf("following gives %v, and verifying %v", err, result)
		}
	})
}

func TestWritersDoNotWaitForEachOther(t *testing.T) {
	place := pgtest.URL(t)
	slow, quick := open(t, place), open(t, place)
	must(t, slow.db.Write(t.Context(), false, nil, func(ctx context.Context, tx database.Conn) error {
		_, err := new(writer).add(ctx, tx, batchOf([]Entry{numbered(0)}))
		return errors.Join(err, quick.Add(ctx, numbered(1), true))
	}))
	if result := verified(t, quick, ""); result.Records != 2 || strings.Count(result.Head, ",") != 1 || verified(t, quick, result.Head).Fault != "" {
		t.Errorf("got %v, want two chains", result)
	}
}

func TestCommitInDoubtIsNotRepeated(t *testing.T) {
	pgtest.Stores(t, func(t *testing.T, place string) {
		l, w, batch := open(t, place), new(writer), []Entry{numbered(0), numbered(1), numbered(2)}
		_, err := w.write(t.Context(), l.db, false, batchOf(batch[:2]))
		must(t, err)
		for _, step := range []struct{ from, want int }{{0, 2}, {2, 1}} {
			w.doubtful = 2
			if step.from > 0 { // this one never arrived
				w.last.head++
			}
			if written, err := w.write(t.Context(), l.db, false, batchOf(batch[step.from:])); written != step.want {
				t.Errorf("%d are written (%v), want %d", written, err, step.want)
			}
		}
		if got := ids(t, l, nil); got != "0 1 2" {
			t.Errorf("the log holds %s", got)
		}
	})
}

func TestAnyTextIsKept(t *testing.T) {
	pgtest.Stores(t, func(t *testing.T, place string) {
		l, e := open(t, place), numbered(0)
		e.Record.Tool, e.Record.Rules = "a\x00\U0010fe00\\", []string{"\xff"}
		must(t, l.Add(t.Context(), e, true))
		if got := ids(t, l, &pb.ListAuditRequest{Tool: e.Record.Tool}); got != "0" || verified(t, l, "").Fault != "" {
			t.Errorf("found %q, and verifying gives %v", got, verified(t, l, ""))
		}
	})
}

func TestRetentionTakesTheOldest(t *testing.T) {
	pgtest.Stores(t, func(t *testing.T, place string) {
		l := open(t, place)
		spread(t, l, 0, 10)
		for _, step := range []struct {
			keep Retention
			want string
		}{{Retention{2 * time.Hour, 10}, "0 1 2 3 4 5 6 7 8 9"}, {Retention{2 * time.Hour, 5}, "5 6 7 8 9"}, {Retention{time.Minute, 5}, ""}} {
			l.Retain(step.keep)
			l.trim()
			if got, result := ids(t, l, nil), verified(t, l, ""); got != step.want || result.Fault != "" {
				t.Errorf("%v left %q, and verifying gives %v", step.keep, got, result)
			}
		}
		var schemas int
		must(t, l.db.Reader.QueryRow(t.Context(), "SELECT count(*) FROM schemas").Scan(&schemas))
		if schemas > 0 {
			t.Errorf("%d schemas outlive their records", schemas)
		}
	})
}

func TestTamperingWithAnyChainIsFound(t *testing.T) {
	const second = " WHERE sequence / 100000000000000 = 1"
	for statement, want := range map[string]string{
		"UPDATE audit SET tool = 'x'" + second:                                       "record 100000000000001 has been changed",
		"DELETE FROM audit WHERE id = '1'":                                           "record 100000000000001 is missing",
		"DELETE FROM audit WHERE id = '5'":                                           "ends at record 200000000000001",
		"UPDATE audit SET sequence = sequence + 100000000000000 * 5" + second:        "ends at record 100000000000000",
		"DELETE FROM chain WHERE head = 100000000000002":                             "2 records are in no chain",
		"DELETE FROM chain WHERE head = 100000000000002; DELETE FROM audit" + second: "no record has the hash",
	} {
		place := pgtest.URL(t)
		l := open(t, place)
		spread(t, l, 0, 6)
		noted := verified(t, l, "").Head
		must(t, pgtest.Exec(place, statement))
		if !strings.Contains(verified(t, l, noted).Fault, want) {
			t.Errorf("%s: got %v, want %q", statement, verified(t, l, noted), want)
		}
	}
}
