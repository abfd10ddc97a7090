package programs

import (
	"errors"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/interlock/interlock/bundles"
)

func nodeOf(t *testing.T, text string) *yaml.Node {
	t.Helper()
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil {
		t.Fatal(err)
	}
	return document.Content[0]
}

// The index must find what a YAML parser finds in the whole file.
func TestBuiltInEntries(t *testing.T) {
	root := nodeOf(t, bundles.Programs)
	if got := len(splitEntries(bundles.Programs)); got != len(root.Content)/2 {
		t.Errorf("the index has %d entries, and the file %d", got, len(root.Content)/2)
	}
	for i := 0; i < len(root.Content); i += 2 {
		key := root.Content[i].Value
		if err := new(Table).Add(key, root.Content[i+1]); err != nil {
			t.Errorf("%s: %v", key, err)
		}
		for _, name := range namesIn(key) {
			if builtIn().entries[name] == nil || (*Table)(nil).Find(name) == nil {
				t.Errorf("%s is not found", name)
			}
		}
	}
}

func TestOwnEntriesExtend(t *testing.T) {
	table := new(Table)
	if err := table.Add("rg, acme show|list", nodeOf(t, "{runs: --hook, reader: {}}")); err != nil {
		t.Fatal(err)
	}
	if runs := table.Find("rg").Runs; !runs.Has("--hook") || !runs.Has("--pre") {
		t.Errorf("rg runs programs with %q", runs)
	}
	if table.Find("acme list").Reader == nil || table.Find("acme").Reader != nil || table.Find("acme drop") != nil {
		t.Error("the entry does not hold for exactly its subcommands")
	}
	if (*Table)(nil).Find("rg").Runs.Has("--hook") {
		t.Error("the built-in entry has changed")
	}
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"\nraeder: {}":               `did you mean "reader"`,
		"\nreader: true":             "reader must be a mapping",
		"\nreader: {operands: '('}":  "missing closing )",
		"\nruns: [-a, -b]":           "spaces between them",
		"\nuse: reed":                "not one of",
		"\ndangers: {when: -f}":      "must be a list",
		"\nprints: [{kind: nobody}]": "not one of",
	} {
		err := new(Table).Add("a", nodeOf(t, text))
		if placed := new(Error); !errors.As(err, &placed) || placed.Node.Line != 2 || !strings.Contains(placed.Message, want) {
			t.Errorf("%q: got %v, want %q on line 2", text, err, want)
		}
	}
}

func TestTaskNames(t *testing.T) {
	for name := range strings.FieldsSeq("test test:ci lint-fix fmt typecheck type-check unit_tests buildDocs e2e") {
		if !IsRoutine(name) {
			t.Errorf("%s is not routine", name)
		}
	}
	for name := range strings.FieldsSeq("deploy build:deploy test-and-publish buildRelease checkout send-test-mail test:db:reset latest start -") {
		if IsRoutine(name) {
			t.Errorf("%s is routine", name)
		}
	}
}
