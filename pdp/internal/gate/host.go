package gate

import (
	"fmt"

	"github.com/interlock/interlock/pdp/internal/engine"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// ruleRewrite objects to a call that passes only in a form that may not be the one to run.
const ruleRewrite = "call.rewrite"

func checkOnRewrite(request *pb.DecideRequest) error {
	if effect := request.GetOnRewrite(); effect != "" && effect != pb.EffectAsk && effect != pb.EffectDeny {
		return fmt.Errorf("on_rewrite must be ask or deny, not %.40q", effect)
	}
	return nil
}

// insist makes a verdict as strict as onRewrite, if the call as it came would do
// more than the rules let it.
func (c *Call) insist(verdict *engine.Verdict, onRewrite string) {
	finding := engine.Finding{
		Rule: ruleRewrite, Reason: "the call passes only with changes, such as a row limit or a search that leaves out what is forbidden",
		Message: "It passes only with changed arguments. Narrow it: a smaller folder, a LIMIT, or a path without \"..\".",
	}
	switch {
	case !c.gathered.Restricted || onRewrite == "" || verdict.Effect == engine.Deny:
	case onRewrite == pb.EffectDeny:
		verdict.Effect, verdict.Findings = engine.Deny, append(verdict.Findings[:0], finding)
	case verdict.Effect == engine.Allow:
		verdict.Effect, verdict.Findings = engine.Ask, append(verdict.Findings[:0], finding)
	}
}

// leavesToUser reports whether the enforcement point's own user settles an ask.
// One person cannot stand in for two.
func leavesToUser(request *pb.DecideRequest, call *Call) bool {
	return request.GetCanAskUser() && call.tool != nil && call.tool.Approvers < 2 && request.GetKind() != pb.KindEnable
}
