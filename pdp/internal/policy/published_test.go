package policy

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/interlock/interlock/bundles"
	"github.com/interlock/interlock/pdp/internal/source"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func published(t *testing.T) *jsonschema.Schema {
	t.Helper()
	text, err := bundles.FS.ReadFile("rules.schema.json")
	must(t, err)
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	must(t, err)
	compiler := jsonschema.NewCompiler()
	must(t, compiler.AddResource("rules.schema.json", document))
	return compiler.MustCompile("rules.schema.json")
}

// visit shows each part of a schema, with what puts a value at its place in a file.
func visit(s *jsonschema.Schema, put func(any) any, see func(*jsonschema.Schema, func(any) any)) {
	see(s, put)
	for name, inner := range s.Properties {
		visit(inner, func(v any) any { return put(map[string]any{name: v}) }, see)
	}
	if inner, ok := s.AdditionalProperties.(*jsonschema.Schema); ok {
		visit(inner, func(v any) any { return put(map[string]any{"name": v}) }, see)
	}
	if inner, ok := s.Items.(*jsonschema.Schema); ok {
		visit(inner, func(v any) any { return put([]any{v}) }, see)
	}
	for _, inner := range slices.Concat(s.AllOf, s.AnyOf, []*jsonschema.Schema{s.Ref}) {
		if inner != nil {
			visit(inner, put, see)
		}
	}
}

func atTop(v any) any { return v }

// keysInSource returns the keys of each mapping that the parser reads, without those
// that it knows only in order to refuse them.
func keysInSource(t *testing.T) (mappings []string) {
	t.Helper()
	names, err := filepath.Glob("*.go")
	must(t, err)
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return name == "profile.go" }) { // users write no profiles
		source, err := parser.ParseFile(token.NewFileSet(), name, nil, 0)
		must(t, err)
		for node := range ast.Preorder(source) {
			if literal, ok := node.(*ast.CompositeLit); ok && literal.Type != nil && types.ExprString(literal.Type) == "keys" {
				var keys []string
				for _, element := range literal.Elts {
					pair := element.(*ast.KeyValueExpr)
					if read := types.ExprString(pair.Value); read != "noKey" && !strings.HasPrefix(read, "r.misplaced(") {
						keys = append(keys, strings.Trim(types.ExprString(pair.Key), `"`))
					}
				}
				if slices.Contains(keys, "tools") { // the top of the file
					for _, setting := range librarySettings {
						keys = append(keys, setting.key)
					}
				}
				mappings = append(mappings, strings.Join(distinct(keys), " "))
			}
		}
	}
	return distinct(mappings)
}

func TestPublishedSchemaHasTheParsersKeys(t *testing.T) {
	var mappings []string
	visit(published(t), atTop, func(s *jsonschema.Schema, _ func(any) any) {
		if s.Properties != nil {
			mappings = append(mappings, strings.Join(slices.Sorted(maps.Keys(s.Properties)), " "))
		}
	})
	if diff := cmp.Diff(keysInSource(t), distinct(mappings)); diff != "" {
		t.Errorf("bundles/rules.schema.json (+) differs from the parser (-):\n%s", diff)
	}
}

func TestPublishedSchemaHasTheParsersValues(t *testing.T) {
	// A lone key may lack the others that it needs.
	lone := regexp.MustCompile("has no effect|needs a|exclude is for")
	visit(published(t), atTop, func(s *jsonschema.Schema, put func(any) any) {
		refusal := func(v any) (string, string) {
			text, err := json.Marshal(put(v))
			must(t, err)
			if _, _, err = parseSettings(&source.File{Name: "f", Text: string(text)}); err == nil {
				return string(text), ""
			}
			return string(text), strings.Join(slices.DeleteFunc(strings.Split(err.Error(), "\n"), lone.MatchString), "\n")
		}
		good, bad := slices.Clone(s.Examples), []any{}
		if s.Default != nil {
			good = append(good, *s.Default)
		}
		if s.Types != nil && slices.Contains(s.Types.ToStrings(), "boolean") && len(s.Types.ToStrings()) == 1 {
			good, bad = append(good, true), append(bad, "maybe")
		}
		if s.Minimum != nil {
			least, _ := s.Minimum.Float64()
			good, bad = append(good, least), append(bad, least-1)
		}
		if s.Maximum != nil {
			most, _ := s.Maximum.Float64()
			good, bad = append(good, most), append(bad, most+1)
		}
		if s.Enum != nil {
			good, bad = append(good, s.Enum.Values...), append(bad, "unheard")
			text, why := refusal("unheard")
			if _, words, lists := strings.Cut(strings.TrimSuffix(why, `, not "unheard"`), "one of "); lists && len(strings.Split(words, ", ")) != len(s.Enum.Values) {
				t.Errorf("%s: the schema has %v, but %s", text, s.Enum.Values, why)
			}
		}
		for i, v := range slices.Concat(good, bad) {
			if text, why := refusal(v); (why == "") != (i < len(good)) {
				t.Errorf("%s: the schema differs from the parser, which says %q", text, why)
			}
		}
	})
}

func TestReadyPoliciesFitThePublishedSchema(t *testing.T) {
	names, err := fs.Glob(bundles.FS, "*/rules.yaml")
	must(t, err)
	for _, name := range names {
		text, err := bundles.FS.ReadFile(name)
		must(t, err)
		var settings map[string]any
		must(t, yaml.Unmarshal(text, &settings))
		must(t, published(t).Validate(settings))
		if settings["allow_dirs"] = nil; published(t).Validate(settings) == nil {
			t.Errorf("%s: a misspelt key fits", name)
		}
	}
}
