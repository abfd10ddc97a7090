package engine

import (
	"errors"
	"fmt"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/interlock/interlock/internal/suggest"
	"github.com/interlock/interlock/pdp/internal/analysis"
	"github.com/interlock/interlock/pdp/internal/value"
)

// providedData returns the parts of data that are live, or that a rule provides by `with`.
func (u *userRules) providedData() (targets []ast.Ref) {
	for _, name := range u.live {
		targets = append(targets, ast.DefaultRootRef.Append(ast.StringTerm(name)))
	}
	for rule := range u.reachable {
		ast.WalkWiths(rule, func(with *ast.With) bool {
			if ref, ok := with.Target.Value.(ast.Ref); ok {
				targets = append(targets, ref)
			}
			return false
		})
	}
	return targets
}

// checkData refuses a rule that reads a part of data which nothing provides. A list of what
// to deny would count as empty, whether it is misspelt, misplaced or just being replaced.
func (u *userRules) checkData(rule *ast.Rule, replaced []ast.Ref) error {
	var errs []error
	var seen []string
	var visitor *ast.GenericVisitor
	visitor = ast.NewGenericVisitor(func(node any) bool {
		if with, ok := node.(*ast.With); ok {
			visitor.Walk(with.Value)
			return true
		}
		ref, _ := node.(ast.Ref)
		if len(ref) == 0 {
			return false
		}
		at := ref[0].Location
		if start, ok := analysis.Literal(rule, ref[0]).Value.(ast.Ref); ok {
			ref = start.Concat(ref[1:])
		}
		ref = ref.ConstantPrefix()
		overlaps := func(target ast.Ref) bool { return ref.HasPrefix(target) || target.HasPrefix(ref) }
		if !ref.HasPrefix(ast.DefaultRootRef) || slices.ContainsFunc(replaced, overlaps) {
			return false
		}
		if missing, hint := u.missing(ref); missing != nil && !slices.Contains(seen, missing.String()) {
			seen = append(seen, missing.String())
			if at == nil || at.Row < rule.Location.Row { // that of an import
				at = rule.Location
			}
			errs = append(errs, fmt.Errorf("%v: no rule and no data file provides %v%s. "+
				"Data comes from files named data.json or data.yaml, under the names of their folders, or from live_data", at, missing, hint))
		}
		return false
	})
	visitor.Walk(rule)
	return errors.Join(errs...)
}

// missing returns the start of a reference up to the first step that leads nowhere, or nil.
func (u *userRules) missing(ref ast.Ref) (_ ast.Ref, hint string) {
	data, rules := u.data, u.compiled.RuleTree.Child(ref[0].Value)
	for i := 1; i < len(ref); i++ {
		if rules != nil && len(rules.Values) > 0 {
			break // what is inside a rule's value is not known
		}
		var names []string
		parent, parentRules := data, rules
		data = element(data, value.FromTerm(ref[i]))
		if rules != nil {
			rules = rules.Child(ref[i].Value)
		}
		if data.Defined() || rules != nil {
			continue
		}
		for _, key := range parent.Keys() {
			names = append(names, key.Str())
		}
		if parentRules != nil {
			for _, key := range parentRules.Sorted {
				names = append(names, value.FromTerm(ast.NewTerm(key)).Str())
			}
		}
		return ref[:i+1], suggest.DidYouMean(value.FromTerm(ref[i]).Str(), names)
	}
	return nil, ""
}

func element(collection, key value.Value) value.Value {
	switch {
	case collection.Kind() == value.KindObject && key.IsString():
		return collection.Field(key.Str())
	case collection.Kind() == value.KindObject: // OPA looks a number up by its text
		return collection.Field(key.String())
	case collection.Kind() == value.KindArray && key.Kind() == value.KindInt && 0 <= key.Int() && key.Int() < int64(collection.Len()):
		return collection.Values()[key.Int()]
	}
	return value.Value{}
}
