package schema

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/interlock/interlock/pdp/internal/value"
)

// Lenient compiles a tool's own schema. Servers publish schemas that no validator
// has seen, so a part that cannot be checked as the server means it is left out.
func Lenient(document value.Value) (*Schema, error) {
	plain := new(converter).plain(document)
	loosened := false
	walk(plain, nil, func(schema object, _ []string) { loosened = mend(schema) || loosened })
	if loosened {
		walk(plain, nil, dropNegations)
	}
	s := &Schema{document: document, lenient: true}
	s.countSteps(plain)
	drafts := []*jsonschema.Draft{jsonschema.Draft2020, jsonschema.Draft7}
	if strings.Contains(document.Field("$schema").Str(), "draft-0") {
		slices.Reverse(drafts)
	}
	err := s.compile(plain, drafts[0])
	if err != nil && s.compile(plain, drafts[1]) != nil {
		return nil, err
	}
	return s, nil
}

// mend reports whether it removed something that could have refused a value.
func mend(schema object) (loosened bool) {
	properties, _ := schema["properties"].(object)
	if required, ok := schema["required"].([]any); ok {
		// Some generators list an argument as required although it has a default.
		schema["required"] = slices.DeleteFunc(required, func(name any) bool {
			text, _ := name.(string)
			property, _ := properties[text].(object)
			_, hasDefault := property["default"]
			loosened = loosened || hasDefault
			return hasDefault
		})
	}
	if kind, ok := schema["type"].(string); ok && kind != "null" && schema["nullable"] == true { // as in OpenAPI
		schema["type"] = []any{kind, "null"}
		if values, ok := schema["enum"].([]any); ok && !slices.Contains(values, nil) {
			schema["enum"] = append(values, nil)
		}
	}
	for keyword := range strings.FieldsSeq(annotations + " $schema") {
		delete(schema, keyword)
	}
	for keyword, v := range schema {
		if !checkable(keyword, v) {
			delete(schema, keyword)
			loosened = true
			if keyword == "patternProperties" {
				delete(schema, "additionalProperties")
			}
		}
	}
	return loosened
}

func checkable(keyword string, v any) bool {
	text, isText := v.(string)
	list, isList := v.([]any)
	badPattern := func(pattern string) bool { _, err := regexp.Compile(pattern); return err != nil }
	switch keyword {
	case "const":
		return true
	case "format": // validators disagree on what each means
		return false
	case "$ref", "$dynamicRef":
		// Steps are counted only in the places that walk knows.
		first, _, _ := strings.Cut(strings.TrimPrefix(text, "#/"), "/")
		return text == "#" || strings.HasPrefix(text, "#/") && slices.Contains(strings.Fields(oneSchema+" "+namedSchemas), first)
	case "pattern":
		return isText && !badPattern(text)
	case "patternProperties":
		patterns, _ := v.(object)
		return !slices.ContainsFunc(slices.Collect(maps.Keys(patterns)), badPattern) && v != nil
	case "type":
		if isText {
			list = []any{text}
		}
		return len(list) > 0 && !slices.ContainsFunc(list, func(kind any) bool {
			name, _ := kind.(string)
			return !slices.Contains([]string{"null", "boolean", "integer", "number", "string", "array", "object"}, name)
		})
	case "required":
		return isList
	case "enum", "anyOf", "oneOf", "allOf":
		return len(list) > 0
	case "exclusiveMinimum", "exclusiveMaximum":
		return v != true && v != false && v != nil
	}
	return v != nil
}

// dropNegations removes the keywords under which a looser part makes the whole
// stricter.
func dropNegations(schema object, _ []string) {
	if options, ok := schema["oneOf"]; ok && schema["anyOf"] == nil {
		schema["anyOf"] = options
	}
	for _, keyword := range []string{"oneOf", "not", "if", "maxContains", "unevaluatedProperties", "unevaluatedItems"} {
		delete(schema, keyword)
	}
}
