package policy

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/interlock/interlock/pdp/internal/value"
)

// addAliases gives each alias the server of its entry's key, if that has one.
func (r *reader) addAliases(table *toolTable, aliases map[*entry][]located) {
	for _, e := range slices.SortedFunc(maps.Keys(aliases), func(a, b *entry) int { return cmp.Compare(a.key, b.key) }) {
		cut := strings.LastIndexByte(e.key, '/') + 1
		for _, alias := range aliases[e] {
			key, problem := e.key[:cut]+alias.text, ""
			switch {
			case e.isGlob:
				problem = "a glob cannot have aliases: give them to an entry for one tool"
			case strings.ContainsAny(alias.text, "*?[/, "):
				problem = "an alias is one plain name"
			case table.exact[key] != nil:
				problem = "this name has an entry of its own"
			case table.aliases[key] != "":
				problem = "this name is already an alias of " + table.aliases[key]
			}
			if table.aliases[key] = e.key[cut:]; problem != "" {
				r.errs = append(r.errs, alias.errorf("%s", problem))
			}
		}
	}
}

// ownName returns the name of the tool that a name stands for.
func (t *toolTable) ownName(server, name string) string {
	if t == nil || t.exact[server+"/"+name] != nil || strings.Contains(name, "/") {
		return name
	}
	return cmp.Or(t.aliases[server+"/"+name], t.aliases[name], name)
}

func (r *reader) requires(f field, e *entry) {
	names := func(f field) []string {
		all := r.eachText(f, func(name string) (string, string) { return name, "" })
		if len(all) == 0 && len(f.node.Content) == 0 && (f.node.Value == "" || isNull(f.node)) {
			r.errorf(f.key, "%s is empty, and would require nothing", f.name)
		}
		return all
	}
	if len(f.node.Content) == 0 {
		r.errorf(f.key, "requires is empty: give it roles or scopes")
	}
	r.mapping(f, keys{"roles": func(f field) { e.roles = names(f) }, "scopes": func(f field) { e.scopes = names(f) }})
}

func (e *entry) requiresValue() value.Value {
	if e.roles == nil && e.scopes == nil {
		return value.Value{}
	}
	return value.NewShape("roles", "scopes").Object(value.Strings(e.roles), value.Strings(e.scopes))
}

func (e *entry) windowsValue() value.Value {
	if e.windows == nil {
		return value.Value{}
	}
	return value.NewShape("outside", "text").Object(value.String(cmp.Or(e.outsideWindows, "deny")), value.String(describeWindows(e.windows)))
}

func isPlain(args []Arg) bool {
	return !slices.ContainsFunc(args, func(arg Arg) bool { return arg.Role == SQL || arg.Role == Shell || arg.Role == Search })
}

func (e *entry) isPlain() bool {
	return isPlain(e.args) && e.roles == nil && e.scopes == nil && e.windows == nil
}

func (s *Settings) marksSensitive() bool { return len(s.sensitiveDirs)+len(s.sensitiveHosts) > 0 }

// Plain reports whether every tool is [Tool.Plain], unless its profile makes it not so.
func (s *Settings) Plain() bool {
	if s.tools == nil || s.marksSensitive() {
		return !s.marksSensitive()
	}
	return !slices.ContainsFunc(slices.AppendSeq(slices.Clip(s.tools.globs), maps.Values(s.tools.exact)), func(e *entry) bool { return !e.isPlain() })
}
