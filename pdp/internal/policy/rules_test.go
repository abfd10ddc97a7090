package policy

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/inputtest"
	"github.com/interlock/interlock/pdp/internal/source"
	"github.com/interlock/interlock/pdp/internal/value"
	"github.com/interlock/interlock/policies"
)

func checked(t *testing.T, settings string) *Policy {
	t.Helper()
	path := filepath.Join(t.TempDir(), "rules.yaml")
	must(t, os.WriteFile(path, []byte(settings), 0o600))
	files, err := source.Read(&path)
	must(t, err)
	p, err := Check(files)
	must(t, err)
	return p
}

func TestSchemaHasTheSettingsOfATool(t *testing.T) {
	inputtest.Check(t, "input.schema.json", "settings", map[string][]string{
		"settings":          settingsRecord.Keys(),
		"settings.requires": requiresRecord.Keys(),
		"settings.sql":      sqlRecord.Keys(),
		"settings.windows":  windowsRecord.Keys(),
	})
}

// publishedKeys returns the path of each key in the settings' schema, with * for a name.
func publishedKeys(t *testing.T) (paths []string) {
	t.Helper()
	visit(published(t), atTop, func(_ *jsonschema.Schema, put func(any) any) {
		var names []string
		for at, ok := put(nil).(map[string]any); ok; {
			name := slices.Collect(maps.Keys(at))[0]
			names = append(names, name)
			at, ok = at[name].(map[string]any)
		}
		paths = append(paths, strings.Replace(strings.Join(names, "."), ".name", ".*", 1))
	})
	return distinct(paths)[1:] // the first is the top's
}

func TestRulesGoBySettingsThatExist(t *testing.T) {
	keys, rules := publishedKeys(t), engine.LibraryRules()
	for _, id := range neverShadowed {
		if _, ok := rules[id]; !ok {
			t.Errorf("%s is never shadowed, but is no rule", id)
		}
	}
	maps.Copy(rules, rulesInGo)
	for id, settings := range rules {
		for _, key := range settings {
			if !slices.Contains(keys, key) {
				t.Errorf("%s goes by %s, which is no setting", id, key)
			}
		}
	}
}

func TestLibraryReadsExactlyItsConfiguration(t *testing.T) {
	var read, given []string
	library := slices.Concat(engine.Library(), []engine.File{{Text: policies.Main}})
	for _, file := range library {
		code := regexp.MustCompile(`(?m)^#.*`).ReplaceAllString(file.Text, "")
		for _, use := range regexp.MustCompile(`\b(?:interlock_)?config\.(\w+)`).FindAllStringSubmatch(code, -1) {
			read = append(read, use[1])
		}
	}
	for _, key := range checked(t, "{sensitive_dirs: [a], shadow_rules: ['*'], breaker: {}, provenance: {}}").Rules.Config.Keys() {
		given = append(given, key.Str())
	}
	for _, setting := range librarySettings {
		given = append(given, setting.key)
	}
	if diff := cmp.Diff(distinct(given), distinct(read)); diff != "" {
		t.Errorf("the library reads (+) other keys than it is given (-):\n%s", diff)
	}
}

func TestPublishedDefaultsAreTheLibrarys(t *testing.T) {
	properties := published(t).Properties
	for _, setting := range librarySettings {
		if schema := properties[setting.key]; schema != nil && schema.Default != nil {
			want, err := json.Marshal(*schema.Default)
			must(t, err)
			if got := setting.unset.OrNull().AppendJSON(nil); string(got) != string(want) {
				t.Errorf("%s is %s by default, but its schema says %s", setting.key, got, want)
			}
		}
	}
}

func TestManualNamesEachSettingAndRole(t *testing.T) {
	var manual strings.Builder
	docs := os.DirFS("../../../docs")
	must(t, fs.WalkDir(docs, ".", func(name string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(name, ".md") {
			var text []byte
			text, err = fs.ReadFile(docs, name)
			manual.Write(text)
		}
		return err
	}))
	text := manual.String()
	for _, role := range roleNames() {
		if !strings.Contains(text, "`"+role+"`") {
			t.Errorf("no page of docs names the role %s", role)
		}
	}
	for _, key := range publishedKeys(t) {
		name := key[strings.LastIndexByte(key, '.')+1:]
		if name != "*" && name != "name" && !strings.Contains(text, name+"`") && !strings.Contains(text, name+":") {
			t.Errorf("no page of docs names the setting %s", key)
		}
	}
}

// offences holds, for each key of input.facts, a value that breaks every demand on it.
const offences = `{
	"faults": [{"kind": "schema", "detail": "d"}],
	"content_size": 9, "methods": ["PUT"], "urls": [{"arg": "a", "key": "k", "scheme": "https", "host": "h", "port": 1}],
	"paths": [{"role": "delete", "key": "/a/", "keys": ["/a/"], "real": "/a", "overwrites": true, "reveals": true}],
	"shell": [{"arg": "a", "commands": [{"does": "a", "name": "x", "key": "x", "words": ["x"]}], "variables": ["A"], "unknown": []}],
	"sql": [{"arg": "a", "error": "e"}, {"arg": "a", "kinds": ["drop"], "writes": ["a drop"], "tables": [{"name": "pay", "key": "\u0000pay"}]}]
}`

// Each demand is on a rule that then holds for the tool, with the effect that the demand says.
func TestDemandsAreWhatTheRulesDo(t *testing.T) {
	all, err := value.ParseJSON(offences)
	must(t, err)
	shown := map[string]bool{}
	for _, effect := range []string{"ask", "deny"} {
		settings := strings.ReplaceAll(`default: ask
admit: listed
forbidden_dirs: [a]
max_file_size: 8
overwrite: EFFECT
delete: EFFECT
other_hosts: EFFECT
sql: {forbidden_statements: [drop], forbidden_tables: [pay], max_rows: 1}
tools:
  by_mode: {mode: EFFECT}
  by_caller: {requires: {roles: [a], scopes: [b]}, rate_limit: 1/s, schema: {required: [a]}}
  by_time: {windows: [{from: "01:00", to: "02:00", zone: UTC}], outside_windows: EFFECT}
  by_history: {after: by_mode, budget: {by: a, limit: 1, effect: EFFECT}}
`, "EFFECT", effect)
		tools := []string{"unlisted", "by_mode", "by_caller", "by_time", "by_history"}
		for _, role := range Roles {
			if role.Facts != nil && !role.Internal {
				settings += fmt.Sprintf("  %s: {args: {a: %[1]s}}\n", role.Role)
				tools = append(tools, string(role.Role))
			}
		}
		p := checked(t, settings)
		for _, name := range tools {
			tool := p.Tool("", name, value.Value{}, false, false)
			facts := value.New(value.KindObject)
			for i, key := range all.Keys() {
				if Role(name).Fills(key.Str()) || key.Is("faults") {
					facts.Put(key, all.Values()[i])
				}
			}
			input, err := value.ParseJSON(fmt.Sprintf(`{"tool": "t", "args": {"a": 1}, "principal": {"roles": [], "scopes": []}, "settings": %s, "facts": %s}`,
				tool.Settings.AppendJSON(nil), facts.AppendJSON(nil)))
			must(t, err)
			fired := p.Engine().For(engine.Tool, tool.Settings, value.Value{}).Trace(input, value.Value{})
			for _, d := range tool.demands() {
				shown[d.rule] = true
				holds := slices.ContainsFunc(fired, func(f engine.Firing) bool {
					set := f.Element.Field("effect").Str()
					if set == "" {
						set = f.Set
					}
					return f.Element.Field("rule").Is(d.rule) && (set == "ask" || !strings.HasSuffix(d.text, "approval")) && (set == "deny" || !strings.HasSuffix(d.text, "refused"))
				})
				if !holds && rulesInGo[d.rule] == nil {
					t.Errorf("%s: the note says %q, but %s does not do that", name, d.text, d.rule)
				}
			}
		}
	}
	code, err := os.ReadFile("note.go")
	must(t, err)
	for _, call := range regexp.MustCompile(`add\("([\w.]+)"`).FindAllSubmatch(code, -1) {
		if !shown[string(call[1])] {
			t.Errorf("no tool here shows the demand of %s", call[1])
		}
	}
}
