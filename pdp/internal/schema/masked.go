package schema

import (
	"slices"

	"github.com/interlock/interlock/internal/sensitive"
	"github.com/interlock/interlock/pdp/internal/value"
)

// Changes says what the output gate may do to a tool's data.
type Changes struct {
	MasksText, MasksNumbers, RemovesFields bool
}

// Admit returns a tool's outputSchema, changed so that whatever fits it still does after
// the changes. It is undefined if the schema needs no change.
func (c Changes) Admit(schema value.Value) value.Value {
	if loose, changed := c.admit(schema); changed {
		return loose
	}
	return value.Value{}
}

var (
	// The keywords whose values are schemas, or arrays of them, and those whose values are objects of them.
	applicators = []string{
		"items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "additionalProperties", "unevaluatedProperties",
		"propertyNames", "allOf", "anyOf", "oneOf", "then", "else",
	}
	tables = []string{"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"}

	presence = []string{"required", "dependentRequired", "minProperties"}

	anyKind = &sensitive.Scanner{Report: sensitive.Kinds()}

	aMask = value.Object("pattern", value.String(sensitive.MaskPattern)).With(value.String("type"), value.String("string"))
)

func (c Changes) admit(schema value.Value) (_ value.Value, changed bool) {
	switch {
	case schema.Kind() == value.KindArray:
		return c.admitEach(schema)
	case schema.Kind() != value.KindObject:
		return schema, false
	}
	loose := value.New(value.KindObject)
	for i, key := range schema.Keys() {
		keyword, inner, innerChanged := key.Str(), schema.Values()[i], false
		switch {
		case slices.Contains(applicators, keyword):
			inner, innerChanged = c.admit(inner)
		case slices.Contains(tables, keyword):
			inner, innerChanged = c.admitEach(inner)
		case c.RemovesFields && slices.Contains(presence, keyword), c.MasksText && keyword == "uniqueItems" && !inner.IsFalse():
			changed = true
			continue
		}
		if keyword == "oneOf" && innerChanged && !schema.Field("anyOf").Defined() { // a mask may fit several
			key = value.String("anyOf")
		}
		loose.Put(key, inner)
		changed = changed || innerChanged
	}
	if c.refusesMask(schema) {
		return value.Object("anyOf", value.Array(loose, aMask)), true
	}
	return loose, changed
}

func (c Changes) admitEach(schemas value.Value) (_ value.Value, changed bool) {
	if !schemas.IsCollection() {
		return schemas, false
	}
	loose := schemas.Clone()
	for i, inner := range schemas.Values() {
		var innerChanged bool
		loose.Values()[i], innerChanged = c.admit(inner)
		changed = changed || innerChanged
	}
	return loose, changed
}

// refusesMask reports whether a schema takes a value that may be masked, and might not take its mask.
func (c Changes) refusesMask(schema value.Value) bool {
	declared := schema.Field("type")
	is := func(kind string) bool {
		return declared.Is(kind) || slices.ContainsFunc(declared.Values(), func(v value.Value) bool { return v.Is(kind) })
	}
	has := func(keyword string) bool { return schema.Field(keyword).Defined() }
	if c.MasksNumbers && (is("number") || is("integer")) {
		return true
	}
	for _, keyword := range []string{"enum", "const"} {
		if c.MasksText && has(keyword) && len(anyKind.Text(string(schema.Field(keyword).AppendJSON(nil))).Findings) > 0 {
			return true
		}
	}
	hasFormat := has("format") && !slices.Contains([]string{"date", "time", "date-time", "duration"}, schema.Field("format").Str())
	isNarrow := hasFormat || has("pattern") || has("maxLength") || schema.Field("minLength").Int() > 1
	return c.MasksText && isNarrow && (is("string") || !declared.Defined())
}
