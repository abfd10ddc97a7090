// Package gate is the one path from a call to its decision: facts, the engine,
// what the call spends of the state, and the answer.
package gate

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/interlock/interlock/internal/large"
	"github.com/interlock/interlock/internal/sensitive"
	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/facts"
	"github.com/interlock/interlock/pdp/internal/notify"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/source"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A Gate decides calls under one revision of a policy. It is safe for
// concurrent use.
type Gate struct {
	*Point
	files       *source.Files
	policy      *policy.Policy
	engine      *engine.Engine
	env         facts.Environment
	outputMasks *sensitive.Scanner
	projects    projects
	readsLabels bool
	shadows     func(rule string) bool // nil unless some rules only record
	tools       toolCache
	listings    listings
	tokenFiles  []string // those that the state knew of
	text        *textGates
	notifier    *notify.Notifier // nil if the state is in memory
	replaced    chan struct{}    // closed when another Gate is in force
}

// Files returns the policy as it was read.
func (g *Gate) Files() *source.Files { return g.files }

// Revision names the policy by its content.
func (g *Gate) Revision() string { return g.policy.Revision }

// Rules returns what the engine evaluates beside the library.
func (g *Gate) Rules() engine.Policy { return g.policy.Rules }

var verdicts = sync.Pool{New: func() any { return new(engine.Verdict) }}

// Decide always has an answer: whatever goes wrong is a deny.
func (g *Gate) Decide(ctx context.Context, request *pb.DecideRequest) *pb.DecideResponse {
	return g.decideNow(ctx, request, false)
}

func (g *Gate) decideNow(ctx context.Context, request *pb.DecideRequest, held bool) *pb.DecideResponse {
	done, err := large.AwaitRoom(ctx, request.GetArgsJson(), request.GetResultJson(), request.GetText())
	if err != nil { // whoever asked has gone
		return wire.Deny("pdp.unavailable", "the call was given up while it waited for memory", "Try again later.")
	}
	defer done()
	if isLog(request) {
		return g.maskLog(request)
	}
	o := occasion{now: time.Now(), metrics: g.options.Metrics}
	if g.audit != nil && g.policy.Audit.Enabled || g.options.Witness != nil {
		o.evidence = g.newEvidence(request, held)
	}
	return g.record(ctx, request, g.decide(ctx, request, o), o)
}

func isText(request *pb.DecideRequest) bool {
	return request.GetStage() == "input" || request.GetStage() == "output"
}

func (g *Gate) decide(ctx context.Context, request *pb.DecideRequest, o occasion) (decision *pb.DecideResponse) {
	defer func() {
		if cause := recover(); cause != nil {
			decision = wire.Deny(engine.RuleError, fmt.Sprint("panic: ", cause), "The call could not be decided.")
			g.log.Error("panic while deciding", "decision", decision.Id, "cause", cause, "stack", string(debug.Stack()))
		}
		decision.Revision, decision.CallId = g.policy.Revision, request.GetId()
	}()
	var isStopped bool
	if isText(request) {
		decision = g.text.decide(ctx, request, o)
	} else {
		decision, isStopped = g.decideTool(ctx, request, o)
	}
	if o.evidence != nil {
		o.evidence.Passed = decision.Effect == pb.EffectAllow || decision.AskUser
	}
	if isStopped {
		return decision
	}
	return g.soften(decision)
}

// decideTool also reports whether an operator's switch has stopped the call.
func (g *Gate) decideTool(ctx context.Context, request *pb.DecideRequest, o occasion) (_ *pb.DecideResponse, isStopped bool) {
	call, err := g.prepare(ctx, request, o)
	if err != nil {
		decision := g.refuse(ctx, request, err)
		decision.Hidden = call.tool != nil && call.tool.hidden() != ""
		return decision, false
	}
	verdict := verdicts.Get().(*engine.Verdict)
	defer verdicts.Put(verdict)
	verdict.Shadows = g.shadows
	isStopped = call.stoppedBy != "" && request.GetKind() != pb.KindEnable
	switch {
	case isStopped:
		*verdict = engine.Verdict{Effect: engine.Deny, Findings: append(verdict.Findings[:0], stopped(call.stoppedBy))}
	case call.withheld:
		*verdict = engine.Verdict{Effect: engine.Deny, Findings: append(verdict.Findings[:0], changedTool)}
	case request.GetKind() == pb.KindEnable:
		g.judgeRequest(&call, verdict)
	default:
		call.Evaluate(verdict)
		if len(verdict.Obligations) > 0 {
			call.oblige(verdict)
		}
	}
	call.insist(verdict, request.GetOnRewrite())

	decision := g.answer(request, verdict, wire.NewID(o.now))
	if decision.Risk = call.gathered.Risk; decision.Effect != pb.EffectDeny {
		g.commit(ctx, request, &call, verdict, decision)
	}
	switch {
	case decision.Effect == pb.EffectDeny:
		decision.Hidden = (isStopped || call.withheld || call.tool.hidden() != "") && request.GetKind() != pb.KindEnable
	case call.gathered.Rewritten && request.GetArgs() != nil:
		decision.Args = toStruct(call.args)
	case call.gathered.Rewritten:
		decision.ArgsJson = string(call.args.AppendJSON(make([]byte, 0, len(request.GetArgsJson())+len(g.cwd)+16)))
	}
	return decision, isStopped
}

// A stateError is a failure of the state, which is no fault of the call.
type stateError struct{ error }

// refuse denies a call whose facts could not be gathered.
func (g *Gate) refuse(ctx context.Context, request *pb.DecideRequest, err error) *pb.DecideResponse {
	d := wire.Invalid(errors.New(g.masksFor(request).redact(valid(err.Error()))))
	if _, ok := errors.AsType[stateError](err); ok {
		g.lacksState(ctx, d, err)
	}
	return d
}

func (g *Gate) answer(request *pb.DecideRequest, verdict *engine.Verdict, id string) *pb.DecideResponse {
	first := verdict.Findings[0]
	d := &pb.DecideResponse{Id: id, Effect: verdict.Effect.String(), Reason: valid(first.Reason)}
	for _, finding := range verdict.Findings {
		d.Rules = append(d.Rules, valid(finding.Rule))
	}
	d.Rules = slices.Compact(d.Rules)
	d.Rule = d.Rules[0]
	if verdict.Effect != engine.Allow {
		advice := valid(first.Message)
		if d.Reason = g.masksFor(request).redact(d.Reason); g.policy.Debug { // it may quote an argument
			advice = d.Reason
		}
		if verdict.Effect == engine.Ask && g.policy.Approval.NeverAsks() {
			d.Effect, advice = pb.EffectDeny, strings.TrimSpace(advice+" In this run, no person can be asked.")
		}
		d.Message = wire.Message(d.Effect, d.Rule, id, advice)
	}
	if verdict.ShadowEffect >= verdict.Effect {
		d.Shadow = g.answer(request, &engine.Verdict{Effect: verdict.ShadowEffect, Findings: verdict.Shadow}, id)
		d.Shadow.Revision = g.policy.Revision
	}
	if d.Rule == engine.RuleError || d.Rule == engine.RuleBudget {
		g.log.Error("the policy could not be evaluated", "decision", id, "rule", d.Rule, "cause", d.Reason)
	}
	return d
}

// valid makes text fit for a proto string. File names need not be UTF-8.
func valid(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

// soften turns a decision into an allow that changes nothing, in shadow mode.
func (g *Gate) soften(d *pb.DecideResponse) *pb.DecideResponse {
	if !g.policy.Shadow {
		return d
	}
	const rule = engine.RuleShadow
	d.Revision = g.policy.Revision
	return &pb.DecideResponse{
		Id: d.Id, Effect: pb.EffectAllow, Rule: rule, Rules: []string{rule},
		Reason: "the policy is in shadow mode, and blocks nothing", Risk: d.Risk, Shadow: d,
	}
}
