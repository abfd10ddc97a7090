package policy

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/sensitive"
	"github.com/interlock/interlock/internal/suggest"
	"github.com/interlock/interlock/pdp/internal/schema"
	"github.com/interlock/interlock/pdp/internal/shape"
)

// ToolOutput is an output key as it is written, at the top or under a tool. A list
// is nil if it is not set.
type ToolOutput struct {
	mask, block               []located
	patterns                  []sensitive.Pattern
	exempt, allowed, required [][]string
	requireJSON, maskSecrets  *bool
	injection                 string
	maskLine                  int
}

// An Output is what the output gate does for one tool, or for none.
type Output struct {
	// Mask and Block are sorted kinds. Every pattern is in one of them.
	Mask, Block []string
	Patterns    []sensitive.Pattern
	Exempt      [][]string
	// Shape is nil if the output need not be JSON.
	Shape *shape.Rules
	// Injection is empty if it is not set.
	Injection string
}

// Output lays a tool's own output key, which may be nil, over the one at the top.
func (s *TextSettings) Output(own *ToolOutput) Output {
	own, top := cmp.Or(own, new(ToolOutput)), &s.output
	o := Output{
		Block: kindsOf(over(own.block, top.block)), Patterns: slices.Clone(own.patterns),
		Exempt: over(own.exempt, top.exempt), Injection: cmp.Or(own.injection, top.injection),
	}
	o.Mask = kindsOf(over(own.mask, top.mask))
	if masksSecrets(own, top) {
		o.Mask = append(o.Mask, sensitive.Secret)
	} else {
		o.Mask = slices.DeleteFunc(o.Mask, func(kind string) bool { return kind == sensitive.Secret })
	}
	for _, p := range top.patterns {
		if !own.defines(p.Name) {
			o.Patterns = append(o.Patterns, p)
		}
	}
	for _, p := range o.Patterns {
		o.Mask = append(o.Mask, p.Name)
	}
	slices.Sort(o.Mask)
	o.Mask = slices.DeleteFunc(slices.Compact(o.Mask), func(kind string) bool { return slices.Contains(o.Block, kind) })

	rules := shape.Rules{Required: over(own.required, top.required), Allowed: over(own.allowed, top.allowed)}
	if len(rules.Required)+len(rules.Allowed) > 0 || *cmp.Or(own.requireJSON, top.requireJSON, new(false)) {
		o.Shape = &rules
	}
	return o
}

// Changes says what the settings may do to an output. Rules of the user's may mask any kind.
func (o Output) Changes(hasRules bool) schema.Changes {
	isNumeric := func(kind string) bool { return kind != sensitive.Secret && kind != sensitive.Email }
	return schema.Changes{
		MasksText: hasRules || len(o.Mask) > 0, MasksNumbers: hasRules || slices.ContainsFunc(o.Mask, isNumeric),
		RemovesFields: o.Shape != nil && o.Shape.Allowed != nil,
	}
}

// masksSecrets goes by the first of some output keys that says: by mask_secrets, by naming
// the kind, or by masking nothing at all. A list of other kinds says nothing of secrets.
func masksSecrets(outputs ...*ToolOutput) bool {
	for _, o := range outputs {
		switch {
		case o.maskSecrets != nil:
			return *o.maskSecrets
		case slices.Contains(kindsOf(o.mask), sensitive.Secret):
			return true
		case o.mask != nil && len(o.mask) == 0:
			return false
		case o.mask != nil:
			return *cmp.Or(outputs[len(outputs)-1].maskSecrets, new(true))
		}
	}
	return true
}

// kinds returns all that the output of any tool can have.
func (s *Settings) kinds() []string {
	kinds := sensitive.Kinds()
	for _, o := range s.outputs() {
		for _, p := range o.patterns {
			kinds = append(kinds, p.Name)
		}
	}
	return kinds
}

// outputs returns every output key.
func (s *Settings) outputs() []*ToolOutput {
	outputs := []*ToolOutput{&s.Text.output}
	if s.tools == nil {
		return outputs
	}
	for _, e := range slices.AppendSeq(slices.Clone(s.tools.globs), maps.Values(s.tools.exact)) {
		if e.output != nil {
			outputs = append(outputs, e.output)
		}
	}
	return outputs
}

// Masks returns a scanner that masks all that the output of any tool can have masked.
func (s *Settings) Masks() *sensitive.Scanner {
	all := new(sensitive.Scanner)
	for _, own := range s.outputs() {
		all.Mask = append(all.Mask, s.Text.Output(own).Mask...)
		all.Patterns = append(all.Patterns, own.patterns...)
	}
	slices.Sort(all.Mask)
	all.Mask = slices.Compact(all.Mask)
	return all
}

func over[T any](own, top []T) []T {
	if own != nil {
		return own
	}
	return top
}

func kindsOf(names []located) []string {
	kinds := make([]string, len(names))
	for i, name := range names {
		kinds[i] = strings.ToLower(name.text)
	}
	slices.Sort(kinds)
	return slices.Compact(kinds)
}

func (o *ToolOutput) defines(kind string) bool {
	return slices.ContainsFunc(o.patterns, func(p sensitive.Pattern) bool { return p.Name == kind })
}

func (r *reader) output(f field, s *TextSettings) { s.output = *r.toolOutput(f) }

func (r *reader) toolOutput(f field) *ToolOutput {
	o := new(ToolOutput)
	kinds := func(f field) []located {
		if isNull(f.node) {
			r.errorf(f.key, "%[1]s is empty: list the kinds, or write %[1]s: [] for none", f.name)
		}
		return append([]located{}, r.names(f)...)
	}
	r.mapping(f, keys{
		"mask":           func(f field) { o.mask, o.maskLine = kinds(f), f.key.Line },
		"mask_secrets":   func(f field) { o.maskSecrets = new(r.boolean(f)) },
		"block":          func(f field) { o.block = kinds(f) },
		"patterns":       func(f field) { o.patterns = r.namedPatterns(f) },
		"exempt_fields":  func(f field) { o.exempt = r.fieldPaths(f) },
		"allowed_fields": func(f field) { o.allowed = r.fieldPaths(f) },
		"required_keys":  func(f field) { o.required = r.fieldPaths(f) },
		"require_json":   func(f field) { o.requireJSON = new(r.boolean(f)) },
		"injection":      func(f field) { o.injection = r.choice(f, injectionChoices...) },
	})
	if o.maskSecrets != nil && !*o.maskSecrets && slices.Contains(kindsOf(o.mask), sensitive.Secret) {
		r.errorf(f.key, "mask names secret, but mask_secrets is false: remove one")
	}
	if o.allowed != nil && len(o.allowed) == 0 {
		r.errorf(f.key, "allowed_fields is empty, which would leave nothing: list the fields, or remove the key")
	}
	return o
}

func (r *reader) namedPatterns(f field) (patterns []sensitive.Pattern) {
	valid := regexp.MustCompile(`^[\pL\pN_-]{1,40}$`)
	for _, entry := range r.fields(f) {
		name := strings.ToLower(entry.name)
		switch {
		case !valid.MatchString(name):
			r.errorf(entry.key, "a pattern's name has up to 40 letters, digits, _ and -, unlike %q", entry.name)
		case slices.Contains(append(sensitive.Kinds(), "injection", "unlisted_field"), name):
			r.errorf(entry.key, "%s is a built-in kind: give the pattern another name", name)
		case entry.node.Value == "" || isNull(entry.node):
			r.errorf(entry.key, "%s must be a regular expression, in single quotes", entry.name)
		default:
			patterns = append(patterns, sensitive.Pattern{Name: name, Regexp: r.pattern(located{entry.node.Value, r.location(entry.node)}, "")})
		}
	}
	return patterns
}

func (r *reader) fieldPaths(f field) [][]string {
	paths := [][]string{}
	for _, name := range r.names(f) {
		path := strings.Split(strings.TrimPrefix(strings.ReplaceAll(name.text, "[]", ""), "."), ".")
		if slices.Contains(path, "") || strings.ContainsAny(strings.Join(path, ""), "[]") || path[0] == "$" {
			r.errs = append(r.errs, name.errorf("not a field, such as name or orders[].total"))
		} else if path[0] == "structuredContent" {
			r.errs = append(r.errs, name.errorf("a field starts inside structuredContent: leave that out"))
		}
		paths = append(paths, path)
	}
	return paths
}

// checkKinds runs when all is read, since a tool's list may name a pattern that is
// set further down.
func (r *reader) checkKinds(s *Settings) {
	for _, o := range s.outputs() {
		known := sensitive.Kinds()
		for _, p := range slices.Concat(o.patterns, s.Text.output.patterns) {
			known = append(known, p.Name)
		}
		for _, name := range slices.Concat(o.mask, o.block) {
			if kind := strings.ToLower(name.text); !slices.Contains(known, kind) && !strings.ContainsAny(kind, ",，*") {
				r.errs = append(r.errs, name.errorf("unknown kind (did you mean %q?); the kinds are %s", suggest.Nearest(kind, known), strings.Join(known, ", ")))
			}
		}
	}
}
