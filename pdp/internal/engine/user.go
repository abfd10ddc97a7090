package engine

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/interlock/interlock/pdp/internal/value"
	"github.com/interlock/interlock/policies"
)

var userPackage = ast.MustParseRef("data.interlock")

// reserved holds names that would look as if they had an effect.
var reserved = []ast.Ref{
	ast.MustParseRef("data.interlock.label"),
	ast.MustParseRef("data.interlock.obligation"),
	ast.MustParseRef("data.interlock.input"),
	ast.MustParseRef("data.interlock.output"),
	ast.MustParseRef("data.interlock_lib"),
	ast.MustParseRef("data.interlock_config"),
}

// loadUser returns nil if the policy has no Rego.
func loadUser(policy Policy, options Options) (*ruleset, error) {
	if len(policy.Modules) == 0 {
		return nil, nil
	}
	modules, err := parse(policy.Modules)
	if err != nil {
		return nil, err
	}
	for _, source := range policy.Modules {
		for _, rule := range modules[source.Name].Rules {
			if err := checkHead(rule); err != nil {
				return nil, fmt.Errorf("%v: %w", rule.Location, err)
			}
		}
	}
	data := policy.Data
	if !data.Defined() {
		data = value.New(value.KindObject)
	}
	schemas, err := inputSchema()
	if err != nil {
		return nil, err
	}
	compiled, err := check(newCompiler(options).WithSchemas(schemas).WithPathConflictsCheck(occupied(data)), modules)
	if err != nil {
		return nil, err
	}

	entries := findEntries(compiled, userPackage, Deny, Ask, Allow)
	if len(entries) == 0 {
		return nil, fmt.Errorf("%v: no deny, ask or allow rule is in package interlock, so this Rego would decide nothing",
			modules[policy.Modules[0].Name].Package.Location)
	}
	for i := range entries {
		entries[i].admits = entries[i].effect == Allow
	}
	return newRuleset(compiled, entries, data, options), nil
}

// checkHead refuses a rule whose name promises more than its form delivers.
func checkHead(rule *ast.Rule) error {
	ref := rule.Module.Package.Path.Extend(rule.Head.Ref())
	for _, name := range reserved {
		if ref.HasPrefix(name) {
			return fmt.Errorf("%v is reserved, and has no effect in this version", name)
		}
	}
	for _, effect := range []Effect{Deny, Ask, Allow} {
		set := userPackage.Append(ast.StringTerm(effect.String()))
		if ref.HasPrefix(set) && (len(ref) > len(set) || rule.Head.RuleKind() != ast.MultiValue || !mayBeFinding(rule.Head.Key)) {
			return fmt.Errorf(`%[1]s is a set of findings: write %[1]s contains {"rule": "…", "reason": "…"} if { … }`, effect)
		}
	}
	return nil
}

func mayBeFinding(element *ast.Term) bool {
	switch v := element.Value.(type) {
	case ast.Object:
		return v.Get(ast.StringTerm("rule")) != nil || slices.ContainsFunc(v.Keys(), func(key *ast.Term) bool { return !ast.IsScalar(key.Value) })
	case ast.Var, ast.Ref, ast.Call, *ast.ObjectComprehension:
		return true
	default:
		return false
	}
}

func inputSchema() (*ast.SchemaSet, error) {
	text, err := policies.FS.ReadFile("input.schema.json")
	var schema any
	if err := errors.Join(err, json.Unmarshal(text, &schema)); err != nil {
		return nil, err
	}
	set := ast.NewSchemaSet()
	set.Put(ast.SchemaRootRef, schema)
	return set, nil
}

// occupied reports whether the data leaves no room for a rule at a path.
func occupied(data value.Value) func([]string) (bool, error) {
	return func(path []string) (bool, error) {
		at := data
		for _, name := range path {
			if at.Kind() != value.KindObject {
				break
			}
			at = at.Field(name)
		}
		return at.Defined(), nil
	}
}

func argumentsRead(compiled *ast.Compiler) []string {
	args := ast.MustParseRef("input.args")
	var names []string
	for _, module := range compiled.Modules {
		ast.WalkRefs(module, func(ref ast.Ref) bool {
			if len(ref) > len(args) && ref.HasPrefix(args) {
				if name, ok := ref[len(args)].Value.(ast.String); ok {
					names = append(names, string(name))
				}
			}
			return false
		})
	}
	slices.Sort(names)
	return slices.Compact(names)
}
