// Package source reads, verifies and builds the files of a policy. It does not know what they mean.
package source

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"github.com/interlock/interlock/bundles"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/source/archive"
)

// Files is a policy as it was read at one moment. It never changes.
type Files struct {
	path     string // as the user gave it
	absolute string // or a URL; empty for the embedded policy
	folder   string // what relative entries in the settings start from
	isFolder bool
	isBundle bool // it has a manifest, or is an archive
	versions regoVersions

	settings      *File
	modules, data []File
	read          []string // the absolute path of every file that was read
	packed        []byte   // the archive that they came in, if any

	keys   archive.Keys // nil unless it must be signed
	signer string
	remote Remote // nil unless it was downloaded

	last *lastDigest // may be nil
}

// A Remote is a bundle server that archives come from.
type Remote interface {
	// Latest returns the newest files, or why they are refused. It does not wait.
	Latest() (*Files, error)
	// Accept is told of files that have loaded.
	Accept(*Files)
}

// A File is one of a policy's.
type File struct {
	Name     string // for messages
	Relative string // within the policy
	Text     string
}

// Read reads a settings file, a Rego file, a folder or an OPA bundle, or the embedded
// policy if path is nil.
func Read(path *string) (*Files, error) { return ReadSigned(path, nil) }

// ReadSigned is [Read] for a bundle that one of the keys has signed, if there are any.
func ReadSigned(path *string, keys archive.Keys) (*Files, error) {
	switch {
	case path == nil && keys != nil:
		return nil, errors.New("a key is set, but no policy for it to verify")
	case path == nil:
		const name = "default/rules.yaml"
		text, err := fs.ReadFile(bundles.FS, name)
		return &Files{path: name, settings: &File{Name: name, Relative: "rules.yaml", Text: string(text)}}, err
	case *path == "":
		return nil, errors.New("the policy's path is empty")
	case IsURL(*path):
		return nil, errors.New("here the policy must be a path, not a URL")
	}
	return readPath(*path, keys)
}

var scheme = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+]+://`)

// IsURL tells the address of a bundle server from a path.
func IsURL(location string) bool { return scheme.MatchString(location) }

// FromArchive reads a downloaded bundle. Address must hold no secret.
func FromArchive(packed []byte, address string, keys archive.Keys, remote Remote) (*Files, error) {
	s := &Files{path: address, absolute: address, packed: packed, keys: keys, remote: remote, last: new(lastDigest)}
	if err := s.readArchive(); err != nil {
		return nil, err
	}
	return s, nil
}

// Packed returns the archive that the files came in, or nil.
func (s *Files) Packed() []byte { return s.packed }

// Accept says that the files have loaded, and so are the last good ones.
func (s *Files) Accept() {
	if s.remote != nil {
		s.remote.Accept(s)
	}
}

// Embedded is the [Files.Source] of the embedded policy.
const Embedded = "(embedded)"

// Source returns the absolute path or the URL that the files came from.
func (s *Files) Source() string {
	if s.absolute == "" {
		return Embedded
	}
	return s.absolute
}

// CanReread is false for the embedded policy, and for one from a pipe.
func (s *Files) CanReread() bool {
	info, err := os.Stat(s.absolute)
	return s.remote != nil || err == nil && (info.IsDir() || info.Mode().IsRegular())
}

// Reread returns what their source holds now.
func (s *Files) Reread() (*Files, error) {
	if s.remote != nil {
		return s.remote.Latest()
	}
	if s.packed != nil { // to compare is far cheaper than to unpack and verify
		if packed, err := archive.ReadFile(s.absolute); err == nil && bytes.Equal(packed, s.packed) {
			return s, nil
		}
	}
	return readPath(s.absolute, s.keys)
}

// Paths returns the files on the disk.
func (s *Files) Paths() []string { return s.read }

// NestedData returns the names of the data files in the subfolders of a folder with no manifest.
func (s *Files) NestedData() (names []string) {
	for _, f := range s.data {
		if !s.isBundle && filepath.Dir(f.Relative) != "." {
			names = append(names, f.Name)
		}
	}
	return names
}

// SettingsName returns the name of the settings in messages. It is the policy's own
// if they have no file.
func (s *Files) SettingsName() string {
	if s.settings == nil {
		return s.path
	}
	return s.settings.Name
}

// SettingsPath returns where the settings are on the disk, or "" if they have no file there.
func (s *Files) SettingsPath() string {
	switch {
	case s.settings == nil || !s.CanReread():
		return ""
	case s.isFolder:
		return filepath.Join(s.absolute, s.settings.Relative)
	default:
		return s.absolute
	}
}

// Folder returns what relative entries in the settings start from.
func (s *Files) Folder() string { return s.folder }

// In returns the same files as if they were in another folder.
func (s *Files) In(folder string) *Files {
	moved := *s
	moved.folder = folder
	return &moved
}

// WithoutSettings returns the Rego and the data alone.
func (s *Files) WithoutSettings() *Files {
	rest := *s
	rest.settings = nil
	return &rest
}

func (s *Files) all() []File {
	all := slices.Concat(s.modules, s.data)
	if s.settings != nil {
		return append([]File{*s.settings}, all...)
	}
	return all
}

// Texts returns each file by its name within the policy.
func (s *Files) Texts() (texts []engine.File) {
	for _, f := range s.all() {
		texts = append(texts, engine.File{Name: filepath.ToSlash(f.Relative), Text: f.Text})
	}
	return texts
}

// Digest names the files by their content.
func (s *Files) Digest() string {
	texts := s.Texts()
	if s.settings != nil {
		texts[0].Name = "settings"
	}
	modules, _ := s.rego() // if that fails, the files do not load
	for i, module := range modules {
		if module.V0 {
			texts = append(texts, engine.File{Name: "v0", Text: s.modules[i].Relative})
		}
	}
	return s.last.of(texts)
}

// A lastDigest spares hashing large data again. Copies of Files share it, and may differ, so it keeps the texts too.
type lastDigest struct {
	mu     sync.Mutex
	texts  []engine.File
	digest string
}

func (d *lastDigest) of(texts []engine.File) string {
	if d == nil {
		return Digest(texts)
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.digest == "" || !slices.Equal(d.texts, texts) { // texts in the same memory compare at once
		d.texts, d.digest = texts, Digest(texts)
	}
	return d.digest
}

// Revision also covers the library and the profiles.
func (s *Files) Revision() string {
	texts := append(slices.Clip(engine.Library()), engine.File{Text: s.Digest()})
	for name, text := range bundles.Profiles() {
		texts = append(texts, engine.File{Name: name, Text: text})
	}
	return Digest(texts)
}

// Digest returns a short hash of some texts and their names.
func Digest(texts []engine.File) string {
	hash := sha256.New()
	pieces := bufio.NewWriter(hash) // so that no text is copied whole
	for _, t := range texts {
		fmt.Fprintf(pieces, "%q %d\n", t.Name, len(t.Text))
		_, _ = pieces.WriteString(t.Text) // a hash does not fail
	}
	_ = pieces.Flush()
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

// stored is the form in which the state keeps Files. A file is its two names and its text.
type stored struct {
	Path     string      `json:"path"`
	Absolute string      `json:"absolute"`
	Folder   string      `json:"folder"`
	IsFolder bool        `json:"is_folder"`
	IsBundle bool        `json:"is_bundle"`
	Settings [][3]string `json:"settings"`
	Modules  [][3]string `json:"modules"`
	Data     [][3]string `json:"data"`
	Read     []string    `json:"read"`
	Signer   string      `json:"signer,omitempty"`
	regoVersions
}

// Encode returns what [Decode] takes.
func (s *Files) Encode() []byte {
	pack := func(files ...File) (packed [][3]string) {
		for _, f := range files {
			packed = append(packed, [3]string{f.Name, f.Relative, f.Text})
		}
		return packed
	}
	form := stored{s.path, s.absolute, s.folder, s.isFolder, s.isBundle, nil, pack(s.modules...), pack(s.data...), s.read, s.signer, s.versions}
	if s.settings != nil {
		form.Settings = pack(*s.settings)
	}
	text, _ := json.Marshal(form) // it holds nothing that can fail
	return text
}

// Decode returns the Files of a revision that was kept.
func Decode(text []byte) (*Files, error) {
	var form stored
	if err := json.Unmarshal(text, &form); err != nil {
		return nil, fmt.Errorf("the kept revision cannot be read: %w", err)
	}
	unpack := func(packed [][3]string) (files []File) {
		for _, p := range packed {
			files = append(files, File{p[0], p[1], p[2]})
		}
		return files
	}
	s := &Files{
		path: form.Path, absolute: form.Absolute, folder: form.Folder, isFolder: form.IsFolder, isBundle: form.IsBundle,
		modules: unpack(form.Modules), data: unpack(form.Data), read: form.Read, signer: form.Signer, versions: form.regoVersions,
	}
	for _, f := range unpack(form.Settings) {
		s.settings = &f
	}
	return s, nil
}
