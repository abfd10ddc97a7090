package state

import (
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func TestWindowSlides(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		claim := Claim{Spends: counted("a", 2)}
		for i, step := range []struct{ after, wait time.Duration }{{0, 0}, {40, 0}, {10, 10}, {9, 1}, {1, 0}, {0, 40}, {40, 0}, {0, 20}} {
			f.pass(step.after * time.Second)
			f.must(f.Sweep(t.Context()))
			if wait := f.commit(claim).wait(); wait != step.wait*time.Second {
				t.Errorf("call %d must wait %v, want %d s", i, wait, step.wait)
			}
		}
	})
}

func TestAnswersLapse(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		for _, test := range []struct {
			answer Answer
			after  time.Duration
			args   string
			want   string
		}{
			{Answer{Approve: true}, 29 * time.Second, "a", pb.ApprovalUsed},
			{Answer{Approve: true}, 30 * time.Second, "a", pb.ApprovalPending},
			{Answer{}, 29 * time.Second, "a", pb.ApprovalDenied},
			{Answer{}, 30 * time.Second, "a", pb.ApprovalPending},
			{Answer{Approve: true, Grant: 10 * time.Minute}, 599 * time.Second, "b", pb.ApprovalUsed},
			{Answer{Approve: true, Grant: 10 * time.Minute}, 600 * time.Second, "b", pb.ApprovalPending},
		} {
			f.pass(time.Hour)
			test.answer.ID = f.commit(ask("a")).Approval.Id
			f.answer(test.answer)
			f.pass(test.after)
			if got := f.commit(ask(test.args)).Approval.State; got != test.want {
				t.Errorf("%+v: got %s", test, got)
			}
		}
	})
}

func TestSwitchForATime(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.do(func(a Action) error { return a.Switch(&pb.Switch{Tool: "a", Enabled: true}) })
		f.do(func(a Action) error {
			return a.Switch(&pb.Switch{Tool: "a", Until: timestamppb.New(f.now().Add(time.Minute))})
		})
		for _, want := range []bool{false, true} {
			if got := f.Switches().Find(Subject{Tool: "a"}, nil, f.now()); got.GetEnabled() != want {
				t.Errorf("got %v, want enabled to be %v", got, want)
			}
			f.pass(time.Minute)
		}
	})
}

func TestStaleKeysExpire(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		idle, busy := session("idle"), session("busy")
		f.commit(ask("a"))
		f.commit(Claim{Spends: counted("a", 2), Owner: idle, Writes: labelling("a")})
		f.commit(Claim{Owner: busy, Writes: labelling("a")})
		for range 3 {
			f.pass(20 * time.Hour)
			f.must(f.Refresh(t.Context()))
			f.eventually("the feed closes the lapsed approval", func() bool {
				anyLapsed, err := f.look(t.Context())
				return err == nil && !anyLapsed
			})
			f.must(f.Sweep(t.Context()))
			if labels, err := f.labels(busy); err != nil || len(labels) != 1 {
				t.Fatalf("a session in use has the labels %v (%v)", labels, err)
			}
		}
		var rows int
		f.must(f.db.Reader.QueryRow(t.Context(), "SELECT (SELECT count(*) FROM spends) + (SELECT count(*) FROM budgets) + "+
			"(SELECT count(*) FROM memory) + (SELECT count(*) FROM scopes) + (SELECT count(*) FROM approvals)").Scan(&rows))
		if rows != 2 {
			t.Errorf("%d rows are left, want the one label in use and its scope", rows)
		}
	})
}
