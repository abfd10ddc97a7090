package state

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/interlock/interlock/internal/wire"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func TestLoginsEnd(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		other := f.replica()
		open := func(ids ...string) string {
			var found []bool
			for _, id := range ids {
				l, err := other.Login(t.Context(), id)
				f.must(err)
				found = append(found, l != nil)
			}
			return fmt.Sprint(found)
		}
		f.do(func(a Action) error { return a.LogIn(Login{ID: "other", Operator: "b"}, time.Hour) })
		for n := range maxLogins + 1 {
			f.pass(time.Second)
			f.do(func(a Action) error { return a.LogIn(Login{ID: fmt.Sprint(n), Operator: "a"}, time.Hour) })
		}
		f.must(act(t, f.Store, func(a Action) error { return a.LogOut("2") }))
		if got := open("other", "0", "1", "2", "unknown"); got != "[true false true false false]" {
			t.Errorf("the sessions are %s", got)
		}
		f.pass(time.Hour)
		if open("20") != "[false]" {
			t.Error("a session has outlived its time")
		}
	})
}

func TestMarks(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		for n, id := range []string{"old", "twice", "twice", "removed"} {
			f.do(func(a Action) error {
				return a.SetMark(&pb.Mark{DecisionId: id, Time: timestamppb.New(time.Unix(int64(n), 0)), Rule: fmt.Sprint("r", n), Comment: "\x00"})
			})
		}
		f.do(func(a Action) error { return a.RemoveMark("removed") })
		all, err := f.Marks(t.Context())
		f.must(err)
		rules, err := f.MarkedRules(t.Context(), time.Unix(1, 0))
		f.must(err)
		if len(all) != 2 || all[0].DecisionId != "old" || all[1].Comment != "\x00" || fmt.Sprint(rules) != "[r2]" {
			t.Errorf("the marks are %v, and the recent ones' rules %v", all, rules)
		}

		f.must(f.write(t.Context(), false, func(c *change) error {
			return c.exec(`WITH RECURSIVE numbers (n) AS (SELECT 3 UNION ALL SELECT n + 1 FROM numbers WHERE n < $1)
				INSERT INTO marks SELECT CAST(n AS text), $2, '', '', '', '', '' FROM numbers`, maxMarks, c.now.UnixNano())
		}))
		for _, want := range []error{nil, nil, ErrMarksFull} { // the two old ones make room
			mark := &pb.Mark{DecisionId: wire.NewID(f.now()), Time: timestamppb.New(f.now())}
			if err := act(t, f.Store, func(a Action) error { return a.SetMark(mark) }); !errors.Is(err, want) {
				t.Errorf("at the limit, got %v, want %v", err, want)
			}
		}
	})
}
