package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/interlock/interlock/internal/pgtest"
	"github.com/interlock/interlock/pdp/internal/database"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func listed(t *testing.T, l *Log, request *pb.ListAuditRequest) (all []*pb.ListAuditResponse) {
	t.Helper()
	must(t, l.List(t.Context(), request, func(next *pb.ListAuditResponse) error {
		all = append(all, next)
		return nil
	}))
	return all
}

func keepOnly(t *testing.T, l *Log, records int64) {
	t.Helper()
	must(t, l.db.Write(t.Context(), false, nil, func(ctx context.Context, tx database.Conn) error {
		_, err := trim(ctx, tx, 0, records, 10_000)
		return err
	}))
}

func TestCursorResumesExactly(t *testing.T) {
	pgtest.Stores(t, func(t *testing.T, place string) {
		l := open(t, place)
		spread(t, l, 10, 16)
		before := listed(t, l, &pb.ListAuditRequest{})
		late := numbered(1) // older than all, and on a chain that was not in use
		late.Record.Effect = pb.EffectDeny
		must(t, l.Add(t.Context(), late, true))
		spread(t, l, 16, 18)
		for i, line := range before {
			want := slices.Concat([]string{"1"}, strings.Fields("11 12 13 14 15 16 17")[i:])
			if got := ids(t, l, &pb.ListAuditRequest{Cursor: line.Cursor + "\r\n"}); got != strings.Join(want, " ") {
				t.Errorf("after %s: got %s, want %s", line.Record.Id, got, want)
			}
		}
	})
}

func TestCursorCountsWhatRetentionRemoved(t *testing.T) {
	pgtest.Stores(t, func(t *testing.T, place string) {
		l := open(t, place)
		spread(t, l, 0, 9)
		before := listed(t, l, &pb.ListAuditRequest{})
		keepOnly(t, l, 4)
		for after, want := range map[int]int64{0: 4, 3: 1, 4: 0} {
			if got := listed(t, l, &pb.ListAuditRequest{Cursor: before[after].Cursor}); len(got) != 4 || got[0].Missed != want || got[1].Missed != 0 {
				t.Errorf("after %d: got %v, want %d missed", after, got, want)
			}
		}
		if got := listed(t, l, &pb.ListAuditRequest{Cursor: before[0].Cursor, Tool: "none"}); len(got) != 1 || got[0].Record != nil || got[0].Missed != 4 {
			t.Errorf("with no record to send: got %v", got)
		}
	})
}

func TestRetentionOvertakesASlowReader(t *testing.T) {
	l := open(t, t.TempDir())
	const records = pageSize + 100
	for n := range records {
		must(t, l.Add(t.Context(), numbered(n), n == records-1))
	}
	var sent, missed int64
	must(t, l.List(t.Context(), &pb.ListAuditRequest{}, func(next *pb.ListAuditResponse) error {
		if sent == 0 {
			keepOnly(t, l, 10)
		}
		sent++
		missed += next.Missed
		return nil
	}))
	if missed != 90 || sent+missed != records {
		t.Errorf("%d were sent and %d missed", sent, missed)
	}
}

func TestWrongCursor(t *testing.T) {
	pgtest.Stores(t, func(t *testing.T, place string) {
		l, other := open(t, place), open(t, t.TempDir())
		spread(t, l, 0, 6)
		spread(t, other, 1, 20)
		own, foreign := listed(t, l, &pb.ListAuditRequest{})[2].Cursor, listed(t, other, &pb.ListAuditRequest{})
		for cursor, want := range map[string]string{
			"7": "not the whole", own[:len(own)-4]: "not the whole", foreign[0].Cursor: "another log", foreign[18].Cursor: "another log",
		} {
			if err := l.List(t.Context(), &pb.ListAuditRequest{Cursor: cursor}, nil); !errors.Is(err, ErrCursor) || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %s", cursor, err, want)
			}
		}
	})
}

func TestRolesComeFromAnyEvidence(t *testing.T) {
	pgtest.Stores(t, func(t *testing.T, place string) {
		l, roles := open(t, place), []string{"dev", "a\nb"}
		long := strings.Repeat("a", maxEvidence)
		for n, evidence := range []*Evidence{{Roles: roles}, {Roles: roles, Bare: true}, {Roles: roles, Cwd: long}, {Roles: append(roles, long)}, {Bare: true}} {
			e := numbered(n)
			e.Record.Stage, e.Record.Effect, e.Evidence = "tool", pb.EffectDeny, evidence
			must(t, l.Add(t.Context(), e, true))
		}
		var got []string
		for _, line := range listed(t, l, &pb.ListAuditRequest{}) {
			got = append(got, strings.Join(line.Record.Roles, ","))
		}
		if want := []string{"dev,a\nb", "dev,a\nb", "dev,a\nb", "dev,a\nb,…", ""}; !slices.Equal(got, want) {
			t.Errorf("got %.40q", got)
		}
		var withEvidence []string
		must(t, l.Decisions(t.Context(), func(e Entry) error {
			withEvidence = append(withEvidence, e.Record.Id)
			return nil
		}, func(float64) {}))
		for e, err := range l.Stopped(t.Context()) {
			must(t, err)
			withEvidence = append(withEvidence, e.Record.Id)
		}
		if _, bare, err := l.Decision(t.Context(), "1"); err != nil || bare.Evidence != nil || fmt.Sprint(withEvidence) != "[0 2 3 3 2 0]" {
			t.Errorf("got %v (%v), and the decisions %s", bare, err, withEvidence)
		}
	})
}
