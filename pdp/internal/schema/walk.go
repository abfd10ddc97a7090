package schema

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

type object = map[string]any

// The keywords, by what they hold.
const (
	oneSchema = "items additionalItems unevaluatedItems contains additionalProperties unevaluatedProperties propertyNames " +
		"not if then else allOf anyOf oneOf prefixItems" // or a list of them
	namedSchemas = "properties patternProperties dependentSchemas dependencies $defs definitions"
	assertions   = "type enum const multipleOf maximum exclusiveMaximum minimum exclusiveMinimum maxLength minLength pattern format " +
		"maxItems minItems uniqueItems maxContains minContains maxProperties minProperties required dependentRequired " +
		"$schema $id $ref $anchor $dynamicRef $dynamicAnchor"
	annotations = "title description default examples deprecated readOnly writeOnly $comment"
)

// walk visits a schema and then each one in it.
func walk(v any, path []string, visit func(schema object, path []string)) {
	below := func(steps ...string) []string { return slices.Concat(path, steps) }
	switch v := v.(type) {
	case []any:
		for i, element := range v {
			walk(element, below(strconv.Itoa(i)), visit)
		}
	case object:
		visit(v, path)
		for keyword := range strings.FieldsSeq(oneSchema) {
			if inner, ok := v[keyword]; ok {
				walk(inner, below(keyword), visit)
			}
		}
		for keyword := range strings.FieldsSeq(namedSchemas) {
			named, _ := v[keyword].(object)
			for _, name := range slices.Sorted(maps.Keys(named)) {
				walk(named[name], below(keyword, name), visit)
			}
		}
	}
}

// countSteps has each part of a schema with references count a step, by a format.
func (s *Schema) countSteps(document any) {
	walk(document, nil, func(schema object, _ []string) {
		s.counts = s.counts || schema["$ref"] != nil || schema["$dynamicRef"] != nil || schema["$recursiveRef"] != nil
	})
	walk(document, nil, func(schema object, _ []string) {
		if s.counts && schema["format"] == nil {
			schema["format"] = stepFormat
		}
	})
}
