// Package toollist reads what a server says of its tools. None of that is proof.
package toollist

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock/interlock/internal/bom"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/value"
)

// A Tool is a tool as its server lists it. What the server leaves out is undefined.
type Tool struct {
	Name                string
	Schema, Annotations value.Value
}

// Parse takes an array of tools, the result of tools/list, or the whole response.
func Parse(text []byte) ([]Tool, error) {
	text = bom.Decode(text)
	list, err := value.ParseJSON(string(text))
	if err != nil {
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			return nil, fmt.Errorf("line %d: %w", 1+bytes.Count(text[:min(int(syntax.ByteOffset), len(text))], []byte("\n")), err)
		}
		return nil, err
	}
	for _, key := range []string{"result", "tools"} {
		if inner := list.Field(key); inner.Defined() {
			list = inner
		}
	}
	if list.Kind() != value.KindArray {
		return nil, errors.New(`not a list of tools: write {"tools": [{"name": …, "inputSchema": …}]}, as tools/list returns it`)
	}
	tools := make([]Tool, list.Len())
	for i, tool := range list.Values() {
		if tools[i] = (Tool{tool.Field("name").Str(), tool.Field("inputSchema"), tool.Field("annotations")}); tools[i].Name == "" {
			return nil, fmt.Errorf("tool %d has no name", i+1)
		}
	}
	return tools, nil
}

// open holds the keywords by which an object may have more than its properties.
var open = []string{"$ref", "allOf", "anyOf", "oneOf", "patternProperties", "if", "dependentSchemas"}

// Lacks returns the first of the steps to an argument that the schema has no room
// for, and the names that it has there. What the schema leaves open counts as room.
func (t Tool) Lacks(steps []string) (step string, names []string) {
	schema := t.Schema
	for _, step := range steps {
		properties, more := schema.Field("properties"), schema.Field("additionalProperties")
		switch {
		case step == policy.Each:
			schema = schema.Field("items")
		case properties.Field(step).Defined():
			schema = properties.Field(step)
		case !properties.Defined() || more.Defined() && !more.IsFalse() || slices.ContainsFunc(open, func(key string) bool { return schema.Field(key).Defined() }):
			return "", nil
		default:
			for _, name := range properties.Keys() {
				names = append(names, name.Str())
			}
			return step, names
		}
	}
	return "", nil
}

// Requires reports whether a schema refuses a call that lacks an argument. One with
// a default may be left out.
func Requires(schema value.Value, steps []string) bool {
	for _, step := range steps {
		named := slices.ContainsFunc(schema.Field("required").Values(), func(name value.Value) bool { return name.Is(step) })
		if schema = schema.Field("properties").Field(step); !named || schema.Field("default").Defined() {
			return false
		}
	}
	return true
}
