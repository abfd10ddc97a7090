package policy

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/interlock/interlock/internal/toolglob"
	"github.com/interlock/interlock/pdp/internal/value"
)

// checkEntries refuses keys that would promise a check and have no effect.
func (r *reader) checkEntries(table *toolTable) {
	for _, e := range table.entries() {
		if e.outsideWindows != "" && e.windows == nil {
			r.errorf(e.node, "outside_windows has no effect without windows")
		}
		r.checkLifts(table, e, "requires", "requires is empty: give it roles or scopes")
		r.checkLifts(table, e, "windows", windowsForm)
		r.checkLifts(table, e, "after", afterForm)
		r.checkLifts(table, e, "budget", budgetForm)
		if e.sql == nil || e.isGlob { // a glob may match a tool whose profile takes SQL
			continue
		}
		t := Tool{Args: e.args}
		if !e.hasArgs {
			t.Args = profileFor(path.Base(e.key), value.Value{}).args
		}
		for _, other := range table.entries() { // it may inherit its roles
			if !e.hasArgs && other != e && keyMatches(other.key, path.Dir(e.key), path.Base(e.key)) {
				t.Args = slices.Concat(t.Args, other.args)
			}
		}
		if !t.Has(SQL) {
			r.errorf(e.node, "sql has no effect unless an argument has that role, as in args: {query: sql}")
		}
	}
}

// checkLifts refuses an empty value unless another entry has a restriction for it to lift.
func (r *reader) checkLifts(table *toolTable, e *entry, key, message string) {
	node := e.set[key]
	if node == nil || node.Kind == yaml.ScalarNode || len(node.Content) > 0 {
		return
	}
	if !slices.ContainsFunc(table.entries(), func(other *entry) bool { return other.set[key] != nil && len(other.set[key].Content) > 0 }) {
		r.errorf(node, "%s", message)
	}
}

// entries returns them in the order of the file.
func (t *toolTable) entries() []*entry {
	if t == nil {
		return nil
	}
	all := slices.AppendSeq(slices.Clone(t.globs), maps.Values(t.exact))
	slices.SortFunc(all, func(a, b *entry) int { return cmp.Or(a.node.Line-b.node.Line, a.node.Column-b.node.Column) })
	return all
}

// misplaced refuses a key that is often put one level too high.
func (r *reader) misplaced(where string) func(field) {
	return func(f field) { r.errorf(f.key, "%s goes %s", f.name, where) }
}

// addAliases gives each alias the server of its entry's key, if that has one.
func (r *reader) addAliases(table *toolTable, aliases map[*entry][]located) {
	for _, e := range slices.SortedFunc(maps.Keys(aliases), func(a, b *entry) int { return cmp.Compare(a.key, b.key) }) {
		cut := strings.LastIndexByte(e.key, '/') + 1
		for _, alias := range aliases[e] {
			key, problem := e.key[:cut]+alias.text, ""
			switch {
			case e.isGlob:
				problem = "a glob cannot have aliases: give them to an entry for one tool"
			case toolglob.Is(alias.text) || strings.ContainsAny(alias.text, "/"+separators):
				problem = "an alias is one plain name"
			case table.exact[key] != nil:
				problem = "this name has an entry of its own"
			case table.aliases[key] != "":
				problem = "this name is already an alias of " + table.aliases[key]
			}
			table.aliases[key] = e.key[cut:]
			if problem != "" {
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
	if isNull(f.node) {
		r.errorf(f.key, "requires is empty: give it roles or scopes")
	}
	r.mapping(f, keys{"roles": func(f field) { e.roles = names(f) }, "scopes": func(f field) { e.scopes = names(f) }})
}

// setsFlows reports whether an entry says what is private, or what sends data out.
func (e *entry) setsFlows() bool {
	return slices.Contains(e.labels, "private") || slices.Contains(e.labels, "injection") || e.outbound != nil && *e.outbound
}

type requiresFields struct{ roles, scopes value.Value }

var requiresRecord = value.NewRecord[requiresFields]()

func (e *entry) requiresValue() value.Value {
	if e.roles == nil && e.scopes == nil {
		return value.Value{}
	}
	return requiresRecord.Object(&requiresFields{roles: value.Strings(e.roles), scopes: value.Strings(e.scopes)})
}

type windowsFields struct{ outside, text value.Value }

var windowsRecord = value.NewRecord[windowsFields]()

func (e *entry) windowsValue() value.Value {
	if e.windows == nil {
		return value.Value{}
	}
	return windowsRecord.Object(&windowsFields{outside: value.String(cmp.Or(e.outsideWindows, "deny")), text: value.String(describeWindows(e.windows))})
}

// labels folds the case of the library's own, which would otherwise protect nothing.
func (r *reader) labels(f field) []string {
	return r.eachText(f, func(name string) (string, string) {
		if lower := strings.ToLower(name); lower == "private" || lower == "injection" {
			return lower, ""
		}
		return name, ""
	})
}
