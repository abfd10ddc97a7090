package source

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/bundle"

	"github.com/interlock/interlock/pdp/internal/engine"
)

// regoVersions is the part of a bundle's manifest that says which files are in Rego v0.
type regoVersions struct {
	All    *int           `json:"rego_version,omitempty"`
	ByFile map[string]int `json:"file_rego_versions,omitempty"`
}

func (s *Files) addManifest(f File) error {
	if strings.TrimSpace(f.Text) == "" {
		return nil
	}
	if err := json.Unmarshal([]byte(f.Text), &s.versions); err != nil {
		return fmt.Errorf("%s: %w", f.Name, err)
	}
	return nil
}

// rego returns the Rego, each file with its version.
func (s *Files) rego() (modules []engine.File, err error) {
	manifest := bundle.Manifest{RegoVersion: s.versions.All, FileRegoVersions: s.versions.ByFile}
	for _, module := range s.modules {
		version, err := manifest.RegoVersionForFile("/" + filepath.ToSlash(module.Relative))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", filepath.Join(s.path, manifestName), err)
		}
		modules = append(modules, engine.File{Name: module.Name, Text: module.Text, V0: version == ast.RegoV0})
	}
	return modules, nil
}
