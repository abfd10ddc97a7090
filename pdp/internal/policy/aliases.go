package policy

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Aliases returns the other names by which a tool of a server can be called, sorted.
func (s *Settings) Aliases(server, tool string) (aliases []string) {
	if s.tools == nil {
		return nil
	}
	for key, own := range s.tools.aliases {
		if alias := key[strings.LastIndexByte(key, '/')+1:]; own == tool && s.tools.ownName(server, alias) == tool {
			aliases = append(aliases, alias)
		}
	}
	slices.Sort(aliases)
	return slices.Compact(aliases)
}

// matchingCall returns the entries for the name in a call, the most specific first. A call by an
// alias is forwarded under that name, so it also gets the restrictions of the entries that fit it.
func (t *toolTable) matchingCall(server, name string) matches {
	own := t.ownName(server, name)
	all := t.matching(server, own)
	if own == name || all == nil {
		return all
	}
	for _, e := range t.matching(server, name) {
		if !slices.Contains(all, e) {
			all = append(all, e.forAlias())
		}
	}
	rank := func(e *entry) []int {
		if !e.isGlob {
			return []int{1}
		}
		return append([]int{0}, e.specificity()...)
	}
	slices.SortStableFunc(all, func(a, b *entry) int { return slices.Compare(rank(b), rank(a)) })
	return all
}

// forAlias returns a copy that sets nothing which only permits.
func (e *entry) forAlias() *entry {
	own := *e
	own.ofAlias = true
	own.trusted = false
	own.set = maps.Clone(e.set)
	maps.DeleteFunc(own.set, func(key string, _ *yaml.Node) bool { return !e.restricts(key) })
	return &own
}

// mergeAliasModes keeps the globs for a tool's name and those for its alias from lifting each
// other's mode or enabled: false. Only the tool's own entry does.
func (s *Settings) mergeAliasModes(m *merged) {
	isOfAlias := func(e *entry) bool { return e.ofAlias }
	if !m.matches.any(isOfAlias) {
		return
	}
	isOwnGlob := func(e *entry) bool { return e.isGlob && !e.ofAlias }
	ofName := &merged{matches: slices.DeleteFunc(slices.Clone(m.matches), isOfAlias)}
	ofAlias := &merged{matches: slices.DeleteFunc(slices.Clone(m.matches), isOwnGlob)}
	for _, part := range []*merged{ofName, ofAlias} {
		s.mergeModes(part)
		m.disabled = m.disabled || part.disabled
		m.leastMode = stricter(modes, m.leastMode, part.leastMode)
		m.leastSafety = stricter(tiers, m.leastSafety, part.leastSafety)
		m.safetySetsMode = m.safetySetsMode || part.safetySetsMode
	}
}
