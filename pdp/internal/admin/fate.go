package admin

import (
	"context"
	"fmt"
	"strings"

	"github.com/interlock/interlock/internal/approver"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// standingOf says what an operator can do about an approval, or what has become of its call.
func (s *Service) standingOf(ctx context.Context, a *pb.Approval, operator Operator) *pb.ApprovalStanding {
	standing := new(pb.ApprovalStanding)
	if a.State != pb.ApprovalPending {
		var outcome string
		if last := a.LastDecision; last.GetEffect() == pb.EffectAllow {
			outcome, _ = s.Audit.Outcome(ctx, last.Id) // if the log cannot be read, none is known
		}
		fate, sequel := fateOf(a, outcome)
		standing.Fate, standing.Story = fate, strings.TrimSpace(answerTo(a)+" "+sequel)
		return standing
	}
	person := approver.Person{Name: operator.Name, Groups: operator.Groups}
	if operator.Role < Approver {
		standing.WhyNoAnswer = "your role can see this call, but cannot answer it"
	} else if err := person.CheckDeny(a); err != nil {
		standing.WhyNoAnswer = err.Error()
	}
	standing.WhyNoApproval = standing.WhyNoAnswer
	if err := person.CheckApprove(a); err != nil && standing.WhyNoAnswer == "" {
		standing.WhyNoApproval = err.Error()
	}
	standing.TakesGrant = approver.CheckGrant(a) == nil
	return standing
}

// answerTo says what people have said to an approval that is no longer pending, if anything.
func answerTo(a *pb.Approval) string {
	switch {
	case a.State == pb.ApprovalDenied:
		return "Denied by " + a.DeniedBy + "."
	case a.State == pb.ApprovalTimeout:
		return "It was not answered in time."
	case a.State == pb.ApprovalGranted:
		return "Answered by a grant from " + strings.Join(a.GrantedBy, " and ") + "."
	case a.State == pb.ApprovalCancelled && a.LastDecision.GetEffect() == pb.EffectAllow:
		return "The call no longer needed this approval."
	case len(a.Approvers) > 0 && approver.Awaited(a) == "":
		return "Approved by " + strings.Join(a.Approvers, " and ") + "."
	default:
		return "Withdrawn before it had its answer."
	}
}

// fateOf takes the outcome of the call's last decision, if one is on record.
func fateOf(a *pb.Approval, outcome string) (fate, sentence string) {
	last := a.LastDecision
	switch {
	case a.Kind == pb.KindEnable && a.State == pb.ApprovalUsed:
		return "enabled", "The tool was enabled for this caller."
	case last.GetEffect() == pb.EffectDeny:
		return "not_run", fmt.Sprintf("The call did not run: %s.", strings.TrimSuffix(last.Reason, "."))
	case last.GetEffect() == pb.EffectAsk:
		return "asked_again", "The call then met another question, which has an approval of its own."
	case outcome == "ok":
		return "ran", "The call ran."
	case outcome == "error":
		return "failed", "The call ran, and the tool reported an error."
	case outcome == "cancelled":
		return "passed", "The call was let through and then cancelled, so it may not have run."
	case last != nil || a.State == pb.ApprovalUsed:
		return "passed", "The call was let through. No outcome is on record."
	case a.State == pb.ApprovalApproved || a.State == pb.ApprovalGranted:
		return "waiting", "The call has not run: its agent has not come back for the answer."
	case a.State == pb.ApprovalExpired:
		return "not_run", "The call did not run: its agent did not come back in time."
	default:
		return "not_run", "The call did not run."
	}
}
