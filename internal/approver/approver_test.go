package approver

import (
	"fmt"
	"strings"
	"testing"

	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func TestPeopleInAllBeyondTheQuorums(t *testing.T) {
	a := &pb.Approval{ApproversNeeded: 2, Quorums: []*pb.Quorum{{Group: "finance", Needed: 1}, {Group: "legal", Needed: 1}}}
	if got := Awaited(a); got != "1 of finance and 1 of legal, 2 people in all" {
		t.Errorf("it awaits %s", got)
	}
	if both := (Person{"first", []string{"finance", "legal"}}); both.Approve(a) || Awaited(a) != "1 more" {
		t.Errorf("after a member of both groups, it awaits %q", Awaited(a))
	}
	if second := (Person{"second", []string{"legal"}}); !second.Approve(a) {
		t.Errorf("it still awaits %s", Awaited(a))
	}
}

func TestThreeApprovers(t *testing.T) {
	a := &pb.Approval{ApproversNeeded: 3, Caller: "agent"}
	for i, name := range []string{"first", "second", "third"} {
		p := Person{Name: name}
		if err := p.CheckApprove(a); err != nil || p.Approve(a) != (i == 2) {
			t.Fatalf("%s: %v (%v)", name, a, err)
		}
		if got := fmt.Sprint(p.CheckApprove(a)); !strings.Contains(got, "three approvers") {
			t.Errorf("%s again: got %s", name, got)
		}
	}
}
