package policy

import (
	"math"
	"net/url"
	"regexp"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/interlock/interlock/pdp/internal/injection"
	"github.com/interlock/interlock/pdp/internal/judge"
)

// TextSettings is the settings of the input and output gates.
type TextSettings struct {
	MaxLength int64  // of an input, in characters; negative for no limit
	Injection string // what a strong match in an input gets, or Off
	Patterns  injection.Patterns
	Judge     *Judge          // nil without one
	Trusted   map[string]bool // by the caller's ID

	output ToolOutput
}

// A Judge is the judge key. Its Key is not among the settings.
type Judge struct {
	judge.Judge
	// Sample is the share of all texts that it is shown.
	Sample float64
}

// Off is the setting of injection under which no text is scanned for one.
const Off = "off"

var injectionChoices = []string{"deny", "ask", "flag", Off}

func defaultText() TextSettings { return TextSettings{MaxLength: -1, Injection: Off} }

func (r *reader) input(f field, s *TextSettings) {
	var chosen string
	r.mapping(f, keys{
		"max_length":      func(f field) { s.MaxLength = r.count(f, "characters") },
		"injection":       func(f field) { chosen = r.choice(f, injectionChoices...) },
		"strong_patterns": func(f field) { s.Patterns.Strong = r.phrases(f) },
		"weak_patterns":   func(f field) { s.Patterns.Weak = r.phrases(f) },
	})
	if chosen != "" {
		s.Injection = chosen
	} else if len(s.Patterns.Strong)+len(s.Patterns.Weak) > 0 {
		s.Injection = "deny" // or the patterns would do nothing
	}
}

func (r *reader) phrases(f field) (patterns []*regexp.Regexp) {
	for _, text := range r.oneOrMore(f) {
		patterns = append(patterns, r.pattern(text, "(?i)"))
	}
	return patterns
}

// slashed matches a pattern as JavaScript writes one.
var slashed = regexp.MustCompile(`^/.+/[gimsu]*$`)

func (r *reader) pattern(l located, flags string) *regexp.Regexp {
	pattern, err := regexp.Compile(flags + l.text)
	switch {
	case err != nil:
		cause := strings.Replace(strings.TrimPrefix(err.Error(), "error parsing regexp: "), "(?i)", "", 1)
		r.errs = append(r.errs, l.errorf("not a regular expression in RE2 syntax, which has no look-around: %s", cause))
	case pattern.MatchString(""):
		r.errs = append(r.errs, l.errorf("this pattern matches the empty text, and so any text"))
	case slashed.MatchString(l.text):
		r.errs = append(r.errs, l.errorf(`write a pattern without / around it, or write the first as [/] if they are part of it`))
	case strings.Contains(l.text, "\b"):
		r.errs = append(r.errs, l.errorf(`between double quotes \b is a backspace: use single quotes`))
	}
	return pattern
}

// oneOrMore reads a list, or one entry without the brackets.
func (r *reader) oneOrMore(f field) []located {
	if f.node.Kind == yaml.ScalarNode && !isNull(f.node) {
		f.node = &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{f.node}}
	}
	return r.texts(f)
}

// names reads a list of words, which a comma or a wildcard cannot be part of.
func (r *reader) names(f field) []located {
	names := r.oneOrMore(f)
	for _, name := range names {
		if strings.ContainsAny(name.text, ",，") {
			r.errs = append(r.errs, name.errorf("write %s as a list, such as [a, b]", f.name))
		} else if strings.Contains(name.text, "*") {
			r.errs = append(r.errs, name.errorf("%s takes no wildcards", f.name))
		}
	}
	return names
}

func (r *reader) trustedCallers(f field, s *TextSettings) {
	s.Trusted = map[string]bool{}
	for _, id := range r.names(f) {
		s.Trusted[id.text] = true
	}
}

func (r *reader) judge(f field, s *TextSettings) {
	j := &Judge{Judge: judge.Judge{Timeout: 2 * time.Second}}
	var hasURL bool
	noKey := func(f field) {
		r.errorf(f.key, "the judge's key is not a setting: put it in the variable %s", judge.KeyVariable)
	}
	r.mapping(f, keys{
		"url":    func(f field) { j.URL, hasURL = r.endpoint(f), true },
		"model":  func(f field) { j.Model = strings.TrimSpace(f.node.Value) },
		"sample": func(f field) { j.Sample = r.number(f, 0, 1) },
		"timeout_seconds": func(f field) {
			j.Timeout = time.Duration(r.number(f, 0.01, 600) * float64(time.Second))
		},
		"key": noKey, "api_key": noKey,
	})
	if !hasURL || j.Model == "" {
		r.errorf(f.key, "judge needs a url and a model; to have no judge, remove the key")
	}
	s.Judge = j
}

// endpoint never quotes the URL, which may hold a key by mistake.
func (r *reader) endpoint(f field) string {
	u, err := url.Parse(strings.TrimSpace(f.node.Value))
	switch {
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "":
		r.errorf(f.node, "url must start with http:// or https://, as in http://127.0.0.1:8000/v1")
		return ""
	case u.User != nil:
		r.errorf(f.node, "url must hold no user or password: put the key in the variable %s", judge.KeyVariable)
	}
	u.Path = strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/chat/completions") + "/chat/completions"
	return u.String()
}

func (r *reader) number(f field, least, most float64) float64 {
	n := math.NaN()
	if f.node.Decode(&n) != nil || !(least <= n && n <= most) {
		r.errorf(f.node, "%s must be a number from %v to %v, with no quotes or unit, not %q", f.name, least, most, f.node.Value)
	}
	return n
}
