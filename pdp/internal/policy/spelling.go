package policy

import (
	"maps"
	"slices"
	"strings"
)

var underscores = strings.NewReplacer("-", "_", ".", "_")

// Respell returns the name that the settings have for a tool whose host writes - and . as _.
// A name that some entry fits by an underscore of its own stays as it is.
func (s *Settings) Respell(server, name string) string {
	t := s.tools
	if t == nil || !strings.Contains(name, "_") || t.ownName(server, name) != name {
		return name
	}
	toolPart := func(key string) string { return key[strings.LastIndexByte(key, '/')+1:] }
	if t.matching(server, name).any(func(e *entry) bool { return strings.Contains(toolPart(e.key), "_") }) {
		return name
	}
	keys := slices.Concat(slices.Sorted(maps.Keys(t.exact)), slices.Sorted(maps.Keys(t.aliases)))
	for _, e := range t.globs {
		keys = append(keys, e.key)
	}
	for _, key := range keys {
		start := toolPart(key)
		start = start[:strings.IndexAny(start+"*", "*?[")]
		if !strings.HasPrefix(underscores.Replace(name), underscores.Replace(start)) {
			continue
		}
		if other := start + name[len(start):]; other != name && keyMatches(key, server, other) {
			return other
		}
	}
	return name
}
