package state

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/interlock/interlock/internal/approver"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// An Answer is what one person says to an approval.
type Answer struct {
	ID, Operator, Comment string
	Approve               bool
	// Groups are those that the operator's credential names.
	Groups []string
	// Grant also answers the same rules for the subject's further calls, for so long.
	Grant time.Duration
}

// Why an answer is refused.
var (
	ErrNotPending = errors.New("the approval is no longer pending")
	ErrNotAllowed = errors.New("the answer is not allowed")
)

// Answer takes an answer, and returns the approval after it.
func (act Action) Answer(answer Answer) (*pb.Approval, error) {
	c := act.c
	a, err := loadOne(c.ctx, c.Conn, c.now, answer.ID)
	if err != nil {
		return nil, err
	}
	if a.State != pb.ApprovalPending {
		return nil, fmt.Errorf("%w: its state is %s", ErrNotPending, a.State)
	}
	if err := answer.check(a); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNotAllowed, err)
	}
	a.Comment = answer.Comment
	if !answer.Approve {
		a.State, a.DeniedBy = pb.ApprovalDenied, answer.Operator
	} else if answer.person().Approve(a) {
		a.State = pb.ApprovalApproved
		if err := act.carryOut(a, answer); err != nil {
			return nil, err
		}
	}
	if a.State != pb.ApprovalPending {
		a.Deadline = timestamppb.New(c.now.Add(a.Validity.AsDuration()))
	}
	return a, c.save(a, a.State != pb.ApprovalUsed)
}

func (answer Answer) person() approver.Person {
	return approver.Person{Name: answer.Operator, Groups: answer.Groups}
}

func (answer Answer) check(a *pb.Approval) error {
	switch {
	case !answer.Approve:
		return answer.person().CheckDeny(a)
	case answer.Grant > 0:
		return cmp.Or(answer.person().CheckApprove(a), approver.CheckGrant(a))
	default:
		return answer.person().CheckApprove(a)
	}
}

// carryOut does what an approval gives beyond its own call.
func (act Action) carryOut(a *pb.Approval, answer Answer) error {
	switch {
	case a.Kind == pb.KindEnable:
		a.State = pb.ApprovalUsed
		return act.Switch(&pb.Switch{
			Tool: a.Tool, Server: &a.Server, Caller: &a.Caller, Enabled: true, Operator: answer.Operator,
			Until: timestamppb.New(act.c.now.Add(cmp.Or(answer.Grant, a.EnablesFor.AsDuration()))),
		})
	case answer.Grant > 0:
		return cmp.Or(act.c.grant(a, answer.Operator, act.c.now.Add(answer.Grant)), act.c.releaseGranted(a))
	default:
		return nil
	}
}
