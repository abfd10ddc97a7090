package catalog

import (
	"sync"
	"sync/atomic"

	"github.com/interlock/interlock/pdp/internal/analysis"

	"github.com/interlock/interlock/internal/servername"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/facts"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/state"
	"github.com/interlock/interlock/pdp/internal/value"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A Tool is all that can be worked out about a call before its arguments. It may
// stand for a prompt, or for the resources of a server.
type Tool struct {
	policy.Tool
	// Kind is tool, resource or prompt.
	Kind  string
	Stage engine.Stage
	Facts *facts.Gatherer
	// Hidden says why the tool is left out of all lists and answers as unknown, or is empty.
	Hidden func() string
	// Rival is the tool for a call that [policy.Tool.FitsRival].
	Rival func() *Tool

	usualRules, unusualRules func() *engine.Evaluator
	// flipped is the tool after a switch has enabled or disabled it.
	flipped func() *Tool
	called  atomic.Bool
	denials denialCache
}

// Rules returns what decides a call with some facts.
func (t *Tool) Rules(gathered *facts.Gathered) *engine.Evaluator {
	if gathered.Unusual {
		return t.unusualRules()
	}
	return t.usualRules()
}

// Subject returns a caller's use of the tool, as the state names it.
func (t *Tool) Subject(request Request) state.Subject {
	return state.Subject{Caller: request.GetPrincipal().GetId(), Server: servername.Of(request), Tool: t.Name}
}

func (c *Catalog) newTarget(key toolKey, schema value.Value) *Tool {
	switch key.kind {
	case pb.KindPrompt:
		return c.prepare(c.Policy.Prompt(key.name), key.kind, engine.Prompt, schema)
	case pb.KindResource:
		return c.prepare(c.Policy.Resource(key.server), key.kind, engine.Resource, schema)
	}
	t := c.newTool(key, schema, c.Policy.Tool)
	t.Rival = sync.OnceValue(func() *Tool { return c.newTool(key, schema, c.Policy.RivalTool) })
	return t
}

func (c *Catalog) newTool(key toolKey, schema value.Value, resolve func(server, name string, schema value.Value, flip, ofHost bool) policy.Tool) *Tool {
	variant := func(flip bool) *Tool {
		t := c.prepare(resolve(key.server, key.name, schema, flip, key.ofHost), key.kind, engine.Tool, schema)
		t.Hidden = sync.OnceValue(func() string { return c.whyHidden(t, key.server) })
		return t
	}
	t := variant(false)
	t.flipped = sync.OnceValue(func() *Tool { return variant(true) })
	return t
}

// prepare gives a tool its facts and its rules.
func (c *Catalog) prepare(settings policy.Tool, kind string, at engine.Stage, schema value.Value) *Tool {
	t := &Tool{Tool: settings, Kind: kind, Hidden: func() string { return "" }}
	env := facts.Environment{Log: c.Log, CwdKey: c.Policy.AllowCwd, Matchers: c.Policy.Matchers}
	read := c.Engine.Arguments(at, t.Name)
	for _, steps := range t.Compared {
		read = append(read, analysis.Argument{Steps: steps})
	}
	t.Facts = facts.New(env, t.Tool, schema, read)
	t.Stage = at
	for name, tools := range c.Engine.Uses(engine.Output).Remembers {
		if tools.Has(t.Name) {
			t.Remembers = append(t.Remembers, name)
		}
	}
	t.usualRules = sync.OnceValue(func() *engine.Evaluator {
		t.called.Store(true)
		return c.Engine.For(at, t.Settings, t.Facts.Fixed(false))
	})
	t.unusualRules = sync.OnceValue(func() *engine.Evaluator {
		return c.Engine.For(at, t.Settings, t.Facts.Fixed(true))
	})
	return t
}

func (c *Catalog) whyHidden(t *Tool, server string) string {
	known := engine.BeforeCall{Server: value.StringIfAny(server), Tool: value.String(t.Name), Settings: t.Settings}
	rule := ruleDefault
	if t.Disabled {
		rule = RuleDisabled
	}
	switch {
	case c.Policy.OnlyRecords(rule):
		return ""
	case t.Disabled:
		return "its entry under tools has enabled: false; `interlock tools enable` overrides that"
	case t.Admitted || c.Policy.Default != pb.EffectDeny:
		return ""
	case c.Engine.CouldAdmit(known.Input()):
		return ""
	case t.Unfit:
		return "its arguments do not fit the built-in profile of that name; list it under tools, with args"
	default:
		return "nothing admits it; list it under tools, add an allow rule, or set default: ask"
	}
}

// The library's rules under which a tool is hidden.
const (
	RuleDisabled = "tool.disabled"
	ruleDefault  = "tool.default"
)
