// Package approver says who may answer an approval, and whom it still waits for. The state
// enforces that, and the commands use it to offer only what can be done.
package approver

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	pb "github.com/interlock/interlock/proto/interlock/v1"
)

var groupName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_.-]*$`)

// IsGroup reports whether a group can have a name. Letter case does not tell groups apart.
func IsGroup(name string) bool { return groupName.MatchString(name) }

// A Person is an operator, with the groups that their credential names.
type Person struct {
	Name   string
	Groups []string
}

func (p Person) is(name string) bool { return samePerson(name, p.Name) }

func (p Person) isIn(q *pb.Quorum) bool {
	isThatGroup := func(group string) bool { return IsGroup(group) && strings.EqualFold(group, q.Group) }
	return slices.ContainsFunc(q.Members, p.is) || slices.ContainsFunc(p.Groups, isThatGroup)
}

// CheckDeny returns why the person may not deny a pending approval, or nil.
func (p Person) CheckDeny(a *pb.Approval) error {
	if len(a.Quorums) == 0 || slices.ContainsFunc(a.Quorums, p.isIn) {
		return nil
	}
	var groups []string
	for _, q := range a.Quorums {
		groups = append(groups, q.Group)
	}
	return fmt.Errorf("only a member of the group %s may answer, and %s is not one", strings.Join(groups, " or "), p.Name)
}

// CheckApprove is the same for approving it.
func (p Person) CheckApprove(a *pb.Approval) error {
	if err := p.CheckDeny(a); err != nil {
		return err
	}
	switch earlier := slices.IndexFunc(a.Approvers, p.is); {
	case p.is(a.Caller) && a.ApproversNeeded < 2:
		return fmt.Errorf("%s is the caller, so another person must approve. If the caller is an agent of yours, give it a name of its own", a.Caller)
	case p.is(a.Caller):
		return fmt.Errorf("the call needs %s, none of them the caller", needs(a))
	case earlier >= 0:
		return fmt.Errorf("the call needs %s, and %s has approved it already", needs(a), a.Approvers[earlier])
	default:
		return nil
	}
}

// CheckGrant returns why an approval cannot be given for a time, or nil.
func CheckGrant(a *pb.Approval) error {
	if a.Kind == pb.KindEnable || a.ApproversNeeded < 2 && len(a.Quorums) == 0 {
		return nil
	}
	return errors.New("each call needs " + needs(a) + ", so the tool takes no grant")
}

// Approve counts the person for each group of theirs, and reports whether the approval now has all that it needs.
func (p Person) Approve(a *pb.Approval) (passes bool) {
	a.Approvers = append(a.Approvers, p.Name)
	for _, q := range a.Quorums {
		if p.isIn(q) {
			q.Approvers = append(q.Approvers, p.Name)
		}
	}
	return Awaited(a) == ""
}

// Awaited says who must still approve, such as "2 of finance and 1 of legal" or "1 more". It is empty if nobody must.
func Awaited(a *pb.Approval) string {
	var parts []string
	most := 0 // of one group: a person can count for several
	for _, q := range a.Quorums {
		if missing := int(q.Needed) - len(q.Approvers); missing > 0 {
			parts = append(parts, fmt.Sprintf("%d of %s", missing, q.Group))
			most = max(most, missing)
		}
	}
	text := strings.Join(parts, " and ")
	switch missing := int(a.ApproversNeeded) - len(a.Approvers); {
	case missing <= most:
		return text
	case text == "":
		return fmt.Sprintf("%d more", missing)
	default:
		return fmt.Sprintf("%s, %d people in all", text, missing)
	}
}

var numbers = map[int32]string{2: "two", 3: "three", 4: "four", 5: "five", 6: "six", 7: "seven", 8: "eight", 9: "nine", 10: "ten"}

// needs says what an approval takes in all.
func needs(a *pb.Approval) string {
	if len(a.Quorums) > 0 {
		whole := &pb.Approval{ApproversNeeded: a.ApproversNeeded}
		for _, q := range a.Quorums {
			whole.Quorums = append(whole.Quorums, &pb.Quorum{Group: q.Group, Needed: q.Needed})
		}
		return Awaited(whole)
	}
	return cmp.Or(numbers[a.ApproversNeeded], strconv.Itoa(int(a.ApproversNeeded))) + " approvers"
}
