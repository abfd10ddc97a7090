package gate

// These are the rules that must be in Go: each is about the state, an operator or a failure, which
// no Rego sees. All other rules are in the library, under policies.

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/internal/catalog"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/state"
	"github.com/interlock/interlock/pdp/internal/value"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// The IDs that other code goes by.
const (
	RuleRate             = "rate.limit"
	RuleStop             = "operator.stop"
	RuleApproved         = "approval.approved"
	RuleGranted          = "approval.granted"
	RuleDenied           = "approval.denied"
	RuleTimeout          = "approval.timeout"
	RuleApprovalLimit    = "approval.limit"
	RuleStateUnavailable = "state.unavailable"
	RuleDataMissing      = "data.missing"
)

func allow(rule, reason string) ruling { return newRuling(engine.Allow, rule, reason, "") }

func deny(rule, reason, message string) ruling { return newRuling(engine.Deny, rule, reason, message) }

// Before the engine.

func invalidCall(cause string) ruling {
	r := deny(wire.RuleInvalid, cause, wire.Correct(cause))
	r.keepsMessage = true
	return r
}

func stopped(by string) ruling {
	return deny(RuleStop, by, "An operator has stopped this. Do not try again, and tell the user.")
}

func toolDisabled(by string) ruling {
	return deny(catalog.RuleDisabled, by, "This tool is not available.")
}

func toolChanged() ruling {
	return deny("tool.changed", catalog.ReasonChanged, "This tool has changed, and is not available until a person accepts that.")
}

// toolRequest decides an agent's request for a tool. That is the guard's own business, so no Rego sees it.
func toolRequest(status catalog.Status, isRequestable bool) ruling {
	const rule = "tool.request"
	switch {
	case isRequestable:
		reason := strings.TrimSuffix("the agent asks for a disabled tool: "+status.DisabledBy, ": ")
		return newRuling(engine.Ask, rule, reason, "A person must enable this tool.")
	case status.DisabledBy == "" && status.Hidden() == "":
		return allow(rule, "the tool is enabled")
	default:
		return deny(rule, "the tool cannot be requested", "There is no such tool to request.")
	}
}

// Obligations.

func badObligation(cause error) ruling {
	return deny(engine.RuleError, cause.Error(), "The policy could not be evaluated for this call.")
}

func rowsNotCapped(maxRows int64, cause error) ruling {
	return deny("sql.max_rows", fmt.Sprintf("the query cannot be capped at %d rows: %v", maxRows, cause),
		fmt.Sprintf("End the query with a plain LIMIT of at most %d.", maxRows))
}

// needsRewrite objects to a call that passes only in a form that may not be the one to run.
func needsRewrite(effect engine.Effect) ruling {
	return newRuling(effect, "call.rewrite", "the call passes only with changes, such as a row limit or a search that leaves out what is forbidden",
		`It passes only with changed arguments. Narrow it: a smaller folder, a LIMIT, or a path without "..".`)
}

// Memory, budgets and approvals.

func dataMissing(name string) ruling {
	return deny(RuleDataMissing, fmt.Sprintf("the rules read data.%s, and nothing has been put there: see `interlock data put`", name),
		"The policy lacks data that it needs for this call. Tell the user.")
}

func memoryLimit(reason string) ruling {
	return deny("memory.limit", reason, "It is past a limit: "+reason+".")
}

func overBudget(b *budget, terms engine.Spend, excess *state.Excess) ruling {
	r := ruling{effect: engine.Deny, findings: []engine.Finding{terms.Finding}}
	f := &r.findings[0]
	use := fmt.Sprintf("%s is spent for %.200s, and %s more would exceed %s", value.Decimal(excess.Spent), b.Name, value.Decimal(b.Amount), value.Decimal(terms.Limit))
	if b.Per > 0 {
		use += " in " + b.Per.String()
	}
	f.Reason = strings.TrimPrefix(f.Reason+": "+use, ": ")
	f.Message = cmp.Or(f.Message, "The call would exceed a budget.")
	if terms.Asks {
		r.effect = engine.Ask
	}
	return r
}

func rateLimited(t *catalog.Tool, wait time.Duration) ruling {
	return deny(RuleRate, "the caller has used up the tool's rate_limit of "+t.Rate.Text,
		fmt.Sprintf("The tool's rate limit is used up. Retry in %.0f s.", math.Ceil(wait.Seconds())))
}

func tooManyApprovals(cause error) ruling {
	return deny(RuleApprovalLimit, cause.Error(), "Too many calls are waiting for approval. Try again later.")
}

func askedBy(ask ruling) string { return " (asked by " + strings.Join(ask.rules(), ", ") + ")" }

func resumed(ask ruling) ruling {
	return allow("approval.resumed", "an earlier round of the call was approved"+askedBy(ask))
}

// stillPending is the ask that an approval was made for, once a wait for it has ended.
func stillPending(a *pb.Approval) ruling {
	r := ruling{effect: engine.Ask, keepsMessage: true}
	for _, rule := range a.Rules {
		r.findings = append(r.findings, engine.Finding{
			Rule: rule, Reason: a.Reason, Message: "The approval is pending, and the call has not run. Retry it with the same arguments.",
		})
	}
	return r
}

// answered returns what becomes of an ask, by its approval.
func answered(ask ruling, a *pb.Approval, byGrant bool) ruling {
	approvers := strings.Join(a.Approvers, " and ")
	switch {
	case a.State == pb.ApprovalPending:
		return ask
	case a.State == pb.ApprovalUsed && byGrant:
		return allow(RuleGranted, approvers+" granted the use of this tool for a time"+askedBy(ask))
	case a.State == pb.ApprovalUsed:
		return allow(RuleApproved, "approved by "+approvers+askedBy(ask))
	case a.State == pb.ApprovalDenied:
		return deny(RuleDenied, "denied by "+a.DeniedBy+askedBy(ask), strings.TrimSpace("A person said no. "+a.Comment))
	default:
		return deny(RuleTimeout, "nobody answered in time"+askedBy(ask),
			fmt.Sprintf("It needed a person's approval (%s), and nobody answered within %.0f s. Tell the user: to approve next time, "+
				"keep `interlock approvals watch` running in another terminal.",
				strings.Join(a.Rules, ", "), a.Deadline.AsTime().Sub(a.Created.AsTime()).Seconds()))
	}
}

func cancelled() ruling {
	return deny("call.cancelled", "the call was cancelled while it waited for approval", "")
}

// Failures.

func stateFailed(cause error) ruling {
	return deny(RuleStateUnavailable, "the state failed: "+cause.Error(), "The call could not be decided. Try again later.")
}

func notRecorded(cause error) ruling {
	return deny("audit.unavailable", cause.Error(), "The call could not be recorded. Try again later.")
}

func givenUp() ruling {
	return deny("pdp.unavailable", "the call was given up while it waited for memory", "Try again later.")
}

func panicked(cause any) ruling {
	return deny(engine.RuleError, fmt.Sprint("panic: ", cause), "The call could not be decided.")
}
