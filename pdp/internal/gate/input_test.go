package gate

import (
	"slices"
	"strings"
	"testing"

	"github.com/interlock/interlock/pdp/internal/value"
	"github.com/interlock/interlock/policies"
)

func TestSchemasNameEachFieldOfTheInput(t *testing.T) {
	for place, keys := range map[string][]string{
		"input.schema.json":                     toolInputs.Keys(),
		"input.schema.json state":               sessionStates.Keys(),
		"text.schema.json":                      textInputs.Keys(),
		"text.schema.json state":                sessionStates.Keys(),
		"text.schema.json settings":             allTextSettings.Keys(),
		"text.schema.json facts":                allTextFacts.Keys(),
		"text.schema.json facts findings items": textFindings.Keys(),
	} {
		path := strings.Fields(place)
		text, err := policies.FS.ReadFile(path[0])
		if err != nil {
			t.Fatal(err)
		}
		schema, err := value.ParseJSON(string(text))
		if err != nil {
			t.Fatal(err)
		}
		for _, key := range path[1:] {
			if key != "items" {
				schema = schema.Field("properties")
			}
			schema = schema.Field(key)
		}
		var described []string
		for _, key := range schema.Field("properties").Keys() {
			described = append(described, key.Str())
		}
		slices.Sort(described)
		if !slices.Equal(described, keys) {
			t.Errorf("%s describes %v, but rules see %v", place, described, keys)
		}
	}
}
