package gate

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/state"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// asksOfRun reports whether the ruling asks about running a tool, and not about enabling it or about a text.
func (c *Call) asksOfRun() bool {
	return c.ruling.effect == engine.Ask && c.tool.Tool != nil && !isToolRequest(c.Request)
}

// leavesToUser reports whether the enforcement point's own user settles an ask.
// One person cannot stand in for two, or for a group.
func (c *Call) leavesToUser() bool {
	return c.asksOfRun() && c.Request.GetCanAskUser() && c.takesAnyone()
}

// takesAnyone reports whether any one person can answer the ruling.
func (c *Call) takesAnyone() bool {
	approvers, quorums := c.quorums()
	return approvers == 1 && quorums == nil
}

// quorums returns how many people must approve, and from which groups.
func (c *Call) quorums() (approvers int32, quorums []*pb.Quorum) {
	needed := map[string]int32{c.tool.Group: c.tool.Approvers}
	for _, f := range c.ruling.findings {
		needed[f.Group] = max(needed[f.Group], f.Approvers, 1)
	}
	for _, group := range slices.Sorted(maps.Keys(needed)) {
		approvers = max(approvers, needed[group])
		if group != "" {
			quorums = append(quorums, &pb.Quorum{Group: group, Needed: needed[group], Members: c.gate.Policy.Approval.Groups[group]})
		}
	}
	return approvers, quorums
}

// isApprovedEarlier reports whether the call is a further round, and people have answered each rule that asks.
func (c *Call) isApprovedEarlier() bool {
	earlier := c.Request.GetResumes()
	isNew := func(question string) bool { return !slices.Contains(earlier.GetApprovedRules(), question) }
	if earlier == nil || !c.asksOfRun() || !c.takesAnyone() && !c.gate.hasCounted(c.Request) {
		return false
	}
	return !slices.ContainsFunc(c.ruling.questions(), isNew)
}

// ask binds an approval to the rules too, so that a person is asked again if the
// call has become objectionable in another way.
func (c *Call) ask() *state.Ask {
	t, s := &c.tool, c.tool.Subject(c.Request)
	kind, args := t.Kind, t.args.AppendSorted(nil)
	if isToolRequest(c.Request) {
		kind, args = pb.KindEnable, nil // its only argument is the agent's reason
	}
	questions := c.ruling.questions()
	approvers, quorums := c.quorums()
	bound := append([]string{kind, s.Caller, s.Server, s.Tool, t.cwd, string(args), fmt.Sprint(approvers)}, questions...)
	for _, q := range quorums {
		bound = append(bound, fmt.Sprint(q.Needed, " of ", q.Group))
	}
	if c.context.Len() > 0 {
		bound = append(bound, string(c.context.AppendSorted(nil)))
	}
	return &state.Ask{
		Digest:    state.NewKey(bound...),
		Session:   c.Request.GetSession(),
		Decision:  c.decision.Id,
		Questions: questions,
		Kind:      kind,
		Grantable: c.takesAnyone() && kind != pb.KindEnable,
		Timeout:   c.gate.Policy.Approval.Timeout,
		New:       func() *pb.Approval { return c.newApproval(kind, s) },
	}
}

func (c *Call) newApproval(kind string, s state.Subject) *pb.Approval {
	t, settings, masks := &c.tool, &c.gate.Policy.Approval, c.gate.Masker.For(c.Request)
	a := &pb.Approval{
		Id: wire.NewID(time.Now()), Kind: kind, Caller: wire.UTF8(s.Caller), Server: wire.UTF8(s.Server), Tool: wire.UTF8(s.Tool),
		Session: wire.UTF8(c.Request.GetSession()), Cwd: wire.UTF8(t.cwd), ArgsJson: masks.Redact(string(t.args.AppendJSON(nil))),
		Rules: c.ruling.rules(), Questions: c.ruling.questions(), Reason: masks.Redact(c.ruling.reasons()),
		Risk: t.gathered.Risk, DecisionId: c.decision.Id, Validity: durationpb.New(settings.Validity),
		ClientMayAnswer: settings.Elicitation && c.takesAnyone() && t.DisabledBy == "",
	}
	a.ApproversNeeded, a.Quorums = c.quorums()
	switch kind {
	case pb.KindEnable:
		a.EnablesFor = durationpb.New(settings.Enable)
	case pb.KindTool:
		a.Aliases = c.gate.Policy.Aliases(c.Request.GetServer(), s.Tool)
	}
	return a
}

// takeAnswer gives a call that asks what follows from its approval.
func (c *Call) takeAnswer(a *pb.Approval, byGrant bool) {
	d := c.decision
	d.ApprovalId = a.Id
	switch a.State {
	case pb.ApprovalPending:
		d.ApprovalPrompt = prompt(a)
		d.HoldSeconds = int32(c.gate.Policy.Approval.Hold / time.Second)
	case pb.ApprovalUsed:
		d.Approvers = a.Approvers
		d.ApprovedRules = c.ruling.questions()
	}
	c.ruling = answered(c.ruling, a, byGrant)
}

// questions returns what a person answers by approving a call: the ID of each rule that asks.
// Findings that are plain strings share one ID, so each adds a digest of its text.
func (r *ruling) questions() (questions []string) {
	for _, f := range r.findings {
		question := wire.UTF8(f.Rule)
		if f.Rule == engine.RuleTextAsk {
			question = fmt.Sprintf("%s %.16x", f.Rule, sha256.Sum256([]byte(f.Reason)))
		}
		questions = append(questions, question)
	}
	return slices.Compact(questions)
}

// reasons returns the first finding's reason, and those of the others that have no ID to stand for them.
func (r *ruling) reasons() string {
	var reasons []string
	for i, f := range r.findings {
		if i == 0 || f.Rule == engine.RuleTextAsk {
			reasons = append(reasons, f.Reason)
		}
	}
	return wire.UTF8(strings.Join(reasons, "; "))
}

// maxPrompt is the most bytes of arguments in a prompt. A person cannot approve
// more than a dialog shows, so a longer call is left to the other channels.
const maxPrompt = 8 << 10

// prompt names no folder or host, since the agent may get to read it.
func prompt(a *pb.Approval) string {
	if !a.ClientMayAnswer || len(a.ArgsJson) > maxPrompt {
		return ""
	}
	question := map[string]string{
		pb.KindTool: "Let the agent call ", pb.KindEnable: "Enable the tool ",
		pb.KindResource: "Let the agent read a resource", pb.KindPrompt: "Let the agent get the prompt ",
	}[a.Kind]
	return fmt.Sprintf("%s%s? The risk is %s, and the rule is %s.\n\n%s",
		question, wire.Visible(a.Tool), a.Risk, wire.Visible(strings.Join(a.Rules, ", ")), wire.Visible(a.ArgsJson))
}
