package source

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gobwas/glob"
	"github.com/open-policy-agent/opa/v1/util"

	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/source/archive"
	"github.com/interlock/interlock/pdp/internal/value"
	"github.com/interlock/interlock/policies"
)

// What a built bundle holds for stock OPA alone: a folder of Rego, and keys of its data.
const (
	copiedLibrary = "interlock_lib"
	copiedConfig  = "interlock_config"
	// copiedBuild is what the entry point needs to know.
	copiedBuild = "interlock_build"
	// copiedSeal is a digest of the other three. It tells an edit from the library of
	// another version.
	copiedSeal = "interlock_seal"
)

var copiedData = []string{copiedConfig, copiedBuild, copiedSeal}

// Loaded is what stock OPA needs to know of the settings, which it cannot read.
type Loaded struct {
	Rules             engine.Policy
	Shadow, NeverAsks bool
	ShadowRules       []string
}

// Build returns the members of a bundle. P is what the files loaded as.
func (s *Files) Build(p Loaded) (archive.Members, error) {
	members, v0 := archive.Members{}, map[string]int{}
	for i, f := range slices.Concat(s.modules, s.data) {
		// OPA heeds the letter case of these.
		folder, name := path.Split(filepath.ToSlash(f.Relative))
		name = strings.TrimSuffix(name, path.Ext(name)) + strings.ToLower(path.Ext(name))
		if path.Ext(name) != regoExtension {
			name = strings.ToLower(name)
		}
		if _, taken := members[folder+name]; taken || isCopied(f) {
			return nil, fmt.Errorf("%s: rename it, since a bundle has another use for %s", f.Name, folder+name)
		}
		members[folder+name] = []byte(f.Text)
		if i < len(s.modules) && p.Rules.Modules[i].V0 {
			pattern := glob.QuoteMeta(folder + name)
			v0[pattern], v0["/"+pattern] = 0, 0 // OPA's paths have the slash or not, by how it reads the bundle
		}
	}
	members[manifestName] = builtManifest(s.Revision(), v0)

	library := []string{policies.Main}
	members[copiedLibrary+"/main.rego"] = []byte(policies.Main)
	for _, f := range engine.Library() {
		library = append(library, f.Text)
		members[copiedLibrary+strings.TrimPrefix(f.Name, "library")] = []byte(f.Text)
	}
	data := map[string]any{
		copiedConfig: json.RawMessage(p.Rules.Config.AppendJSON(nil)),
		copiedBuild: map[string]any{
			"families": engine.Families(), "shadow": p.Shadow, "shadow_rules": rulePatterns(p.ShadowRules), "never_asks": p.NeverAsks,
		},
	}
	var err error
	if data[copiedSeal], err = seal(library, data); err != nil {
		return nil, err
	}
	if s.settings != nil {
		data[bundledSettings] = s.settings.Text // as written, so that it keeps its meaning and its lines
	}
	for key, content := range data {
		if members[key+"/data.json"], err = json.MarshalIndent(content, "", " "); err != nil {
			return nil, err
		}
	}
	return members, nil
}

// builtManifest names each file that is in Rego v0, since the library beside them is not.
func builtManifest(revision string, v0 map[string]int) []byte {
	var versions string
	if len(v0) > 0 {
		versions = `, "file_rego_versions": ` + string(util.MustMarshalJSON(v0))
	}
	return fmt.Appendf(nil, `{"revision": %q, "roots": [""], "rego_version": 1%s}`+"\n", revision, versions)
}

// rulePatterns turns the globs of [path.Match] into regular expressions, since Rego's
// globs read braces and classes otherwise.
func rulePatterns(globs []string) []string {
	patterns, tokens := []string{}, regexp.MustCompile(`(?s)\\.|\[(?:\\.|[^\]])*\]|.`)
	escapes := regexp.MustCompile(`(?s)\\.|\[`)
	literal := func(token string) string { return fmt.Sprintf(`\x{%x}`, []rune(token)[len([]rune(token))-1]) }
	for _, one := range globs {
		patterns = append(patterns, "^"+tokens.ReplaceAllStringFunc(one, func(token string) string {
			switch token[0] {
			case '*':
				return "[^/]*"
			case '?':
				return "[^/]"
			case '[':
				return "[" + escapes.ReplaceAllStringFunc(token[1:], literal)
			}
			return regexp.QuoteMeta(strings.TrimPrefix(token, `\`))
		})+"$")
	}
	return patterns
}

// seal goes by content alone, since `opa build` moves files and merges data.
func seal(library []string, data map[string]any) (string, error) {
	var copied any = []any{slices.Sorted(slices.Values(library)), data[copiedConfig], data[copiedBuild]}
	err := util.RoundTrip(&copied) // it orders the keys
	text, _ := json.Marshal(copied)
	return Digest([]engine.File{{Text: string(text)}}), err
}

func isCopied(module File) bool {
	return strings.Contains("/"+filepath.ToSlash(module.Relative), "/"+copiedLibrary+"/")
}

// unbuild leaves of a built bundle the files that it was built from.
func (s *Files) unbuild() error {
	if !s.isBundle || !slices.ContainsFunc(s.modules, isCopied) {
		return nil
	}
	merged, err := s.readData()
	if err != nil {
		return err
	}
	var data map[string]any
	if err := util.UnmarshalJSON(merged.AppendJSON(nil), &data); err != nil {
		return err
	}
	var library []string
	for _, f := range s.modules {
		if isCopied(f) {
			library = append(library, f.Text)
		}
	}
	if want, err := seal(library, data); err != nil || data[copiedSeal] != want {
		return fmt.Errorf("%s: its copy of %s, %s or %s is not as it was built. Only stock OPA reads those, so the edit would have no effect: "+
			"change the policy's source, and build it again", s.path, copiedLibrary, copiedConfig, copiedBuild)
	}
	s.modules = slices.DeleteFunc(s.modules, isCopied)
	added := slices.Clone(copiedData)
	if text, ok := data[bundledSettings].(string); ok {
		added = append(added, bundledSettings)
		if err := s.addSettings(File{Name: s.path + "/rules.yaml", Relative: "rules.yaml", Text: text}); err != nil {
			return err
		}
	}
	all := len(s.data)
	s.data = slices.DeleteFunc(s.data, func(f File) bool { return slices.Contains(added, filepath.Dir(f.Relative)) })
	if all-len(s.data) == len(added) {
		return nil
	}
	maps.DeleteFunc(data, func(key string, _ any) bool { return slices.Contains(added, key) }) // `opa build` has merged them
	s.data = nil
	if len(data) > 0 {
		s.data = []File{{Name: s.path + "/data.json", Relative: "data.json", Text: string(util.MustMarshalJSON(data))}}
	}
	return nil
}

// checkReserved refuses data that would look as if it had an effect.
func (s *Files) checkReserved(data value.Value) error {
	for _, key := range append([]string{copiedLibrary, "interlock_main"}, copiedData...) {
		if data.Field(key).Defined() {
			return fmt.Errorf("%s: data.%s is reserved, and would have no effect", s.path, key)
		}
	}
	return nil
}
