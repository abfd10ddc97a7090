package state

import (
	"errors"
	"slices"
	"testing"
	"time"

	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func TestQuorums(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		claim := ask("refund")
		a := claim.Ask.New()
		a.Caller, a.ApproversNeeded = "agent", 2
		a.Quorums = []*pb.Quorum{{Group: "finance", Needed: 2, Members: []string{"First@example.com", "agent"}}, {Group: "legal", Needed: 1}}
		claim.Ask.New = func() *pb.Approval { return a }
		f.commit(claim)
		finance, legal := []string{"FINANCE"}, []string{"legal"}
		for _, step := range []struct {
			Answer
			want string // empty if it is refused
		}{
			{Answer{Operator: "outsider", Approve: true, Groups: []string{"sales"}}, ""},
			{Answer{Operator: "outsider"}, ""},
			{Answer{Operator: "first@example.org", Approve: true}, ""},
			{Answer{Operator: "agent", Approve: true}, ""},
			{Answer{Operator: "first", Approve: true, Grant: time.Hour}, ""},
			{Answer{Operator: "first", Approve: true}, pb.ApprovalPending},
			{Answer{Operator: "FIRST", Approve: true, Groups: finance}, ""},
			{Answer{Operator: "second", Approve: true, Groups: finance}, pb.ApprovalPending},
			{Answer{Operator: "third", Approve: true, Groups: legal}, pb.ApprovalApproved},
		} {
			step.ID = a.Id
			var after *pb.Approval
			err := act(t, f.Store, func(act Action) (err error) {
				after, err = act.Answer(step.Answer)
				return err
			})
			if after.GetState() != step.want || errors.Is(err, ErrNotAllowed) != (step.want == "") {
				t.Fatalf("%+v: got %v (%v)", step, after, err)
			}
		}
	})
}

func TestLoginKeepsItsGroups(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		groups := []string{"finance", "legal"}
		f.do(func(a Action) error { return a.LogIn(Login{ID: "1", Operator: "a", Groups: groups}, time.Hour) })
		if login, err := f.Login(t.Context(), "1"); err != nil || !slices.Equal(login.Groups, groups) {
			t.Errorf("got %v (%v)", login, err)
		}
	})
}
