package schema

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/interlock/interlock/internal/suggest"
	"github.com/interlock/interlock/pdp/internal/value"
)

// A Fault is a mistake at some place in a schema.
type Fault struct {
	Path    []string
	problem string
}

func (f *Fault) Error() string { return f.problem }

const formats = "date date-time time duration email hostname ipv4 ipv6 uri uri-reference iri iri-reference uri-template " +
	"uuid json-pointer relative-json-pointer regex semver"

// Strict compiles a schema from the settings. What JSON Schema would ignore, such
// as a misspelt keyword, is an error, since its author counts on it.
func Strict(document value.Value) (*Schema, error) {
	plain := new(converter).plain(document)
	var first error
	walk(plain, nil, func(schema object, path []string) {
		for _, keyword := range slices.Sorted(maps.Keys(schema)) {
			if problem := mistake(keyword, schema); problem != "" && first == nil {
				first = &Fault{append(path, keyword), problem}
			}
		}
	})
	if first != nil {
		return nil, first
	}
	s := &Schema{document: document}
	s.countSteps(plain)
	err := s.compile(plain, jsonschema.Draft2020)
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		if mismatch, ok := errors.AsType[*jsonschema.ValidationError](invalid.Err); ok {
			deepest := mismatch
			for len(deepest.Causes) > 0 {
				deepest = deepest.Causes[0]
			}
			return nil, &Fault{deepest.InstanceLocation, explain(mismatch, "the schema")}
		}
	}
	if err != nil {
		return nil, errors.New(strings.NewReplacer(location, "", "mem:///", "").Replace(err.Error()))
	}
	return s, nil
}

func mistake(keyword string, schema object) string {
	known := strings.Fields(strings.Join([]string{oneSchema, namedSchemas, assertions, annotations}, " "))
	text, _ := schema[keyword].(string)
	switch _, holdsSchema := schema[keyword].(object); {
	case !slices.Contains(known, keyword) && holdsSchema:
		return fmt.Sprintf("unknown keyword %q (an argument goes under properties)", keyword)
	case !slices.Contains(known, keyword):
		return fmt.Sprintf("unknown keyword %q (did you mean %q?)", keyword, suggest.Nearest(keyword, known))
	case keyword == "format" && !slices.Contains(strings.Fields(formats), text):
		return fmt.Sprintf("unknown format %q (did you mean %q?)", text, suggest.Nearest(text, strings.Fields(formats)))
	case keyword == "pattern":
		if _, err := regexp.Compile(text); err != nil {
			return fmt.Sprintf("the pattern is not in Go's syntax (RE2): %v", err)
		}
	}
	return ""
}
