// Package starter makes a first policy from a ready one and a server's tools.
package starter

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock/interlock/bundles"
)

const (
	settingsName = "rules.yaml"
	testsName    = "tests.jsonl"
	schemaName   = "rules.schema.json"
)

// A Kit is the files of a new policy.
type Kit struct {
	preset string
	files  map[string]string
}

// New returns a ready policy, with the schema that editors complete its settings from.
func New(preset string) (*Kit, error) {
	presets, _ := fs.Glob(bundles.FS, "*/"+settingsName) // the pattern is valid
	for i := range presets {
		presets[i] = path.Dir(presets[i])
	}
	if !slices.Contains(presets, preset) {
		return nil, fmt.Errorf("there is no preset %q: choose from %s", preset, strings.Join(presets, ", "))
	}
	k := &Kit{preset, map[string]string{}}
	names, _ := fs.Glob(bundles.FS, preset+"/*") // so is this
	for _, name := range append(names, schemaName) {
		text, err := bundles.FS.ReadFile(name)
		if err != nil {
			return nil, err
		}
		k.files[path.Base(name)] = strings.ReplaceAll(string(text), "\r\n", "\n") // as Git may check it out
	}
	k.files[settingsName] = "# yaml-language-server: $schema=./" + schemaName + "\n" + k.files[settingsName]
	return k, nil
}

// Names returns those of the files, sorted.
func (k *Kit) Names() []string { return slices.Sorted(maps.Keys(k.files)) }

// Write puts the files in a folder, in place of any that are there.
func (k *Kit) Write(folder string) error {
	for name, text := range k.files {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}
