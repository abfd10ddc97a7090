package engine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/interlock/interlock/internal/suggest"
	"github.com/interlock/interlock/pdp/internal/analysis"
	"github.com/interlock/interlock/pdp/internal/value"
)

// setOf returns the stage and the set that a rule is part of, if it takes effect.
func setOf(rule *ast.Rule) (at Stage, set Effect, ok bool) {
	path := analysis.Path(rule)
	for at, pkg := range userPackages {
		for _, set := range setsOf(Stage(at)) {
			if path.HasPrefix(pkg.Append(ast.StringTerm(set.String()))) && (set < remember || isSet(rule, pkg)) {
				return Stage(at), set, true
			}
		}
	}
	return 0, none, false
}

// isSet reports whether a rule adds to a set right in a package. In any other form, the
// names remember, forget and spend are the user's own.
func isSet(rule *ast.Rule, pkg ast.Ref) bool {
	return len(rule.Module.Package.Path.Extend(rule.Head.Ref())) == len(pkg)+1 && rule.Head.RuleKind() == ast.MultiValue
}

// checkHead refuses a rule whose name promises more than its form delivers.
func checkHead(rule *ast.Rule) error {
	ref := rule.Module.Package.Path.Extend(rule.Head.Ref())
	if at := slices.IndexFunc(reserved, ref.HasPrefix); at >= 0 {
		return fmt.Errorf("%v is reserved, and would have no effect", reserved[at])
	}
	at, set, decides := setOf(rule)
	if !decides || isSet(rule, userPackages[at]) {
		return nil
	}
	return formError(set)
}

func formError(set Effect) error {
	switch set {
	case label:
		return errors.New(`label is a set of strings: write label contains "…" if { … }`)
	case remember, forget, spend:
		form := elementKeys[set]
		return fmt.Errorf(`%[1]s is a set of objects: write %[1]s contains {"%[2]s": …} if { … }`, set, strings.Join(form.keys[:form.needed], `": …, "`))
	case obligation:
		return errors.New(`obligation is a set of objects: write obligation contains {"type": "…"} if { … }`)
	default:
		return fmt.Errorf(`%[1]s is a set of findings: write %[1]s contains {"rule": "…", "reason": "…"} if { … }`, set)
	}
}

// checkElement refuses what a rule adds to a set, if that is plain to see and could not take effect.
func (u *userRules) checkElement(rule *ast.Rule, kinds []string) (err error) {
	at, set, decides := setOf(rule)
	if !decides {
		return nil
	}
	element := u.literal(rule, rule.Head.Key)
	switch v := element.Value.(type) {
	case ast.Var, ast.Ref, *ast.ObjectComprehension:
	case ast.String:
		if set >= obligation && set != label {
			err = formError(set)
		}
	case ast.Object:
		switch set {
		case label:
			err = formError(set)
		case obligation:
			err = checkObligation(v, at, kinds)
		case remember, forget, spend:
			form := elementKeys[set]
			err = cmp.Or(checkKeys(v, "an element of "+set.String(), form.needed, form.keys...), u.checkFields(rule, v))
		case Ask:
			err = cmp.Or(checkKeys(v, "a finding", 1, "rule", "reason", "message", "approvers", "group"), u.checkFields(rule, v))
		default:
			err = checkKeys(v, "a finding", 1, "rule", "reason", "message")
		}
	default:
		err = formError(set)
	}
	if _, isObject := element.Value.(ast.Object); err == nil && set == Allow && !isObject && !u.readsInput(rule) {
		err = errors.New(`this rule reads no input, so it would admit every call. allow holds findings, not the names of tools: ` +
			`write allow contains {"rule": "…"} if input.tool == "…"`)
	}
	if err != nil {
		return fmt.Errorf("%v: %w", rule.Location, err)
	}
	return nil
}

// literal follows a variable to its value, and a name to that of its one rule.
func (u *userRules) literal(rule *ast.Rule, term *ast.Term) *ast.Term {
	term = analysis.Literal(rule, term)
	if ref, ok := term.Value.(ast.Ref); ok {
		if rules := u.compiled.GetRulesExact(ref); len(rules) == 1 && rules[0].Head.Value != nil && len(rules[0].Head.Ref().GroundPrefix()) == len(rules[0].Head.Ref()) {
			return u.literal(rules[0], rules[0].Head.Value)
		}
	}
	return term
}

func (u *userRules) readsInput(rule *ast.Rule) (reads bool) {
	for reached := range analysis.Reachable(u.compiled.Compiler, []*ast.Rule{rule}) {
		ast.WalkRefs(reached, func(ref ast.Ref) bool {
			reads = reads || ref.HasPrefix(ast.InputRootRef)
			return reads
		})
	}
	return reads
}

// checkFields checks those of an element that are constant.
func (u *userRules) checkFields(rule *ast.Rule, element ast.Object) error {
	return element.Iter(func(key, field *ast.Term) error {
		name, _ := key.Value.(ast.String)
		if field = u.literal(rule, field); ast.IsConstant(field.Value) {
			return checkField(string(name), value.FromTerm(field))
		}
		return nil
	})
}

// checkKeys takes the keys that an object may have, and how many of the first ones it must.
func checkKeys(object ast.Object, what string, needed int, known ...string) error {
	isPlain := true
	for _, key := range object.Keys() {
		name, isString := key.Value.(ast.String)
		isPlain = isPlain && isString
		if isString && !slices.Contains(known, string(name)) {
			meant := suggest.Nearest(string(name), known)
			if name == "msg" && slices.Contains(known, "message") {
				meant = "message"
			}
			return fmt.Errorf("%s has no key %v (did you mean %q?): it takes %s", what, name, meant, strings.Join(known, ", "))
		}
	}
	for _, key := range known[:needed] {
		if isPlain && object.Get(ast.StringTerm(key)) == nil {
			return fmt.Errorf("%s needs the key %q", what, key)
		}
	}
	return nil
}

// The types of obligation.
const (
	LimitRows        = "limit_rows"
	ExcludeForbidden = "exclude_forbidden"
	SetArg           = "set_arg"
	Mask             = "mask"
)

// obligations holds each stage's types, with the keys that they need.
var obligations = [len(stageNames)]map[string][]string{
	Tool:   {LimitRows: {"max_rows"}, ExcludeForbidden: nil, SetArg: {"arg", "value"}},
	Output: {Mask: {"kind"}},
}

func checkObligation(object ast.Object, at Stage, kinds []string) error {
	typeTerm := object.Get(ast.StringTerm("type"))
	if typeTerm == nil {
		return checkKeys(object, "an obligation", 1, "type", "max_rows", "kind", "arg", "value")
	}
	name, isPlain := typeTerm.Value.(ast.String)
	if !isPlain {
		return nil
	}
	needs, known := obligations[at][string(name)]
	if !known {
		types := slices.Sorted(maps.Keys(obligations[at]))
		return fmt.Errorf("the %s gate has no obligation %v (did you mean %q?): it takes %s",
			stageNames[at], name, suggest.Nearest(string(name), types), strings.Join(types, ", "))
	}
	if err := checkKeys(object, "the obligation "+string(name), len(needs), append(slices.Clone(needs), "type")...); err != nil {
		return err
	}
	if term := object.Get(ast.StringTerm("kind")); term != nil {
		if kind, ok := term.Value.(ast.String); ok && len(kinds) > 0 && !slices.Contains(kinds, string(kind)) {
			return fmt.Errorf("there is no kind %v to mask (did you mean %q?)", kind, suggest.Nearest(string(kind), kinds))
		}
	}
	return nil
}
