package gate

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/internal/engine"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A ruling is an effect with the findings behind it. The first of those speaks for all.
// The zero ruling is less strict than any other.
type ruling struct {
	effect   engine.Effect
	findings []engine.Finding
	// keepsMessage says that the message tells more than the reason, which debug mode would put in its place.
	keepsMessage bool
	// addendum follows the message.
	addendum string
}

func newRuling(effect engine.Effect, rule, reason, message string) ruling {
	return ruling{effect: effect, findings: []engine.Finding{{Rule: rule, Reason: reason, Message: message}}}
}

// rules returns the IDs of the findings, each once.
func (r *ruling) rules() []string { return r.rulesIn(nil) }

func (r *ruling) rulesIn(room []string) []string {
	rules := slices.Grow(room[:0], len(r.findings))
	for i := range r.findings {
		rules = append(rules, wire.UTF8(r.findings[i].Rule))
	}
	return slices.Compact(rules)
}

// join makes r the stricter of the two, or both if they have one effect. It changes no findings in place.
func (r *ruling) join(other ruling) {
	if other.effect > r.effect {
		*r = other
		r.findings = slices.Clone(other.findings)
	} else if other.effect == r.effect && len(other.findings) > 0 {
		r.findings = slices.Concat(r.findings, other.findings)
		engine.SortFindings(r.findings)
		r.findings = slices.Compact(r.findings)
	}
}

// without returns a copy that lacks the findings of some rules. With none left, it is the zero ruling.
func (r *ruling) without(rules []string) ruling {
	kept := slices.DeleteFunc(slices.Clone(r.findings), func(f engine.Finding) bool { return slices.Contains(rules, f.Rule) })
	if len(kept) == 0 {
		return ruling{}
	}
	return ruling{effect: r.effect, findings: kept}
}

// respond turns the final ruling into the decision.
func (c *Call) respond() *pb.DecideResponse {
	d := c.decision
	c.describe(&c.ruling, d)
	if len(c.shadow.findings) > 0 {
		d.Shadow = &pb.DecideResponse{Id: d.Id, Revision: d.Revision}
		c.describe(&c.shadow, d.Shadow)
	}
	d.AskUser = c.leavesToUser()
	if d.AskUser {
		d.ApprovedRules = c.ruling.questions()
	}
	d.CallId = c.Request.GetId()
	c.subject.complete(d)
	c.passed = d.Effect == pb.EffectAllow || d.AskUser
	return d
}

// describe writes a ruling into a decision.
func (c *Call) describe(r *ruling, d *pb.DecideResponse) {
	d.Effect = r.effect.String()
	d.Rules = r.rulesIn(d.Rules)
	d.Rule = d.Rules[0]
	d.Reason = wire.UTF8(r.findings[0].Reason)
	if r.effect == engine.Allow {
		return
	}
	d.Reason = c.masks().Redact(d.Reason) // it may quote an argument
	advice := wire.UTF8(r.findings[0].Message)
	if c.gate.Policy.Debug && !r.keepsMessage {
		advice = d.Reason
	}
	d.Message = wire.Message(d.Effect, d.Rule, d.Id, strings.TrimSpace(advice+r.addendum))
	if d.Rule == engine.RuleError || d.Rule == engine.RuleBudget {
		c.gate.Log.Error("the policy could not be evaluated", "decision", d.Id, "rule", d.Rule, "cause", d.Reason)
	}
}

// denial returns a decision, with an ID of its own, for a request that is not on the usual path.
func (g *Gate) denial(request *pb.DecideRequest, r ruling) *pb.DecideResponse {
	finding := r.findings[0]
	d := wire.Deny(finding.Rule, finding.Reason, finding.Message)
	d.Revision = g.Policy.Revision
	d.CallId = request.GetId()
	return d
}
