package lint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/suggest"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/toollist"
	"github.com/interlock/interlock/pdp/internal/value"
)

func (l *linter) resolve(t toollist.Tool) policy.Tool {
	return l.policy.Tool(l.server.Name, t.Name, t.Schema, false, false)
}

// names returns the server's tools as rules see them, which is by their own name if
// the listed one is an alias.
func (l *linter) names() (names []string) {
	for _, t := range l.server.Tools {
		names = append(names, l.resolve(t).Name)
	}
	return names
}

// entries warns of entries that name a tool or an argument that the server lacks.
func (l *linter) entries() {
	names := l.names()
	for _, e := range l.policy.Entries() {
		named := slices.ContainsFunc(names, func(name string) bool { return e.Names(l.server.Name, name) })
		for _, t := range l.server.Tools {
			entries := l.policy.EntriesFor(l.server.Name, t.Name)
			named = named || slices.ContainsFunc(entries, func(other policy.Entry) bool { return other.Key == e.Key })
			if len(entries) > 0 && entries[0].Key == e.Key {
				l.arguments(e, t)
			}
		}
		if !named && e.IsFor(l.server.Name) && !e.ForOutput && e.Name != "*" {
			l.warn("unknown-tool", l.settings, e.Line, "the entry %q is for no tool of the server%s", e.Key, suggest.DidYouMean(e.Name, names))
		}
	}
}

func (l *linter) arguments(e policy.Entry, t toollist.Tool) {
	hasRole := func(name string) bool {
		return slices.ContainsFunc(e.Args, func(arg policy.Arg) bool { return slices.Contains(arg.Steps, name) })
	}
	someFit := slices.ContainsFunc(e.Args, func(arg policy.Arg) bool { step, _ := t.Lacks(arg.Steps); return step == "" })
	for _, arg := range e.Args {
		step, names := t.Lacks(arg.Steps)
		names = slices.DeleteFunc(names, hasRole)
		message := fmt.Sprintf("the tool %q has no argument %q%s", t.Name, arg.Key, suggest.DidYouMean(step, names))
		switch {
		case step == "":
		case !arg.Optional:
			l.problems = append(l.problems, Problem{Error, "unknown-argument", l.settings, arg.Line, message + ", so each valid call is denied as args.missing"})
		case suggest.Near(step, names) != "" || !someFit && !e.IsGlob: // or else it is there for other servers
			l.warn("unknown-argument", l.settings, arg.Line, "%s, so its role checks nothing", message)
		}
	}
	for _, name := range slices.Concat(e.Schema.Field("required").Values(), e.Schema.Field("properties").Keys()) {
		if step, names := t.Lacks([]string{name.Str()}); step != "" && !e.IsGlob {
			l.warn("unknown-argument", l.settings, e.Line, "the tool %q has no argument %q%s, which the entry's schema names", t.Name, step, suggest.DidYouMean(step, names))
		}
	}
}

var defaultOutcomes = map[string]string{"deny": "it is hidden", "ask": "each call asks", "allow": "each call passes"}

// uncovered warns of tools of which the policy says nothing.
func (l *linter) uncovered() {
	outcome := defaultOutcomes[l.policy.Default]
	for _, t := range l.server.Tools {
		tool := l.resolve(t)
		known := engine.BeforeCall{Tool: value.String(tool.Name), Settings: tool.Settings, Server: value.StringIfAny(l.server.Name)}
		if conflict := tool.Settings.Field("conflict"); conflict.Defined() {
			l.problems = append(l.problems, Problem{Error, "conflict", l.settings, l.policy.EntriesFor(l.server.Name, t.Name)[0].Line,
				fmt.Sprintf("each call of %q is denied, since %s", t.Name, conflict.Str())})
		}
		if tool.Admitted || l.engine.CouldAdmit(known.Input()) {
			continue
		}
		var hint string
		if tool.Unfit {
			hint = ". Its arguments do not fit the built-in profile of that name"
		}
		for _, e := range l.policy.Entries() {
			if l.server.Name == "" && e.Server != "" && e.Names(e.Server, t.Name) {
				hint = fmt.Sprintf(". The entry %q applies only with --server %s", e.Key, e.Server)
			}
		}
		if entries := l.policy.EntriesFor(l.server.Name, t.Name); entries != nil {
			l.warn("no-entry", l.settings, entries[0].Line, "the entry %q only restricts, and nothing admits the tool %q, so %s", entries[0].Key, t.Name, outcome)
			continue
		}
		l.warn("no-entry", l.settings, 0, "the tool %q has no entry, so %s%s", t.Name, outcome, hint)
	}
}

// namesInRules warns of tools and arguments that rules name and the server lacks.
func (l *linter) namesInRules(rules []reach) {
	names := l.names()
	// A helper may serve several tools, and an argument is unknown only if all lack it.
	users := map[*summary][]toollist.Tool{}
	for _, r := range rules {
		for _, tool := range r.tools {
			if name := tool.steps[0]; !slices.Contains(names, name) && !l.isOfAnotherServer(name) {
				l.warn("unknown-tool", tool.at.File, tool.at.Row, "the server has no tool %q%s", name, l.toolHint(name, names))
			}
		}
		for i, t := range l.server.Tools {
			if r.scope.Has(names[i]) && !slices.ContainsFunc(users[r.summary], func(u toollist.Tool) bool { return u.Name == t.Name }) {
				users[r.summary] = append(users[r.summary], t)
			}
		}
	}
	for s, tools := range users {
		for _, arg := range s.args {
			l.argumentInRule(arg, tools)
		}
	}
}

func (l *linter) isOfAnotherServer(name string) bool {
	return slices.ContainsFunc(l.policy.Entries(), func(e policy.Entry) bool { return e.Name == name && !e.IsFor(l.server.Name) })
}

func (l *linter) toolHint(name string, names []string) string {
	if own := l.resolve(toollist.Tool{Name: name}).Name; own != name {
		return fmt.Sprintf(" as rules see it: that is an alias, and input.tool is %q", own)
	}
	return suggest.DidYouMean(name, names)
}

func (l *linter) argumentInRule(arg mention, tools []toollist.Tool) {
	var step string
	var known []string
	for _, t := range tools {
		lacked, names := t.Lacks(arg.steps)
		if lacked == "" {
			return
		}
		step, known = lacked, append(known, names...)
	}
	subject := "no tool that this rule is for has an"
	if len(tools) == 1 {
		subject = fmt.Sprintf("the tool %q has no", tools[0].Name)
	}
	key := strings.ReplaceAll(strings.Join(arg.steps, "."), "."+policy.Each, policy.Each)
	l.warn("unknown-argument", arg.at.File, arg.at.Row, "%s argument %q%s", subject, key, suggest.DidYouMean(step, known))
}
