package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/interlock/interlock/internal/suggest"
	"github.com/interlock/interlock/pdp/internal/analysis"
)

// meanings holds the words that people and other products name a decision by.
var meanings = map[Effect][]string{
	Deny:       strings.Fields("deny denies denied denial denials violation violations block blocked reject rejected forbid forbidden refuse disallow"),
	Ask:        strings.Fields("ask asks warn confirm"),
	Allow:      strings.Fields("allow allows allowed permit permitted"),
	obligation: strings.Fields("obligation obligations"),
	label:      strings.Fields("label labels"),
	remember:   strings.Fields("remember remembers"),
	forget:     strings.Fields("forget forgets"),
	spend:      strings.Fields("spend spends"),
}

// checkUnreachable refuses a rule that no decision depends on, if it looks like one.
func (u *userRules) checkUnreachable(rule *ast.Rule) error {
	meant := u.meantAs(rule)
	if meant == none || analysis.IsTest(rule) {
		return nil
	}
	name, pkg := analysis.Name(rule), analysis.Path(rule)
	pkg = pkg[:len(pkg)-1]
	at := Stage(slices.IndexFunc(userPackages[:], func(known ast.Ref) bool { return known.Equal(pkg) }))
	var advice string
	switch {
	case at < 0 && meant != Deny && meant != Ask && u.isUsed(rule.Module.Package):
		return nil // a library offers more than one of its users needs
	case at < 0:
		advice = fmt.Sprintf("only Interlock's own packages decide (did you mean package %s?). Move it there as %s, or use it in a rule there", nearestPackage(pkg), meant)
	case name == meant.String() && meant >= remember:
		advice = formError(meant).Error()
	case slices.Contains(setsOf(at), meant):
		advice = fmt.Sprintf("no rule uses it (did you mean %q?)", meant)
	case meant == Allow:
		advice = `all passes here unless a rule objects (did you mean "deny", for all else?)`
	default:
		advice = fmt.Sprintf("package %s takes no %s", packageName(pkg), meant)
	}
	return fmt.Errorf("%v: %s in package %s would have no effect: %s", rule.Location, name, packageName(pkg), advice)
}

// meantAs returns the set that a rule looks like, or none.
func (u *userRules) meantAs(rule *ast.Rule) Effect {
	name, isSet := strings.ToLower(analysis.Name(rule)), rule.Head.RuleKind() == ast.MultiValue
	set := setNamed(name, isSet)
	switch {
	case len(rule.Head.Args) > 0:
		return none
	case !isSet && u.isElement(rule, setNamed(name, true)):
		return setNamed(name, true)
	case isSet && set == none && u.literal(rule, rule.Head.Key).Get(ast.StringTerm("rule")) != nil:
		return Deny
	case set == none || isSet || set <= Deny && name == set.String():
		return set
	}
	// A constant such as deny_list decides nothing, and nor does a value such as allow_until.
	if _, isBoolean := rule.Head.Value.Value.(ast.Boolean); isBoolean && u.readsInput(rule) {
		return set
	}
	return none
}

// isElement reports whether a rule's value has the first key of an element of remember, forget or spend.
func (u *userRules) isElement(rule *ast.Rule, set Effect) bool {
	return set >= remember && u.literal(rule, rule.Head.Value).Get(ast.StringTerm(elementKeys[set].keys[0])) != nil
}

// setNamed takes deny_large and large_denials for deny, but allowed_tools for nothing.
func setNamed(name string, isSet bool) Effect {
	words := strings.Split(name, "_")
	for _, set := range []Effect{Deny, Ask, Allow, obligation, label, remember, forget, spend} {
		isEffect, own := set <= Deny, set.String()
		switch {
		case set > label && (!isSet || levenshtein.ComputeDistance(name, own) > 1): // a value such as spend is no mistake
			continue
		case slices.Contains(meanings[set], name):
		case isEffect && slices.Contains(meanings[set], words[0]) && !strings.HasSuffix(words[0], "ed") && words[0] != "forbidden":
		case isEffect && isSet && words[0] != "" && slices.Contains(meanings[set], words[len(words)-1]):
		case isSet && set != Ask && strings.HasPrefix(name, own[:1]) && levenshtein.ComputeDistance(name, own) <= 2:
		default:
			continue
		}
		return set
	}
	return none
}

func (u *userRules) isUsed(pkg *ast.Package) bool {
	for rule := range u.reachable {
		if rule.Module.Package.Equal(pkg) {
			return true
		}
	}
	return false
}

func packageName(pkg ast.Ref) string { return strings.TrimPrefix(pkg.String(), "data.") }

func nearestPackage(pkg ast.Ref) string {
	var names []string
	for _, known := range userPackages {
		names = append(names, packageName(known))
	}
	if nearest := suggest.Near(packageName(pkg), names); nearest != "" {
		return nearest
	}
	return names[Tool]
}
