package policy

import (
	"slices"
	"sync"

	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/value"
)

// A compiled holds a policy's engine, since what the settings admit depends on the Rego's allow rules.
type compiled struct {
	rules  engine.Policy
	once   sync.Once
	engine *engine.Engine // nil if the Rego does not load
}

// Compile checks the Rego and returns its engine.
func (p *Policy) Compile(options engine.Options) (*engine.Engine, error) {
	e, err := engine.New(p.Rules, options)
	if err == nil {
		p.rego.once.Do(func() { p.rego.engine = e })
	}
	return e, err
}

// Engine returns one to ask about the Rego, or nil if that does not load. Such a policy decides nothing.
func (s *Settings) Engine() *engine.Engine {
	c := s.rego
	c.once.Do(func() { c.engine, _ = engine.New(c.rules, engine.Options{Mode: engine.Reference}) })
	return c.engine
}

func (s *Settings) hasAllowRules() bool {
	e := s.Engine()
	return e != nil && e.HasAllowRules()
}

// Governs reports whether one of the user's allow rules could hold for a tool.
func (s *Settings) Governs(server, name string) bool {
	known := engine.BeforeCall{Tool: value.String(name), Server: value.StringIfAny(server)}
	return s.hasAllowRules() && s.Engine().CouldAdmit(known.Input())
}

// admitsProfiled reports whether a profile is enough to admit a tool. Unless admit says,
// it is only in a policy that names no tools, in its settings or in allow rules.
func (s *Settings) admitsProfiled() bool {
	return s.admit == "profiled" || s.AdmitsByDefault()
}

// AdmitsByDefault reports whether the profiled tools are admitted only because the policy names no tools.
func (s *Settings) AdmitsByDefault() bool {
	return s.admit == "" && s.tools == nil && !s.hasAllowRules()
}

// admits reports whether a tool's entries let anyone call it. One that only restricts leaves
// that to the allow rules which govern the tool. Beside any allow rule, so does one for all
// of a server's tools.
func (s *Settings) admits(m *merged, server, name string) bool {
	if m.matches.any(m.matches.admitsAll) || !s.hasAllowRules() {
		return true
	}
	return m.matches.any(func(e *entry) bool { return !e.ofAlias && !e.admitsNone(server) }) && !s.Governs(server, name)
}

// admitsAll reports whether one of a tool's entries is there to let it be called, and not to
// restrict that or to lift a restriction.
func (all matches) admitsAll(e *entry) bool {
	if e.ofAlias {
		return false
	}
	lifts := all[slices.Index(all, e):].any(func(other *entry) bool { return other.disabled })
	return e.mode == "auto" || len(e.set) == 0 || e.onlyEnables() && !lifts
}

func (e *entry) onlyEnables() bool { return len(e.set) == 1 && e.set["enabled"] != nil && !e.disabled }

// admitsNone reports whether an entry has no mode, and is for all of a server's tools.
func (e *entry) admitsNone(server string) bool {
	return e.mode == "" && keyMatches(e.key, server, "") // only stars fit an empty name
}
