// Package bundles holds the ready policies, and embeds them.
package bundles

import (
	"embed"
	"io/fs"
	"iter"
)

// FS holds a folder for each ready policy, the JSON Schema of the settings, and the
// table of `interlock test --drill`. In profiles it holds a file for each well-known
// server, in the format of a policy's tools key.
//
//go:embed */rules.yaml */tests.jsonl */*.rego profiles rules.schema.json drill.jsonl
var FS embed.FS

// Secrets is the list of files that the entry $secrets stands for.
//
//go:embed secrets.txt
var Secrets string

// Libraries is the list of folders that the entry $libraries stands for.
//
//go:embed libraries.txt
var Libraries string

// Programs is what is known of programs, in the format of a policy's programs key.
//
//go:embed commands/programs.yaml
var Programs string

// Words is what is known of the names of variables and tasks.
//
//go:embed commands/words.yaml
var Words string

// SandboxSecrets is the shorter list that stands for Secrets in a host's sandbox.
//
//go:embed sandbox-secrets.txt
var SandboxSecrets string

// Profiles yields the name and the text of each file of built-in profiles.
func Profiles() iter.Seq2[string, string] {
	return func(yield func(name, text string) bool) {
		names, _ := fs.Glob(FS, "profiles/*.yaml") // the pattern is valid
		for _, name := range names {
			text, _ := FS.ReadFile(name) // it was just listed
			if !yield(name, string(text)) {
				return
			}
		}
	}
}
