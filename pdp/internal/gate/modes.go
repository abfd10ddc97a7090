package gate

import (
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/state"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// applyBatchMode denies what would ask, in a run that has no person to answer.
func (c *Call) applyBatchMode() {
	if !c.gate.Policy.Approval.NeverAsks() {
		return
	}
	for _, r := range []*ruling{&c.ruling, &c.shadow} {
		if r.effect == engine.Ask {
			r.effect = engine.Deny
			r.addendum = " In this run, no person can be asked."
		}
	}
}

// applyShadowMode turns a decision into an allow that changes nothing. An operator's
// switch or stop is no rule of the policy, and still holds.
func (c *Call) applyShadowMode(d *pb.DecideResponse) *pb.DecideResponse {
	if c.gate.enforces() || c.tool.isSwitchedOff() || c.stop != "" {
		return d
	}
	const rule = engine.RuleShadow
	allowed := &pb.DecideResponse{
		Id: d.Id, Revision: d.Revision, CallId: d.CallId, Effect: pb.EffectAllow, Rule: rule, Rules: []string{rule},
		Reason: "the policy is in shadow mode, and blocks nothing", Risk: d.Risk, Shadow: d,
	}
	d.CallId = ""
	return allowed
}

// enforces is false in shadow mode, which asks nobody and is not stopped by a failing audit log.
func (g *Gate) enforces() bool { return !g.Policy.Shadow }

// realm keeps what shadow mode counts apart from what is enforced.
func (g *Gate) realm() string {
	if g.enforces() {
		return ""
	}
	return state.ShadowRealm
}

func (g *Gate) ownerOf(request *pb.DecideRequest) *state.Owner {
	return state.NewOwner(request.GetPrincipal().GetId(), request.GetSession(), g.realm())
}
