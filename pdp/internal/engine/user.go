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

// userPackages holds the package of the user's rules for each stage.
var userPackages = [len(stageNames)]ast.Ref{
	Tool:   ast.MustParseRef("data.interlock"),
	Input:  ast.MustParseRef("data.interlock.input"),
	Output: ast.MustParseRef("data.interlock.output"),

	Resource: ast.MustParseRef("data.interlock.resource"),
	Prompt:   ast.MustParseRef("data.interlock.prompt"),
}

// reserved holds names that would look as if they had an effect.
var reserved = []ast.Ref{
	ast.MustParseRef("data.interlock_lib"),
	ast.MustParseRef("data.interlock_config"),
	ast.MustParseRef("data.interlock_main"),
	ast.MustParseRef("data.interlock_build"),
}

// loadUser returns the user's rules for each stage that has any.
func loadUser(policy Policy, options Options) (rulesets [len(stageNames)]*ruleset, err error) {
	if len(policy.Modules) == 0 {
		return rulesets, nil
	}
	data := policy.Data
	if !data.Defined() {
		data = value.New(value.KindObject)
	}
	compiled, err := checkUser(policy.Modules, data, options)
	if err != nil {
		return rulesets, err
	}
	err = fmt.Errorf("%v: no deny, ask or allow rule is in package interlock, interlock.input or interlock.output, "+
		"nor in interlock.resource or interlock.prompt, so this Rego would decide nothing", compiled.Modules[policy.Modules[0].Name].Package.Location)
	for at, pkg := range userPackages {
		entries := findEntries(compiled, pkg, Deny, Ask, Allow, obligation, label)
		for i := range entries {
			entries[i].admits = entries[i].effect == Allow
		}
		if len(entries) > 0 {
			rulesets[at], err = newRuleset(compiled, entries, data, options), nil
		}
	}
	return rulesets, err
}

func checkUser(sources []Source, data value.Value, options Options) (*checked, error) {
	modules, err := parse(sources)
	if err != nil {
		return nil, err
	}
	for _, source := range sources {
		for _, rule := range modules[source.Name].Rules {
			if err := checkHead(rule); err != nil {
				return nil, fmt.Errorf("%v: %w", rule.Location, err)
			}
		}
	}
	names := []string{toolSchema}
	for _, source := range sources {
		if name := schemaOf(modules[source.Name]); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) > 1 {
		for _, name := range names {
			err = errors.Join(err, checkStage(modules, name, options))
		}
		if err != nil {
			return nil, err
		}
	}
	schemas, err := inputSchema(names...)
	if err != nil {
		return nil, err
	}
	return check(newCompiler(options).WithSchemas(schemas).WithPathConflictsCheck(occupied(data)), modules)
}

// checkHead refuses a rule whose name promises more than its form delivers.
func checkHead(rule *ast.Rule) error {
	ref := rule.Module.Package.Path.Extend(rule.Head.Ref())
	for _, name := range reserved {
		if ref.HasPrefix(name) {
			return fmt.Errorf("%v is reserved, and would have no effect", name)
		}
	}
	for _, pkg := range userPackages {
		if set := pkg.Append(ast.StringTerm(label.String())); ref.HasPrefix(set) && (len(ref) > len(set) || rule.Head.RuleKind() != ast.MultiValue) {
			return errors.New(`label is a set of strings: write label contains "…" if { … }`)
		}
		for _, effect := range []Effect{Deny, Ask, Allow, obligation} {
			set, key, form := pkg.Append(ast.StringTerm(effect.String())), "rule", `findings: write %[1]s contains {"rule": "…", "reason": "…"}`
			if effect == obligation {
				key, form = "type", `objects: write %[1]s contains {"type": "…"}`
			}
			if ref.HasPrefix(set) && (len(ref) > len(set) || rule.Head.RuleKind() != ast.MultiValue || !mayHave(rule.Head.Key, key)) {
				return fmt.Errorf("%[1]s is a set of "+form+" if { … }", effect)
			}
		}
	}
	return nil
}

// mayHave reports whether a term could be an object with a key.
func mayHave(element *ast.Term, key string) bool {
	switch v := element.Value.(type) {
	case ast.Object:
		return v.Get(ast.StringTerm(key)) != nil || slices.ContainsFunc(v.Keys(), func(key *ast.Term) bool { return !ast.IsScalar(key.Value) })
	case ast.Var, ast.Ref, ast.Call, *ast.ObjectComprehension:
		return true
	default:
		return false
	}
}

// The schemas of the input. That of a resource is derived from that of a tool.
const toolSchema, textSchema, resourceSchema = "input.schema.json", "text.schema.json", "resource"

// schemaOf returns the schema of a module's stage. Any stage may use a package of
// another name, and so that has none.
func schemaOf(module *ast.Module) string {
	switch path := module.Package.Path; {
	case path.HasPrefix(userPackages[Input]), path.HasPrefix(userPackages[Output]):
		return textSchema
	case path.HasPrefix(userPackages[Resource]):
		return resourceSchema
	case path.Equal(userPackages[Tool]), path.HasPrefix(userPackages[Prompt]):
		return toolSchema
	}
	return ""
}

// checkStage refuses a field that only another stage has, such as input.args in a
// rule on output, which would never hold.
func checkStage(modules map[string]*ast.Module, schema string, options Options) error {
	schemas, err := inputSchema(schema)
	if err != nil {
		return err
	}
	c := newCompiler(options).WithSchemas(schemas).SetErrorLimit(0)
	c.Compile(modules)
	own := slices.DeleteFunc(c.Errors, func(e *ast.Error) bool {
		return e.Location == nil || modules[e.Location.File] == nil || schemaOf(modules[e.Location.File]) != schema
	})
	if len(own) == 0 {
		return nil
	}
	return explain(own)
}

// inputSchema returns the type of an input that fits any of the schemas.
func inputSchema(names ...string) (*ast.SchemaSet, error) {
	schemas := make([]any, len(names))
	for i, name := range names {
		var err error
		if schemas[i], err = readSchema(name); err != nil {
			return nil, err
		}
	}
	set := ast.NewSchemaSet()
	if len(schemas) == 1 {
		set.Put(ast.SchemaRootRef, schemas[0])
	} else {
		set.Put(ast.SchemaRootRef, map[string]any{"anyOf": schemas})
	}
	return set, nil
}

func readSchema(name string) (schema map[string]any, err error) {
	if name != resourceSchema {
		text, err := policies.FS.ReadFile(name)
		err = errors.Join(err, json.Unmarshal(text, &schema))
		return schema, err
	}
	if schema, err = readSchema(toolSchema); err != nil {
		return nil, err
	}
	fields := schema["properties"].(map[string]any)
	delete(fields, "tool")
	fields["args"] = map[string]any{"type": "object", "properties": map[string]any{"uri": map[string]any{"type": "string"}}}
	return schema, nil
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

// readsState reports whether a reference could reach input.state.
func readsState(compiled *ast.Compiler) (reads bool) {
	for _, module := range compiled.Modules {
		ast.WalkRefs(module, func(ref ast.Ref) bool {
			if ref.HasPrefix(ast.InputRootRef) {
				reads = reads || len(ref) == 1 || !ref[1].IsGround() || ref[1].Equal(ast.StringTerm("state"))
			}
			return false
		})
	}
	return reads
}
