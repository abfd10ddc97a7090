package lint

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/interlock/interlock/pdp/internal/engine"
)

var located = regexp.MustCompile(`(?s)^(?:\d+ errors? occurred:\s*)?(.+?):(\d+): (.*)`)

// SplitLocation splits a message that starts with a file and a line. The line is 0 if it
// does not.
func SplitLocation(message string) (file string, line int, rest string) {
	m := located.FindStringSubmatch(message)
	if m == nil {
		return "", 0, message
	}
	line, _ = strconv.Atoi(m[2]) // one out of range is no line
	return m[1], line, m[3]
}

// maxFallbacks bounds the compilations that it takes to find them.
const maxFallbacks = 20

// fallbacks returns the policy's engine, and warns of each rule that keeps it from
// being compiled. The compiler stops at the first, so it runs again without that one.
func (l *linter) fallbacks() (*engine.Engine, error) {
	var reason error
	options, rules := engine.Options{OnFallback: func(err error) { reason = err }}, l.policy.Rules
	whole, err := l.policy.Compile(options)
	if err != nil {
		return nil, err
	}
	rules.Modules = slices.Clone(rules.Modules)
	for i := 0; i < maxFallbacks && reason != nil && l.fallback(reason, rules.Modules); i++ {
		reason = nil
		_, _ = engine.New(rules, options) // if others need that rule, there is no further reason
	}
	return whole, nil
}

// fallback warns, and reports whether it could blank the rule in the files.
func (l *linter) fallback(reason error, files []engine.File) bool {
	const cost = "Until it is rewritten, all of your Rego runs on OPA, which gives the same answers more slowly"
	file, line, why := SplitLocation(reason.Error())
	if at := slices.IndexFunc(files, func(s engine.File) bool { return s.Name == file }); at >= 0 {
		text := files[at].Text
		modules, _ := engine.Parse(files[at]) // the engine has parsed it
		for _, rule := range slices.Backward(modules[file].Rules) {
			if rule.Location.Row > line {
				continue
			}
			l.warn("fallback", file, line, "%s falls back to OPA because of %s. %s", nameOf(rule), why, cost)
			own := string(rule.Location.Text)
			files[at].Text = strings.Replace(text, own, strings.Repeat("\n", strings.Count(own, "\n")), 1)
			return files[at].Text != text
		}
	}
	l.warn("fallback", files[0].Name, 0, "a rule falls back to OPA: %v. %s", reason, cost)
	return false
}
