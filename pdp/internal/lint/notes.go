package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/source"
	"github.com/interlock/interlock/pdp/internal/value"
)

// Notes returns the ways in which a policy is stricter than its text alone shows, because of
// another part of it or a default. None is a mistake. A policy that does not load has none.
func Notes(files *source.Files) []Problem {
	p, err := policy.Check(files)
	if err != nil {
		return nil
	}
	l := &linter{policy: p, settings: files.SettingsName(), engine: p.Engine()}
	if rules := l.allowRules(); len(rules) > 0 && p.LineOf("tools") == 0 && p.LineOf("admit") == 0 {
		l.note("admission", rules[0].Location.File, rules[0].Location.Row, "beside allow rules, the built-in profiles admit no tool. Set admit to profiled if they should, or else to listed")
	}
	for _, e := range p.Entries() {
		l.noteEntry(e)
	}
	for _, line := range p.MasksWithoutSecrets() {
		l.note("implied", l.settings, line, "secrets are masked too. Add secret to the list, or set mask_secrets: false")
	}
	if p.Outbound != "allow" && p.LineOf("flows", "outbound") == 0 {
		at := slices.IndexFunc(p.Entries(), func(e policy.Entry) bool { return e.SetsFlows })
		l.note("implied", l.settings, p.Entries()[at].Line, "an outbound call asks once its session has read private data or met an injection. Set flows.outbound to choose")
	}
	for _, name := range files.NestedData() {
		l.note("implied", name, 0, "this file is part of data, under the names of its folders")
	}
	return l.sorted()
}

func (l *linter) note(code, file string, line int, format string, args ...any) {
	l.problems = append(l.problems, Problem{Note, code, file, line, fmt.Sprintf(format, args...)})
}

// noteEntry takes a glob for the name of a tool, which it matches like any of its own.
func (l *linter) noteEntry(e policy.Entry) {
	tool := l.policy.Tool(e.Server, e.Name, value.Value{}, false, false)
	if !tool.Disabled && !tool.Settings.Field("mode").Is("deny") && (!tool.Admitted || l.hasGoverned(e)) {
		l.note("admission", l.settings, e.Line, "the entry %q %s. With mode: auto, anyone may", e.Key, leavesAdmission(e))
	}
	var from []string
	for _, server := range l.servers() {
		if e.Server != "" {
			server = e.Server
		}
		for _, text := range l.inherited(e, server) {
			if !slices.Contains(from, text) {
				from = append(from, text)
			}
		}
	}
	if from != nil {
		l.note("inherited", l.settings, e.Line, "the entry %q also gets %s", e.Key, strings.Join(from, ", "))
	}
	for _, arg := range tool.Args {
		isOwn := slices.ContainsFunc(e.Args, func(own policy.Arg) bool { return own.Key == arg.Key })
		if isOwn && arg.ImpliesCwd && arg.Role != policy.Cwd {
			l.note("implied", l.settings, arg.Line, "without %s, a call of %q counts as one for its schema's default, or else the working folder", arg.Key, e.Key)
		}
	}
}

// leavesAdmission says why an entry does not let anyone call its tools.
func leavesAdmission(e policy.Entry) string {
	does := "only restricts"
	if e.OnlyEnables {
		does = "only lifts enabled: false"
	}
	if e.AdmitsNone {
		return does + ", and admits no tool: your allow rules and the other entries decide who may call"
	}
	return does + ": where your allow rules govern, they decide who may call"
}

// inherited describes what an entry's tool gets from other entries, under each of its names.
func (l *linter) inherited(e policy.Entry, server string) (texts []string) {
	own := l.policy.Inherited(e.Key, server, e.Name)
	for _, one := range own {
		texts = append(texts, fmt.Sprintf("%s from %q", one.Key, one.From))
	}
	for _, alias := range l.policy.Aliases(server, e.Name) {
		for _, one := range l.policy.Inherited(e.Key, server, alias) {
			if !slices.Contains(own, one) {
				texts = append(texts, fmt.Sprintf("%s from %q when it is called as %s", one.Key, one.From, alias))
			}
		}
	}
	return texts
}

// hasGoverned reports whether a glob matches a tool that an allow rule names, and does not admit it.
func (l *linter) hasGoverned(e policy.Entry) bool {
	_, flow := l.engine.Checked()
	for _, rule := range l.allowRules() {
		for _, name := range flow.Tools(rule) {
			if e.IsGlob && e.Names(e.Server, name) && !l.policy.Tool(e.Server, name, value.Value{}, false, false).Admitted {
				return true
			}
		}
	}
	return false
}
