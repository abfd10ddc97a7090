package policy

import "slices"

// neverShadowed holds the rules that guard Interlock itself, and those that refuse a call
// which could not be held against them. If one only recorded, an agent could lift all others.
var neverShadowed = []string{
	"path.protected", "shell.guard",
	"args.ambiguous", "args.limit", "args.type", "args.uri", "path.unresolved", "shell.syntax",
}

// ShadowsRule reports whether a rule is one of those that only record.
func (s *Settings) ShadowsRule(rule string) bool {
	return s.CanShadow(rule) && anyGlob(s.ShadowRules, rule)
}

// CanShadow reports whether shadow_rules can make a rule only record.
func (*Settings) CanShadow(rule string) bool { return !slices.Contains(neverShadowed, rule) }

// OnlyRecords reports whether a rule is in shadow mode while others are enforced.
func (s *Settings) OnlyRecords(rule string) bool { return !s.Shadow && s.ShadowsRule(rule) }
