package state

import (
	"cmp"
	"context"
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
	// Grant also approves the subject's further calls for so long.
	Grant time.Duration
}

// Why an answer is refused.
var (
	ErrNotPending = errors.New("the approval is no longer pending")
	ErrNotAllowed = errors.New("the answer is not allowed")
)

// Answer records an answer durably, and returns the approval after it.
func (s *Store) Answer(ctx context.Context, answer Answer) (a *pb.Approval, err error) {
	err = s.write(ctx, true, func(c *change) (err error) {
		if a, err = loadOne(ctx, c.Conn, c.now, answer.ID); err != nil {
			return err
		}
		if err := answer.check(a); err != nil {
			return err
		}
		if a.Comment = answer.Comment; !answer.Approve {
			a.State, a.DeniedBy = pb.ApprovalDenied, answer.Operator
		} else if a.Approvers = append(a.Approvers, answer.Operator); len(a.Approvers) >= int(a.ApproversNeeded) {
			a.State = pb.ApprovalApproved
			if err := c.grant(a, answer); err != nil {
				return err
			}
		}
		if a.State != pb.ApprovalPending {
			a.Deadline = timestamppb.New(c.now.Add(a.Validity.AsDuration()))
		}
		return c.save(a, a.State != pb.ApprovalUsed)
	})
	if err == nil && a.Kind == pb.KindEnable {
		err = s.Refresh(ctx)
	}
	return a, err
}

func (answer Answer) check(a *pb.Approval) error {
	switch {
	case a.State != pb.ApprovalPending:
		return fmt.Errorf("%w: its state is %s", ErrNotPending, a.State)
	case !answer.Approve || a.ApproversNeeded < 2:
		return nil
	case answer.Operator == a.Caller:
		return fmt.Errorf("%w: the call needs two approvers, neither of them the caller", ErrNotAllowed)
	case slices.Contains(a.Approvers, answer.Operator):
		return fmt.Errorf("%w: the call needs two approvers, and %s has approved it already", ErrNotAllowed, answer.Operator)
	case answer.Grant > 0 && a.Kind != pb.KindEnable:
		return fmt.Errorf("%w: each call needs two approvers, so the tool takes no grant", ErrNotAllowed)
	default:
		return nil
	}
}

// grant carries out what an approval gives beyond its own call.
func (c *change) grant(a *pb.Approval, answer Answer) error {
	switch {
	case a.Kind == pb.KindEnable:
		a.State = pb.ApprovalUsed
		return c.setSwitch(&pb.Switch{
			Tool: a.Tool, Server: &a.Server, Caller: &a.Caller, Enabled: true, Operator: answer.Operator,
			Until: timestamppb.New(c.now.Add(cmp.Or(answer.Grant, a.EnablesFor.AsDuration()))),
		})
	case answer.Grant > 0:
		return cmp.Or(c.exec("DELETE FROM grants WHERE caller = $1 AND server = $2 AND tool = $3 AND kind = $4", a.Caller, a.Server, a.Tool, a.Kind),
			c.exec("INSERT INTO grants VALUES ($1, $2, $3, $4, $5, $6, $7)",
				a.Caller, a.Server, a.Tool, a.Kind, c.now.Add(answer.Grant).UnixNano(), a.Id, answer.Operator))
	default:
		return nil
	}
}
