package source

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/interlock/interlock/internal/bom"
	"github.com/interlock/interlock/pdp/internal/source/archive"
)

// maxFileSize is the most bytes in one file of a policy.
const maxFileSize = 64 << 20

// The names that a policy's files go by, in any letter case.
var (
	settingsNames = []string{"rules.yaml", "rules.yml", "rules.json"}
	dataNames     = []string{"data.json", "data.yaml", "data.yml"}
)

const (
	regoExtension = ".rego"
	manifestName  = ".manifest"
	// bundledSettings is the key in a bundle's data that holds the settings,
	// since `opa build` keeps no other files than Rego and data.
	bundledSettings = "interlock_settings"
)

func readPath(path string, keys archive.Keys) (*Files, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the policy: %w", err)
	}
	s := &Files{path: path, absolute: absolute, folder: filepath.Dir(absolute), isFolder: info.IsDir(), keys: keys, last: new(lastDigest)}
	members := archive.Members{}
	switch {
	case s.isFolder:
		s.folder = absolute
		err = s.readFolder(members)
	case archive.IsNamed(path):
		s.read = []string{absolute}
		if s.packed, err = archive.ReadFile(path); err != nil {
			return nil, fmt.Errorf("cannot read the policy: %w", err)
		}
		return s, s.readArchive()
	case strings.EqualFold(filepath.Ext(path), regoExtension):
		err = s.readFile(path, filepath.Base(path), s.addModule, members)
	default:
		err = s.readFile(path, filepath.Base(path), s.addSettings, members)
	}
	if err == nil {
		err = s.verify(members)
	}
	if err != nil {
		return nil, err
	}
	return s, s.finish()
}

func (s *Files) finish() error {
	byName := func(a, b File) int { return strings.Compare(a.Relative, b.Relative) }
	slices.SortFunc(s.modules, byName)
	slices.SortFunc(s.data, byName)
	return s.unbuild()
}

// adder returns what takes the file at a path in the policy, or nil if such a
// file is no part of a policy.
func (s *Files) adder(relative string) func(File) error {
	name, top := strings.ToLower(filepath.Base(relative)), filepath.Dir(relative) == "."
	switch {
	case name[0] == '.': // editors' and archivers' litter
		return nil
	case filepath.Ext(name) == regoExtension:
		return s.addModule
	case top && slices.Contains(settingsNames, name):
		return s.addSettings
	case slices.Contains(dataNames, name):
		return func(f File) error { s.data = append(s.data, f); return nil }
	default:
		return nil
	}
}

// Pattern returns a regular expression for the paths in [Files.Folder] that would be read
// or refused, or "" if the policy is not a folder.
func (s *Files) Pattern() string {
	if !s.isFolder {
		return ""
	}
	either := func(names ...string) string {
		return "(?i:" + strings.ReplaceAll(regexp.QuoteMeta(strings.Join(names, "\n")), "\n", "|") + ")"
	}
	data := either(dataNames...)
	if s.hasNestedData() {
		data = "(?:.*/)?" + data
	}
	settings := either(settingsNames...)
	if folders := s.subfoldersWithRego(); folders != nil {
		settings = "(?:" + either(folders...) + "/)?" + settings
	}
	return "(?:.*" + either(regoExtension) + "|" + settings + "|" + either(manifestName) + "|" + data + ")"
}

func (s *Files) addModule(f File) error {
	s.modules = append(s.modules, f)
	return nil
}

func (s *Files) addSettings(f File) error {
	if s.settings != nil {
		return fmt.Errorf("%s and %s both hold settings: keep one", s.settings.Name, f.Name)
	}
	s.settings = &f
	return nil
}

func (s *Files) readFolder(members archive.Members) error {
	manifest := filepath.Join(s.path, manifestName)
	info, err := os.Stat(manifest)
	s.isBundle = err == nil
	if s.isBundle && info.Mode().IsRegular() {
		if err := s.readFile(manifest, manifestName, s.addManifest, members); err != nil {
			return err
		}
	}
	var nested, nestedSettings []string
	err = fs.WalkDir(os.DirFS(s.path), ".", func(relative string, entry fs.DirEntry, err error) error {
		path := filepath.Join(s.path, relative)
		switch {
		case err != nil:
			return fmt.Errorf("cannot read the policy in %s: %w", s.path, err)
		case entry.IsDir() && relative != "." && entry.Name()[0] == '.':
			return fs.SkipDir
		case entry.IsDir() || entry.Name()[0] == '.':
			return nil
		}
		if strings.Contains(relative, "/") && slices.Contains(dataNames, strings.ToLower(entry.Name())) {
			nested = append(nested, relative)
			return nil
		}
		if s.adder(filepath.FromSlash(relative)) != nil {
			return s.readMember(relative, members)
		}
		if slices.Contains(settingsNames, strings.ToLower(entry.Name())) {
			nestedSettings = append(nestedSettings, filepath.FromSlash(relative))
		}
		if entry.Type()&fs.ModeSymlink != 0 {
			if linked, _ := fs.Glob(os.DirFS(path), "*"+regoExtension); len(linked) > 0 && !sameFile(path, s.path) {
				return fmt.Errorf("%s: links to folders are not followed, so %s would be ignored: link to the files instead", path, linked[0])
			}
		}
		return nil
	})
	for _, relative := range nested {
		if err == nil && s.hasNestedData() {
			err = s.readMember(relative, members)
		}
	}
	return cmp.Or(err, s.refuseHalfPolicies(nestedSettings))
}

// refuseHalfPolicies takes the files in subfolders that are named as settings. One with
// no Rego beside or below it may well be another program's.
func (s *Files) refuseHalfPolicies(settings []string) error {
	for _, relative := range settings {
		if slices.Contains(s.subfoldersWithRego(), filepath.ToSlash(filepath.Dir(relative))) {
			return fmt.Errorf("%s would be ignored, and the Rego beside it loaded: move the settings to the top of %s, or give their folder as the policy",
				filepath.Join(s.path, relative), s.path)
		}
	}
	return nil
}

// subfoldersWithRego returns those that have some in or below them, with slashes.
func (s *Files) subfoldersWithRego() (folders []string) {
	for _, module := range s.modules {
		for folder := filepath.Dir(module.Relative); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
			folders = append(folders, filepath.ToSlash(folder))
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// hasNestedData reports whether data files count in subfolders too. Without Rego nothing
// could read them, and the folder may well be a project with files of those names.
func (s *Files) hasNestedData() bool { return s.isBundle || len(s.modules) > 0 }

func (s *Files) readMember(relative string, members archive.Members) error {
	path, relative := filepath.Join(s.path, relative), filepath.FromSlash(relative)
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() { // a pipe would never end
		return fmt.Errorf("%s is not a regular file", path)
	}
	return s.readFile(path, relative, s.adder(relative), members)
}

func sameFile(a, b string) bool {
	x, errX := os.Stat(a)
	y, errY := os.Stat(b)
	return errX == nil && errY == nil && os.SameFile(x, y)
}

// readFile also puts the file's bytes among the members.
func (s *Files) readFile(path, relative string, add func(File) error, members archive.Members) error {
	f, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("cannot read the policy: %w", err)
	}
	defer f.Close()
	content, err := readBounded(f, path)
	if err != nil {
		return err
	}
	s.read, members[filepath.ToSlash(relative)] = append(s.read, filepath.Join(s.folder, relative)), content
	return decode(content, File{Name: path, Relative: relative}, add)
}

func (s *Files) readArchive() error {
	s.isBundle = true
	members, err := archive.Unpack(s.packed)
	if err != nil {
		return fmt.Errorf("%s: %w", s.path, err)
	}
	if err := s.verify(members); err != nil {
		return err
	}
	for _, name := range members.Names() {
		relative := filepath.Clean(name)
		if filepath.Dir(relative) != "." && slices.Contains(settingsNames, strings.ToLower(filepath.Base(relative))) {
			return fmt.Errorf("%s: %s would be ignored: put the settings at the top of the archive", s.path, relative)
		}
		add := s.adder(relative)
		if relative == manifestName {
			add = s.addManifest
		}
		if add != nil {
			if err := decode(members[name], File{Name: s.path + "/" + name, Relative: relative}, add); err != nil {
				return err
			}
		}
	}
	return s.finish()
}

func readBounded(f *os.File, name string) ([]byte, error) {
	var content bytes.Buffer
	if info, err := f.Stat(); err == nil {
		content.Grow(int(min(info.Size(), maxFileSize)) + bytes.MinRead)
	}
	if _, err := content.ReadFrom(io.LimitReader(f, maxFileSize+1)); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return content.Bytes(), checkSize(content.Bytes(), name)
}

func checkSize(content []byte, name string) error {
	if len(content) > maxFileSize {
		return fmt.Errorf("%s: larger than %d MiB", name, maxFileSize>>20)
	}
	return nil
}

// To Rego a lone CR ends no line, so a comment would hide the rules after it.
var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// decode adds a file with its text as any editor would show it.
func decode(content []byte, f File, add func(File) error) error {
	if len(content) > 0 && content[0] >= utf8.RuneSelf { // as each mark starts
		content = bom.Decode(content)
	}
	if err := checkSize(content, f.Name); err != nil {
		return err
	}
	if f.Text = string(content); strings.Contains(f.Text, "\r") {
		f.Text = lineEnds.Replace(f.Text)
	}
	return add(f)
}
