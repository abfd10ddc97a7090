// Package gate is the one path from a call to its decision: facts, the engine,
// what the call spends of the state, and the answer.
package gate

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/internal/audit"
	"github.com/interlock/interlock/pdp/internal/disk"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/facts"
	"github.com/interlock/interlock/pdp/internal/notify"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/state"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A Gate decides calls under one revision of a policy. It is safe for
// concurrent use.
type Gate struct {
	policy    *policy.Policy
	engine    *engine.Engine
	env       facts.Environment
	cwd       string
	inRules   []string
	tools     toolCache
	sightings sightings
	text      *textGates
	log       *slog.Logger

	// shared is nil if the state is in memory, where nobody could answer an approval.
	shared      *state.Store
	store       func() (*state.Store, error)
	opened      atomic.Pointer[state.Store]
	readsLabels bool
	// These are nil along with shared.
	audit    *audit.Log
	notifier *notify.Notifier
}

// Options configures a Gate.
type Options struct {
	Mode   engine.Mode
	Budget time.Duration
	Log    *slog.Logger
	// State is the folder of the state. Without one, it is in memory.
	State string
	// Private holds files with credentials, which no tool may reach.
	Private  []string
	Channels []notify.Channel
}

// Open loads the policy at a path, or the embedded one if path is nil.
func Open(path *string, options Options) (*Gate, error) {
	g := &Gate{env: facts.Environment{Disk: disk.New(), Log: options.Log}, log: options.Log}
	private := append([]string{options.State}, options.Private...)
	var err error
	if path == nil {
		g.policy, err = policy.Default(g.env.Disk, private)
	} else {
		g.policy, err = policy.Load(*path, g.env.Disk, private)
	}
	if err != nil {
		return nil, err
	}
	if g.cwd, err = os.Getwd(); err != nil {
		return nil, err
	}
	g.env.Home, _ = os.UserHomeDir() // without one, a path with ~ is denied
	g.env.CwdKey, g.env.Marks = g.policy.AllowCwd, g.policy.Marks
	g.env.Masks = g.policy.Masks()
	g.engine, err = engine.New(g.policy.Rules, engine.Options{
		Mode: options.Mode, Budget: options.Budget,
		OnFallback: func(reason error) { g.log.Warn("some rules run on OPA, which is slower", "because", reason) },
	})
	if err != nil {
		return nil, err
	}
	g.inRules = g.engine.Arguments()
	if g.text, err = newTextGates(g); err != nil {
		return nil, err
	}
	if g.policy.Shadow {
		g.log.Warn("the policy is in shadow mode: it blocks nothing")
	}
	g.readsLabels = g.policy.Outbound != "allow" || g.engine.ReadsState()
	return g, g.openState(options)
}

// Revision names the policy by its content.
func (g *Gate) Revision() string { return g.policy.Revision }

// Rules returns what the engine evaluates beside the library.
func (g *Gate) Rules() engine.Policy { return g.policy.Rules }

var verdicts = sync.Pool{New: func() any { return new(engine.Verdict) }}

// Decide always has an answer: whatever goes wrong is a deny.
func (g *Gate) Decide(ctx context.Context, request *pb.DecideRequest) (decision *pb.DecideResponse) {
	now := time.Now()
	defer func() {
		if cause := recover(); cause != nil {
			decision = wire.Deny(engine.RuleError, fmt.Sprint("panic: ", cause), "The call could not be decided.")
			g.log.Error("panic while deciding", "decision", decision.Id, "cause", cause, "stack", string(debug.Stack()))
		}
		decision.Revision, decision.CallId = g.policy.Revision, request.GetId()
		decision = g.record(ctx, request, decision, now)
	}()

	if stage := request.GetStage(); stage == "input" || stage == "output" {
		return g.soften(g.text.decide(ctx, request, now))
	}
	return g.soften(g.decideTool(ctx, request, now))
}

func (g *Gate) decideTool(ctx context.Context, request *pb.DecideRequest, now time.Time) *pb.DecideResponse {
	call, err := g.Prepare(ctx, request, now)
	if err != nil {
		decision := g.refuse(ctx, err)
		decision.Hidden = call.tool != nil && call.tool.hidden() != ""
		return decision
	}
	verdict := verdicts.Get().(*engine.Verdict)
	defer verdicts.Put(verdict)
	if call.withheld {
		*verdict = engine.Verdict{Effect: engine.Deny, Findings: append(verdict.Findings[:0], changedTool)}
	} else if request.GetKind() == pb.KindEnable {
		g.judgeRequest(&call, verdict)
	} else if call.Evaluate(verdict); len(verdict.Obligations) > 0 {
		call.oblige(verdict)
	}
	call.insist(verdict, request.GetOnRewrite())

	decision := g.answer(verdict, wire.NewID(now))
	if decision.Risk = call.gathered.Risk; decision.Effect != pb.EffectDeny {
		g.commit(ctx, request, &call, verdict.Labels, decision)
	}
	switch {
	case decision.Effect == pb.EffectDeny:
		decision.Hidden = (call.withheld || call.tool.hidden() != "") && request.GetKind() != pb.KindEnable
	case call.gathered.Rewritten && request.GetArgs() != nil:
		decision.Args = toStruct(call.args)
	case call.gathered.Rewritten:
		decision.ArgsJson = string(call.args.AppendJSON(make([]byte, 0, len(request.GetArgsJson())+len(g.cwd)+16)))
	}
	return decision
}

// A stateError is a failure of the state, which is no fault of the call.
type stateError struct{ error }

// refuse denies a call whose facts could not be gathered.
func (g *Gate) refuse(ctx context.Context, err error) *pb.DecideResponse {
	d := wire.Invalid(errors.New(redact(valid(err.Error()))))
	if _, ok := errors.AsType[stateError](err); ok {
		g.lacksState(ctx, d, err)
	}
	return d
}

func (g *Gate) answer(verdict *engine.Verdict, id string) *pb.DecideResponse {
	first := verdict.Findings[0]
	d := &pb.DecideResponse{Id: id, Effect: verdict.Effect.String(), Reason: valid(first.Reason)}
	for _, finding := range verdict.Findings {
		d.Rules = append(d.Rules, valid(finding.Rule))
	}
	d.Rules = slices.Compact(d.Rules)
	d.Rule = d.Rules[0]
	if verdict.Effect != engine.Allow {
		advice := valid(first.Message)
		if d.Reason = redact(d.Reason); g.policy.Debug { // it may quote an argument
			advice = d.Reason
		}
		if verdict.Effect == engine.Ask && g.policy.Approval.NeverAsks() {
			d.Effect, advice = pb.EffectDeny, strings.TrimSpace(advice+" In this run, no person can be asked.")
		}
		d.Message = wire.Message(d.Effect, d.Rule, id, advice)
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
	const rule = "mode.shadow"
	d.Revision = g.policy.Revision
	return &pb.DecideResponse{
		Id: d.Id, Effect: pb.EffectAllow, Rule: rule, Rules: []string{rule},
		Reason: "the policy is in shadow mode, and blocks nothing", Risk: d.Risk, Shadow: d,
	}
}
