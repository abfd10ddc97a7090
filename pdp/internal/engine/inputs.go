package engine

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/interlock/interlock/pdp/internal/analysis"
	"github.com/interlock/interlock/policies"
)

// The schemas of the input.
const (
	toolSchema, textSchema = "input.schema.json", "text.schema.json"
	// These are derived from those.
	resourceSchema, inputTextSchema = "resource", "input"
)

// schemaOf returns the schema of a module's stage. Any stage may use a package of
// another name, and so that has none.
func schemaOf(module *ast.Module) string {
	switch path := module.Package.Path; {
	case path.HasPrefix(userPackages[Input]):
		return inputTextSchema
	case path.HasPrefix(userPackages[Output]):
		return textSchema
	case path.HasPrefix(userPackages[Resource]):
		return resourceSchema
	case path.Equal(userPackages[Tool]), path.HasPrefix(userPackages[Prompt]):
		return toolSchema
	}
	return ""
}

// checkInputs refuses a field that the input lacks. That may be one which only another
// stage has, such as input.args in a rule on input, which would never hold. A rule that
// never gets the call's input may read anything.
func (u *userRules) checkInputs(modules map[string]*ast.Module, names []string, options Options) error {
	onCall := analysis.OnSameInput(u.compiled.Compiler, u.roots())
	var all ast.Errors
	for _, name := range append([]string{""}, names...) {
		among := names
		if name != "" {
			among = []string{name}
		}
		schemas, err := inputSchema(among...)
		if err != nil {
			return err
		}
		c := newUserCompiler(options).WithSchemas(schemas).SetErrorLimit(0)
		c.Compile(modules)
		all = append(all, slices.DeleteFunc(c.Errors, func(e *ast.Error) bool {
			rule := u.ruleAt(e.Location)
			return rule == nil || !onCall[rule] || schemaOf(rule.Module) != name
		})...)
	}
	if len(all) == 0 {
		return nil
	}
	return explain(all)
}

// ruleAt returns the rule that a location is in, or nil.
func (u *userRules) ruleAt(at *ast.Location) (found *ast.Rule) {
	if at == nil || u.compiled.Modules[at.File] == nil {
		return nil
	}
	for _, rule := range u.compiled.Modules[at.File].Rules {
		if rule.Location.Row <= at.Row {
			found = rule
		}
	}
	return found
}

// schemasOf returns the schemas of the stages that some modules are for.
func schemasOf(modules map[string]*ast.Module) []string {
	names := []string{toolSchema}
	for _, module := range modules {
		if name := schemaOf(module); name != "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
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
	fieldsOf := func(object any) map[string]any { return object.(map[string]any)["properties"].(map[string]any) }
	switch name {
	case resourceSchema:
		if schema, err = readSchema(toolSchema); err != nil {
			return nil, err
		}
		delete(fieldsOf(schema), "tool")
		fieldsOf(schema)["args"] = map[string]any{"type": "object", "properties": map[string]any{"uri": map[string]any{"type": "string"}}}
	case inputTextSchema:
		if schema, err = readSchema(textSchema); err != nil {
			return nil, err
		}
		delete(fieldsOf(schema), "args")
		facts := fieldsOf(fieldsOf(schema)["facts"])
		delete(facts, "data")
		delete(facts, "outcome")
	default:
		text, errRead := policies.FS.ReadFile(name)
		err = errors.Join(errRead, json.Unmarshal(text, &schema))
	}
	return schema, err
}
