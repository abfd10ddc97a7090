package main

import (
	"strings"
	"testing"

	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func TestWatchOffersOnlyWhatThePersonCanAnswer(t *testing.T) {
	finance := &pb.Quorum{Group: "finance", Needed: 2, Members: []string{"day", "night"}, Approvers: []string{"day"}}
	a := &pb.Approval{State: pb.ApprovalPending, ApproversNeeded: 2, Approvers: []string{"day"}, Quorums: []*pb.Quorum{finance}}
	for me, want := range map[*pb.GetStatusResponse]string{
		{Operator: "Night", Role: "approver"}:                              "y approves, n [COMMENT] denies, s skips",
		{Operator: "other", Role: "approver", Groups: []string{"Finance"}}: "y approves",
		{Operator: "day", Role: "approver"}:                                "You cannot approve it",
		{Operator: "other", Role: "admin"}:                                 "only a member of the group finance",
		{Operator: "night", Role: "viewer"}:                                "your role is viewer",
	} {
		w := watcher{me: me, shown: a}
		got := w.choices()
		if err := w.checkAnswer(a); err != nil {
			got = err.Error()
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("%v: got %q, want %q", me, got, want)
		}
	}
	if got := describeQuorum(finance) + waitsFor(a); got != "finance: 1 of 2 day (listed: day, night), needs 1 of finance, has day" {
		t.Errorf("got %q", got)
	}
}
