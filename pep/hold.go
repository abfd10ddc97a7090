package pep

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/interlock/interlock/internal/wire"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A Hold is a call's wait for a person.
type Hold struct {
	// Approval is the ID that a person answers.
	Approval string
	// Prompt is set if the policy lets the client's own user answer. Show it to
	// them, and give their answer to [Guard.AnswerPrompt].
	Prompt string
}

// hold returns the decision that follows an ask.
func (g *Guard) hold(ctx context.Context, request *pb.DecideRequest, asked *pb.DecideResponse, held func(context.Context, Hold)) *pb.DecideResponse {
	g.log.InfoContext(ctx, "holding a call until a person answers", "tool", logName(request),
		"rule", asked.GetRule(), "run", "interlock approvals approve "+asked.GetApprovalId())
	var beside sync.WaitGroup
	defer beside.Wait()
	waiting, stop := context.WithCancel(ctx)
	defer stop()
	if held != nil {
		beside.Go(func() { held(waiting, Hold{asked.GetApprovalId(), asked.GetApprovalPrompt()}) })
	}
	return g.consult(ctx, request, g.timeout+time.Duration(asked.GetHoldSeconds())*time.Second, func(ctx context.Context) (*pb.DecideResponse, error) {
		response, err := g.decider.AwaitApproval(ctx, &pb.AwaitApprovalRequest{ApprovalId: asked.GetApprovalId(), Call: request})
		return response.GetDecision(), err
	})
}

// discard tidies up after an answer that came when ctx had been cancelled.
func (g *Guard) discard(ctx context.Context, request *pb.DecideRequest, answer *pb.DecideResponse) {
	switch {
	case request.GetStage() != "" || answer.GetId() == "":
	case answer.GetEffect() == pb.EffectAllow:
		g.Report(ctx, answer.GetId(), OutcomeCancelled)
	case answer.GetEffect() == pb.EffectAsk && answer.GetApprovalId() != "":
		// A wait that is cancelled withdraws its approval, and returns only that error.
		_, _ = g.decider.AwaitApproval(ctx, &pb.AwaitApprovalRequest{ApprovalId: answer.GetApprovalId(), Call: request})
	}
}

// RuleCancelled denies a call whose context was cancelled.
// RuleCancelled denies a call whose context has ended.
const RuleCancelled = "call.cancelled"

// consult turns every failure to get a decision into a deny.
func (g *Guard) consult(ctx context.Context, request *pb.DecideRequest, limit time.Duration,
	get func(context.Context) (*pb.DecideResponse, error),
) *pb.DecideResponse {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	answer, err := get(ctx)
	if ctx.Err() != nil {
		err = ctx.Err()
	} else if err == nil {
		err = checkAnswer(answer)
	}
	switch {
	case err == nil:
		return answer
	case request.GetStage() == "output":
		return wire.Deny(RuleUnavailable, "the decision point failed: "+err.Error(),
			"The output was withheld: the policy could not be consulted. What produced it has already run.")
	case errors.Is(ctx.Err(), context.Canceled):
		g.discard(ctx, request, answer)
		return wire.Deny(RuleCancelled, "the call was cancelled before it was allowed", "It was cancelled, and has not run.")
	default:
		return wire.Deny(RuleUnavailable, "the decision point failed: "+err.Error(), "The policy could not be consulted. Try again later.")
	}
}

// AnswerPrompt passes on what the client's user said to a [Hold]'s prompt.
func (g *Guard) AnswerPrompt(ctx context.Context, hold Hold, approve bool) {
	limited, cancel := context.WithTimeout(context.WithoutCancel(ctx), g.timeout) // the answer itself ends the hold
	defer cancel()
	_, err := g.decider.AnswerPrompt(limited, &pb.AnswerPromptRequest{ApprovalId: hold.Approval, Approve: approve, Principal: g.principal(ctx)})
	if err != nil {
		g.log.WarnContext(ctx, "the answer of the client's user was not taken", "approval", hold.Approval, "because", err)
	}
}

// An Outcome is how an allowed call ended.
type Outcome string

// The outcomes.
const (
	OutcomeOK        Outcome = "ok"
	OutcomeError     Outcome = "error"
	OutcomeCancelled Outcome = "cancelled"
)

// Report puts the outcome of a call in the audit log, given its [Decision]'s ID.
func (g *Guard) Report(ctx context.Context, decision string, outcome Outcome) {
	limited, cancel := context.WithTimeout(context.WithoutCancel(ctx), g.timeout)
	defer cancel()
	if _, err := g.decider.ReportOutcome(limited, &pb.ReportOutcomeRequest{DecisionId: decision, Outcome: string(outcome)}); err != nil {
		g.log.WarnContext(ctx, "a call's outcome is not on record", "decision", decision, "because", err)
	}
}
