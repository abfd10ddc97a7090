package engine

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/interlock/interlock/pdp/internal/value"
	"github.com/interlock/interlock/policies"
)

// Library returns the Rego of the rule library, without its tests.
var Library = sync.OnceValue(func() []File {
	names, _ := fs.Glob(policies.FS, "*/*.rego") // the pattern is valid
	var files []File
	for _, name := range names {
		if text, err := policies.FS.ReadFile(name); err == nil && !strings.HasSuffix(name, "_test.rego") {
			files = append(files, File{Name: "library/" + name, Text: string(text)})
		}
	}
	return files
})

// A family is one package of the library, with its METADATA as package policies describes it.
type family struct {
	File
	name                              string // below data.interlock_lib
	stages, skipIf, hidesTools, rules value.Value
}

// families reads no more than the head of each file, since parsing Rego is most of a start.
var families = sync.OnceValue(func() (all []family) {
	for _, file := range Library() {
		head, rest, _ := strings.Cut(file.Text, "\npackage interlock_lib.")
		name, _, _ := strings.Cut(rest, "\n")
		_, text, _ := strings.Cut(head, "\n# custom:")
		custom, err := value.ParseJSON(strings.ReplaceAll(text, "\n#", "\n"))
		if err != nil {
			panic(fmt.Sprintf("%s: its METADATA must end in custom, a JSON object: %v", file.Name, err))
		}
		all = append(all, family{file, name, custom.Field("stages"), custom.Field("skip_if"), custom.Field("hides_tools"), custom.Field("rules")})
	}
	return all
})

// Families returns the names of the library's packages that decide at each stage.
func Families() map[string][]string {
	names := map[string][]string{}
	for _, f := range families() {
		for _, stage := range f.stages.Values() {
			names[stage.Str()] = append(names[stage.Str()], f.name)
		}
	}
	return names
}

// LibraryRules returns the IDs of the library's rules, each with the keys of the settings behind it.
func LibraryRules() map[string][]string {
	rules := map[string][]string{}
	for _, f := range families() {
		for i, id := range f.rules.Keys() {
			rules[id.Str()] = f.rules.Values()[i].Texts()
		}
	}
	return rules
}

// familiesFor returns the names of those that can decide an input with these settings and
// fixed facts. The Reference skips none, which puts skip_if to the test.
func (e *Engine) familiesFor(at Stage, settings, fixed value.Value) (names []string) {
	for _, f := range families() {
		if f.stages.Holds(stageNames[at]) && (e.options.Mode == Reference || !f.isSkipped(e.config, settings, fixed)) {
			names = append(names, f.name)
		}
	}
	return names
}

// isSkipped reports whether all of skip_if is known to hold.
func (f *family) isSkipped(config, settings, fixed value.Value) bool {
	for i, key := range f.skipIf.Keys() {
		var known value.Value
		switch root, name, _ := strings.Cut(key.Str(), "."); {
		case root == "facts":
			known = fixed.Field(name)
		case root == "settings":
			known = settings.Field(name).OrNull()
		case root == "config":
			known = config.Field(name).OrNull()
		case root == "roles" && !settings.Field("arg_roles").Holds(name):
			known = value.Null()
		}
		if !known.Defined() || !value.Equal(known, f.skipIf.Values()[i]) {
			return false
		}
	}
	return f.skipIf.Len() > 0
}

// withImports adds to some files the named family's, and those of the families that it imports.
func withImports(files []File, name string) []File {
	for _, f := range families() {
		if f.name != name || slices.Contains(files, f.File) {
			continue
		}
		files = append(files, f.File)
		for _, rest := range strings.Split(f.Text, "\nimport data.interlock_lib.")[1:] {
			imported, _, _ := strings.Cut(rest, "\n")
			files = withImports(files, imported)
		}
	}
	return files
}

var librarySets = []Effect{Deny, Ask, Allow, none, obligation, label, remember, spend}

func loadLibrary(names []string, config value.Value, options Options) (*ruleset, error) {
	var files []File
	for _, name := range names {
		files = withImports(files, name)
	}
	modules, err := Parse(files...)
	if err != nil {
		return nil, fmt.Errorf("rule library: %w", err)
	}
	compiled, err := check(newCompiler(options), modules)
	if err != nil {
		return nil, fmt.Errorf("rule library: %w", err)
	}
	var entries []entry
	for _, name := range names {
		pkg := ast.Ref{ast.DefaultRootDocument, ast.StringTerm("interlock_lib"), ast.StringTerm(name)}
		entries = append(entries, findEntries(compiled, pkg, librarySets...)...)
	}
	return newRuleset(compiled, entries, libraryData(config), options), nil
}

func libraryData(config value.Value) value.Value { return value.Object("interlock_config", config) }
