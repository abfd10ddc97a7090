package gate

import (
	"time"

	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/facts"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/source"
	"github.com/interlock/interlock/pdp/internal/state"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func (p *Point) load(files *source.Files) (g *Gate, err error) {
	g = &Gate{Point: p, files: files, replaced: make(chan struct{})}
	if g.policy, err = policy.Load(files, p.disk, append(state.Private(p.options.State), p.options.Private...), p.options.Beside...); err != nil {
		return nil, err
	}
	g.env = facts.Environment{Log: p.log, CwdKey: g.policy.AllowCwd, Marks: g.policy.Marks}
	g.outputMasks = g.policy.Masks()
	g.engine, err = g.policy.Compile(engine.Options{
		Mode: p.options.Mode, Budget: p.options.Budget,
		OnFallback: func(reason error) { p.log.Warn("some rules run on OPA, which is slower", "because", reason) },
	})
	if err != nil {
		return nil, err
	}
	if len(g.policy.ShadowRules) > 0 && !g.policy.Shadow {
		g.shadows = g.policy.ShadowsRule
	}
	g.readsLabels = g.policy.Outbound != "allow" || g.engine.ReadsState()
	g.text, err = newTextGates(g)
	return g, err
}

// connect gives the gate its channels.
func (g *Gate) connect() (err error) {
	if g.courier != nil {
		g.notifier, err = g.courier.Notifier(g.policy.Notify)
	}
	return err
}

// warmTime bounds the delay of a reload. Any other tool is compiled on its first call.
const warmTime = 500 * time.Millisecond

// warm compiles what an earlier gate has needed.
func (g *Gate) warm(earlier *Gate) {
	start := time.Now()
	for key := range earlier.text.plans.Range {
		g.text.plan(planKey{stage: key.(planKey).stage, trusted: key.(planKey).trusted})
	}
	for key, known := range earlier.tools.known.Range {
		if time.Since(start) > warmTime {
			return
		}
		if k := key.(toolKey); known.(*tool).called.Load() {
			if t, err := g.target(&pb.DecideRequest{Kind: k.kind, Server: k.server, Tool: k.name, InputSchemaJson: k.schema, HostTool: k.ofHost}); err == nil {
				t.evaluator()
			}
		}
	}
}
