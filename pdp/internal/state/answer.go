package state

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// An Answer is what one person says to an approval.
type Answer struct {
	ID, Operator, Comment string
	Approve               bool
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
	if err := answer.check(a); err != nil {
		return nil, err
	}
	a.Comment = answer.Comment
	if !answer.Approve {
		a.State, a.DeniedBy = pb.ApprovalDenied, answer.Operator
	} else if a.Approvers = append(a.Approvers, answer.Operator); len(a.Approvers) >= int(a.ApproversNeeded) {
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

func (answer Answer) check(a *pb.Approval) error {
	isOperator := func(name string) bool { return samePerson(name, answer.Operator) }
	switch earlier := slices.IndexFunc(a.Approvers, isOperator); {
	case a.State != pb.ApprovalPending:
		return fmt.Errorf("%w: its state is %s", ErrNotPending, a.State)
	case !answer.Approve:
		return nil
	case a.ApproversNeeded < 2 && isOperator(a.Caller):
		return fmt.Errorf("%w: %s is the caller, so another person must approve. If the caller is an agent of yours, give it a name of its own", ErrNotAllowed, a.Caller)
	case a.ApproversNeeded < 2:
		return nil
	case isOperator(a.Caller):
		return fmt.Errorf("%w: the call needs two approvers, neither of them the caller", ErrNotAllowed)
	case earlier >= 0:
		return fmt.Errorf("%w: the call needs two approvers, and %s has approved it already", ErrNotAllowed, a.Approvers[earlier])
	case answer.Grant > 0 && a.Kind != pb.KindEnable:
		return fmt.Errorf("%w: each call needs two approvers, so the tool takes no grant", ErrNotAllowed)
	default:
		return nil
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
		return act.c.grant(a, answer.Operator, act.c.now.Add(answer.Grant))
	default:
		return nil
	}
}
