package source

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/source/archive"
)

// Name returns the policy's path as the user gave it.
func (s *Files) Name() string { return s.path }

// IsSingle reports whether the policy is one file, and so can have no other.
func (s *Files) IsSingle() bool { return !s.isFolder && !s.isBundle }

// Sealed says why the files are not plain ones that can be edited in place, or is empty.
func (s *Files) Sealed() string {
	_, errSignature := os.Lstat(filepath.Join(s.absolute, archive.SignatureName))
	_, errBuilt := os.Lstat(filepath.Join(s.absolute, copiedLibrary))
	switch {
	case s.absolute == "":
		return "it is the embedded policy"
	case IsURL(s.absolute):
		return "it comes from a bundle server"
	case s.signer != "" || s.isFolder && errSignature == nil:
		return "it is signed"
	case !s.isFolder && s.isBundle:
		return "it is an archive"
	case s.isBundle && errBuilt == nil:
		return "it is a built bundle"
	case !s.CanReread():
		return "it is not a file or folder on this machine"
	}
	return ""
}

// With returns the policy that the same source would give if it held these files, with no
// signature. Messages call each file by its name here. It refuses a name that the loader
// would not read, so that nothing else can be written as part of a policy.
func (s *Files) With(texts []engine.File) (*Files, error) {
	next := new(*s)
	next.settings, next.modules, next.data, next.read = nil, nil, nil, nil
	next.packed, next.keys, next.signer, next.remote = nil, nil, "", nil
	if own := s.Texts(); s.IsSingle() && (len(texts) != 1 || texts[0].Name != own[0].Name) {
		return nil, fmt.Errorf("the policy is the one file %s, and can have no other", own[0].Name)
	}
	var seen []string
	for _, t := range texts {
		relative, folded := filepath.FromSlash(t.Name), strings.ToLower(t.Name)
		var add func(File) error
		switch {
		case s.IsSingle() && s.settings != nil:
			add = next.addSettings
		case s.IsSingle():
			add = next.addModule
		case !fs.ValidPath(t.Name) || !filepath.IsLocal(relative) || strings.Contains("/"+t.Name, "/.") || strings.ContainsAny(t.Name, "\\:\x00\n"):
			return nil, fmt.Errorf("%.80q must be a path inside the policy, with no part that starts with a dot", t.Name)
		case slices.Contains(seen, folded):
			return nil, fmt.Errorf("two files are named %.80q", t.Name)
		default:
			if add = next.adder(relative); add == nil || isCopied(File{Relative: relative}) {
				return nil, fmt.Errorf("%.80q would be no part of the policy: name it rules.yaml, data.json, data.yaml or *.rego", t.Name)
			}
		}
		if err := decode([]byte(t.Text), File{Name: t.Name, Relative: relative}, add); err != nil {
			return nil, err
		}
		seen = append(seen, folded)
		if s.folder != "" && s.packed == nil {
			next.read = append(next.read, filepath.Join(s.folder, relative))
		}
	}
	return next, next.finish()
}

// Manifest returns the member that gives an archive of the [Files.Texts] their versions of Rego.
// Its text is nil if they need none.
func (s *Files) Manifest() (name string, text []byte) {
	if s.versions.All == nil && s.versions.ByFile == nil {
		return manifestName, nil
	}
	text, _ = json.Marshal(s.versions) // it holds nothing that can fail
	return manifestName, text
}
