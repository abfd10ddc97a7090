package policy

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/interlock/interlock/pdp/internal/engine"
)

// RuleIDs returns those of the library's rules, sorted.
func RuleIDs() []string { return slices.Sorted(maps.Keys(engine.LibraryRules())) }

// rulesInGo is [engine.LibraryRules] for the rules with a setting that are not in Rego.
var rulesInGo = map[string][]string{
	"approval.timeout":  {"approval.timeout_seconds"},
	"data.missing":      {"live_data"},
	"tool.request":      {"approval.tool_requests"},
	"judge.unavailable": {"judge"},
	"judge.unsafe":      {"judge"},
	"rate.limit":        {"tools.*.rate_limit"},
	"sql.max_rows":      {"tools.*.sql.max_rows", "sql.max_rows"},
	"tool.changed":      {"changed_tools"},
}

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

// OnlyRecords reports whether a rule is in shadow mode while others are enforced.
func (s *Settings) OnlyRecords(rule string) bool { return !s.Shadow && s.ShadowsRule(rule) }

// CanShadow reports whether shadow_rules can make a rule only record.
func (*Settings) CanShadow(rule string) bool { return !slices.Contains(neverShadowed, rule) }

// SettingFor returns the key that a built-in rule goes by, if there is one, and its file and
// line, if it is set. Of a rule's keys, the first that the file has counts, and else the first of all.
func (p *Policy) SettingFor(rule, server, tool string) (key, location string) {
	r, root := p.reread()
	entries := p.tools.matchingCall(server, tool)
	entries = slices.DeleteFunc(entries, func(e *entry) bool { return e.contradicts(rule) })
	for _, setting := range slices.Concat(engine.LibraryRules()[rule], rulesInGo[rule]) {
		names := strings.Split(setting, ".")
		paths := [][]string{names}
		if names[0] == "tools" {
			paths = nil
			for _, e := range entries {
				paths = append(paths, append([]string{"tools", e.key}, names[2:]...))
			}
		}
		for _, names := range paths {
			if at, ok := r.lookUp(root, names); ok {
				return strings.Join(names, "."), r.location(at.key)
			}
		}
		if names[0] != "tools" && setting != "admit" {
			key = cmp.Or(key, setting)
		}
	}
	return key, ""
}

// PlaceOf is [Policy.SettingFor] for one key.
func (p *Policy) PlaceOf(names ...string) (key, location string) {
	r, root := p.reread()
	if at, ok := r.lookUp(root, names); ok {
		location = r.location(at.key)
	}
	return strings.Join(names, "."), location
}

// LineOf returns the line of a key in the settings, or 0 if it is not set.
func (p *Policy) LineOf(names ...string) int {
	r, root := p.reread()
	if at, ok := r.lookUp(root, names); ok {
		return at.key.Line
	}
	return 0
}

func (p *Policy) reread() (r *reader, root field) {
	r = new(reader)
	if p.file != nil {
		r.file = p.file.Name
		root, _ = r.document(p.file.Text) // it has been read before
	}
	return r, root
}

// contradicts reports whether an entry asks for another outcome than a rule on modes gives.
func (e *entry) contradicts(rule string) bool {
	mode, isOnTool := strings.CutPrefix(rule, "tool.")
	return isOnTool && (slices.Contains(modes, mode) && e.mode != "" && e.mode != mode || mode == "disabled" && !e.disabled)
}

func (r *reader) lookUp(at field, names []string) (field, bool) {
	for _, name := range names {
		if at.node == nil {
			return at, false
		}
		fields := r.fields(at)
		i := slices.IndexFunc(fields, func(f field) bool { return f.name == name })
		if i < 0 {
			return at, false
		}
		at = fields[i]
	}
	return at, true
}
