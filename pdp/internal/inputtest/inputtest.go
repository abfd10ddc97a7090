// Package inputtest holds the code that builds a rule's input against the published schemas.
package inputtest

import (
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/interlock/interlock/policies"
)

type schema struct {
	Properties map[string]*schema
	Items      *schema
}

// Check fails unless a file of [policies.FS] gives exactly these keys to the objects at and
// below one field of the input. They go by their paths, such as facts.sql.tables, in which
// an array stands for its elements.
func Check(t *testing.T, file, field string, keys map[string][]string) {
	t.Helper()
	var input schema
	text, _ := policies.FS.ReadFile(file) // nothing is no JSON
	if err := json.Unmarshal(text, &input); err != nil {
		t.Fatal(err)
	}
	published := map[string][]string{}
	input.Properties[field].collect(field, published)
	if diff := cmp.Diff(keys, published); diff != "" {
		t.Errorf("policies/%s (+) differs from the code (-):\n%s", file, diff)
	}
}

func (s *schema) collect(path string, keys map[string][]string) {
	if s.Items != nil {
		s = s.Items
	}
	if s.Properties != nil {
		keys[path] = slices.Sorted(maps.Keys(s.Properties))
	}
	for name, inner := range s.Properties {
		inner.collect(path+"."+name, keys)
	}
}
