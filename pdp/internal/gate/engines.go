package gate

import (
	"slices"
	"sync"

	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/policy"
)

// notPlain lists the families that have nothing to say of a [policy.Tool] that is
// Plain. Compiling them would add a fifth to the start of a short process.
var notPlain = []string{"access", "search", "shell", "sql"}

// openEngines leaves those families for later, unless the settings call for them.
func (g *Gate) openEngines(options Options) (err error) {
	open := func(rules engine.Policy) (*engine.Engine, error) {
		return engine.New(rules, engine.Options{
			Mode: options.Mode, Budget: options.Budget,
			OnFallback: func(reason error) { g.log.Warn("some rules run on OPA, which is slower", "because", reason) },
		})
	}
	whole := g.policy.Rules
	if !g.policy.HasFlows() {
		whole.Without = []string{"flows"}
	}
	g.wholeEngine = sync.OnceValues(func() (*engine.Engine, error) { return open(whole) })
	if !g.policy.Plain() {
		g.engine, err = g.wholeEngine()
		return err
	}
	plain := whole
	plain.Without = slices.Concat(whole.Without, notPlain)
	g.engine, err = open(plain)
	return err
}

func (g *Gate) engineFor(t *policy.Tool) (*engine.Engine, error) {
	if t.Plain {
		return g.engine, nil
	}
	return g.wholeEngine()
}
