// Package gate is the one path from a call to its decision, for tools, inputs and outputs alike.
// Start at [Gate.Decide].
package gate

import (
	"context"
	"log/slog"
	"maps"
	"slices"

	"go.opentelemetry.io/otel/trace"

	"github.com/interlock/interlock/pdp/internal/audit"
	"github.com/interlock/interlock/pdp/internal/catalog"
	"github.com/interlock/interlock/pdp/internal/disk"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/notify"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/secrets"
	"github.com/interlock/interlock/pdp/internal/state"
	"github.com/interlock/interlock/pdp/internal/telemetry"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// Decide always has an answer: whatever goes wrong is a deny.
func (g *Gate) Decide(ctx context.Context, env Environment, request *pb.DecideRequest) (decision *pb.DecideResponse) {
	c := g.begin(env, request)
	defer c.end(ctx, &decision) // which also denies after a panic

	c.fault = c.gatherFacts(ctx)
	c.judge(ctx)
	c.awaitPrerequisites(ctx)
	c.commit(ctx)
	c.endCall(ctx)
	return env.Record(ctx, c, c.applyShadowMode(c.respond()))
}

// Services is what outlasts the revisions of a policy.
type Services struct {
	Log   *slog.Logger
	Disk  *disk.Disk
	State *state.Handle
	// Audit is nil if the state is in memory.
	Audit *audit.Log
	// OnDecision, if set, is shown each live decision. It must not wait.
	OnDecision func(*pb.DecideRequest, audit.Entry)
	// Metrics and Tracer may be nil.
	Metrics *telemetry.Metrics
	Tracer  trace.Tracer
	// InForce returns the Gate of the revision in force.
	InForce func() *Gate
	// DataState, if set, returns the state with the live data, for a policy that is only tried. That may be nil.
	DataState func() *state.Store

	arrivals arrivalCounts
}

// Rules is what a revision of a policy has loaded as.
type Rules struct {
	// Source names where the policy came from.
	Source  string
	Policy  *policy.Policy
	Engine  *engine.Engine
	Catalog *catalog.Catalog
	Masker  *secrets.Masker
	// Notifier is nil if the state is in memory.
	Notifier *notify.Notifier
}

// A Gate decides calls under one revision of a policy. It is safe for concurrent use.
type Gate struct {
	*Services
	Rules
	// UsesMemory says that some rule reads the memory of a session, or its labels.
	UsesMemory bool

	keepsRecent bool
	// resultNames holds those under which results are remembered, and tracksCalls says that a call's end matters.
	resultNames []string
	tracksCalls bool

	onlyRecords func(rule string) bool // nil unless some rules are in shadow mode
	texts       *textPlans
}

// New fails only if the policy's judge is badly set up.
func New(services *Services, rules Rules) (g *Gate, err error) {
	g = &Gate{Services: services, Rules: rules}
	g.findUses()
	if len(g.Policy.ShadowRules) > 0 {
		g.onlyRecords = g.Policy.OnlyRecords
	}
	g.texts, err = newTextPlans(g.Policy, g.Engine)
	return g, err
}

// findUses works out what the rules of all stages need of the state.
func (g *Gate) findUses() {
	settings := &g.Policy.Memory
	g.resultNames = slices.Collect(maps.Keys(g.Engine.Uses(engine.Output).Remembers))
	for _, p := range settings.Prerequisites {
		g.resultNames = append(g.resultNames, p.Name())
	}
	g.UsesMemory = g.Policy.Outbound != pb.EffectAllow || settings.Provenance || settings.Prerequisites != nil
	g.keepsRecent = settings.Breaker
	g.tracksCalls = settings.GivesBack || g.resultNames != nil
	for _, at := range engine.Stages {
		uses := g.Engine.Uses(at)
		g.UsesMemory = g.UsesMemory || uses.Labels || uses.Memory
		g.keepsRecent = g.keepsRecent || uses.Recent
		g.tracksCalls = g.tracksCalls || uses.GivesBack
	}
}

// RemembersTexts reports whether inputs or outputs may be remembered under a name.
func (g *Gate) RemembersTexts(name string) bool {
	ofInputs := slices.Collect(maps.Keys(g.Engine.Uses(engine.Input).Remembers))
	return mayRemember(g.resultNames, name) || mayRemember(ofInputs, name) || g.Policy.Memory.Provenance && slices.Contains(policy.ProvenanceNames, name)
}
