package engine

import (
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/interlock/interlock/pdp/internal/engine/internal/compiler"
	"github.com/interlock/interlock/pdp/internal/value"
	"github.com/interlock/interlock/policies"
)

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// setsIn compiles a family with what it imports, after an edit of each file.
func setsIn(t *testing.T, f family, edit func(string) string) (*checked, []entry) {
	t.Helper()
	files := withImports(nil, f.name)
	for i := range files {
		files[i].Text = edit(files[i].Text)
	}
	modules, err := Parse(files...)
	noError(t, err)
	compiled, err := check(newCompiler(Options{}), modules)
	noError(t, err)
	return compiled, findEntries(compiled, modules[f.Name].Package.Path, librarySets...)
}

func TestMetadataIsWhatOPAReads(t *testing.T) {
	var names []string
	for _, f := range families() {
		module, err := ast.ParseModuleWithOpts(f.Name, f.Text, ast.ParserOptions{ProcessAnnotation: true})
		noError(t, err)
		want, err := json.Marshal(module.Annotations[0].Custom)
		noError(t, err)
		got := value.New(value.KindObject)
		for key, field := range map[string]value.Value{"stages": f.stages, "skip_if": f.skipIf, "hides_tools": f.hidesTools, "rules": f.rules} {
			if field.Defined() {
				got.Put(value.String(key), field)
			}
		}
		if custom, _ := value.ParseJSON(string(want)); !value.Equal(got, custom) {
			t.Errorf("%s: OPA reads %s, and the engine %s", f.Name, want, got.AppendJSON(nil))
		}
		if module.Package.Path.String() != "data.interlock_lib."+f.name || slices.Contains(names, f.name) {
			t.Errorf("%s: a family is one file, with a package of its own right below interlock_lib", f.Name)
		}
		names = append(names, f.name)
	}
}

func TestEveryFamilyThatDecidesHasAStage(t *testing.T) {
	for _, f := range families() {
		_, sets := setsIn(t, f, strings.Clone)
		if (len(sets) > 0) != (f.stages.Len() > 0) {
			t.Errorf("%s has %d sets that decide, and the stages %q", f.Name, len(sets), f.stages.Texts())
		}
		for _, stage := range f.stages.Texts() {
			if !slices.Contains(stageNames[:], stage) {
				t.Errorf("%s: %q is no stage", f.Name, stage)
			}
		}
	}
}

// canDecide returns the sets of a family that the compiler cannot prove empty from its skip_if
// alone. To leave all else unknown, the configuration and each role become parts of the input.
func canDecide(t *testing.T, f family) (sets []string) {
	t.Helper()
	known := []compiler.Part{{Path: []string{"absent"}, Value: value.New(value.KindObject)}}
	compiled, entries := setsIn(t, f, func(text string) string {
		text = strings.ReplaceAll(text, "import data.interlock_config as config\n", "")
		text = regexp.MustCompile(`\b(data\.interlock_)?config\.`).ReplaceAllString(text, "input.config.")
		text = regexp.MustCompile(`"(\w+)" in input\.settings\.arg_roles`).ReplaceAllString(text, "input.roles.$1")
		for i, key := range f.skipIf.Keys() {
			if want := f.skipIf.Values()[i]; want.Kind() == value.KindNull {
				text = regexp.MustCompile(`\binput\.`+regexp.QuoteMeta(key.Str())+`\b`).ReplaceAllString(text, "input.absent.field")
			} else {
				known = append(known, compiler.Part{Path: strings.Split(key.Str(), "."), Value: want})
			}
		}
		if strings.Contains(text, "data.interlock_config") {
			t.Fatalf("%s: import the configuration as config, so that this proof can follow it", f.Name)
		}
		return text
	})
	plan, err := newRuleset(compiled, entries, value.New(value.KindObject), Options{}).plan()
	noError(t, err)
	for i, e := range entries {
		if !plan.Empty(i, compiler.Options{Known: known, Budget: time.Minute}) {
			sets = append(sets, e.effect.String())
		}
	}
	return sets
}

func TestASkippedFamilyCannotDecide(t *testing.T) {
	for _, f := range families() {
		if !f.skipIf.Defined() {
			continue
		}
		if sets := canDecide(t, f); sets != nil {
			t.Errorf("%s: a rule in %q may hold although all of skip_if does: add to that what the rule needs", f.Name, sets)
		}
		// The proof must fail with any part left out. That also finds a misspelt one.
		for _, dropped := range f.skipIf.Keys() {
			fewer := f
			fewer.skipIf = value.New(value.KindObject)
			for i, key := range f.skipIf.Keys() {
				if key != dropped {
					fewer.skipIf.Put(key, f.skipIf.Values()[i])
				}
			}
			if canDecide(t, fewer) == nil {
				t.Errorf("%s: skip_if does not need %s", f.Name, dropped.Str())
			}
		}
	}
}

func TestFamiliesAreSkippedOnlyForWhatIsKnown(t *testing.T) {
	parse := func(text string) value.Value {
		v, err := value.ParseJSON(text)
		noError(t, err)
		return v
	}
	f := family{skipIf: parse(`{"facts.a": [], "facts.b": null, "settings.c": null, "config.d": "allow", "roles.e": null}`)}
	const config, settings, fixed = `{"d": "allow"}`, `{"arg_roles": ["x"]}`, `{"a": [], "b": null}`
	for _, c := range []struct {
		config, settings, fixed string
		want                    bool
	}{
		{config, settings, fixed, true},
		{`{}`, settings, fixed, false},
		{config, `{"c": false}`, fixed, false},
		{config, `{"arg_roles": ["e"]}`, fixed, false},
		{config, settings, `{"a": []}`, false},
		{config, settings, `{"b": null}`, false},
	} {
		if got := f.isSkipped(parse(c.config), parse(c.settings), parse(c.fixed)); got != c.want {
			t.Errorf("%v: got %v", c, got)
		}
	}
}

// idsIn returns the rule IDs that a family spells out, and the prefixes of those that it computes.
func idsIn(t *testing.T, f family) (ids, prefixes []string) {
	t.Helper()
	modules, err := Parse(f.File)
	noError(t, err)
	computed := regexp.MustCompile(`^concat\("\.", \["(\w+)", [\w.]+\]\)$`)
	ast.WalkTerms(modules[f.Name], func(term *ast.Term) bool {
		object, ok := term.Value.(ast.Object)
		if !ok || object.Get(ast.StringTerm("rule")) == nil {
			return false
		}
		id := object.Get(ast.StringTerm("rule"))
		if text, ok := id.Value.(ast.String); ok {
			ids = append(ids, string(text))
		} else if m := computed.FindStringSubmatch(id.String()); m != nil {
			prefixes = append(prefixes, m[1])
		} else {
			t.Errorf("%v: write a rule's ID as a string, or as concat(\".\", [prefix, name])", id.Location)
		}
		return false
	})
	return ids, prefixes
}

func TestMetadataListsTheRules(t *testing.T) {
	all, listed := LibraryRules(), 0
	for _, f := range families() {
		ids, prefixes := idsIn(t, f)
		for _, id := range ids {
			if _, ok := all[id]; !ok {
				t.Errorf("%s: add %s to the rules in its METADATA", f.Name, id)
			}
		}
		for _, prefix := range prefixes {
			if !slices.ContainsFunc(slices.Collect(maps.Keys(all)), func(id string) bool { return strings.HasPrefix(id, prefix+".") }) {
				t.Errorf("%s: add the IDs that start with %s to the rules in its METADATA", f.Name, prefix)
			}
		}
		for _, id := range f.rules.Keys() {
			listed++
			prefix, name, _ := strings.Cut(id.Str(), ".")
			// The names after args come from package facts, whose tests hold them against this list.
			isComputed := slices.Contains(prefixes, prefix) && (prefix == "args" || strings.Contains(f.Text, `"`+name+`"`))
			if !slices.Contains(ids, id.Str()) && !isComputed {
				t.Errorf("%s lists %s, but has no such rule", f.Name, id.Str())
			}
		}
	}
	if listed != len(all) {
		t.Errorf("%d IDs are listed by two families", listed-len(all))
	}
}

func TestEveryRuleIsInItsFamilysTests(t *testing.T) {
	for _, f := range families() {
		folder := path.Base(path.Dir(f.Name))
		tests, err := policies.FS.ReadFile(folder + "/" + folder + "_test.rego")
		noError(t, err)
		ids, _ := idsIn(t, f)
		untested := slices.DeleteFunc(ids, func(id string) bool { return strings.Contains(string(tests), `"`+id+`"`) })
		if len(untested) > 0 {
			t.Errorf("no test of %s names %q", f.Name, untested)
		}
	}
}

// A rule that read a misspelt fact or setting would never hold.
func TestLibraryReadsOnlyWhatTheSchemasHave(t *testing.T) {
	for stage, names := range Families() {
		name := toolSchema
		if stage == "input" || stage == "output" {
			name = textSchema
		}
		schemas, err := inputSchema(name)
		noError(t, err)
		var files []File
		for _, name := range names {
			files = withImports(files, name)
		}
		modules, err := Parse(files...)
		noError(t, err)
		if _, err := check(newCompiler(Options{}).WithSchemas(schemas), modules); err != nil {
			t.Errorf("%s: %v", stage, err)
		}
	}
}
