package policy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/bundle"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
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

func readSources(path string) (*Files, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the policy: %w", err)
	}
	s := &Files{path: path, absolute: absolute, folder: filepath.Dir(absolute), isFolder: info.IsDir()}
	switch extension := strings.ToLower(filepath.Ext(path)); {
	case s.isFolder:
		s.folder = absolute
		err = s.readFolder()
	case extension == ".gz" || extension == ".tgz":
		err = s.readArchive()
	case extension == regoExtension:
		err = s.readFile(path, filepath.Base(path), s.addModule)
	default:
		err = s.readFile(path, filepath.Base(path), s.addSettings)
	}
	byName := func(a, b file) int { return strings.Compare(a.relative, b.relative) }
	slices.SortFunc(s.modules, byName)
	slices.SortFunc(s.data, byName)
	return s, err
}

// adder returns what takes the file at a place in the policy, or nil if such a
// file is no part of a policy.
func (s *Files) adder(relative string) func(file) error {
	name, top := strings.ToLower(filepath.Base(relative)), filepath.Dir(relative) == "."
	switch {
	case name[0] == '.': // editors' and archivers' litter
		return nil
	case filepath.Ext(name) == regoExtension:
		return s.addModule
	case top && slices.Contains(settingsNames, name):
		return s.addSettings
	case (top || s.isBundle) && slices.Contains(dataNames, name):
		return func(f file) error { s.data = append(s.data, f); return nil }
	default:
		return nil
	}
}

func (s *Files) addModule(f file) error {
	s.modules = append(s.modules, f)
	return nil
}

func (s *Files) addSettings(f file) error {
	if s.settings != nil {
		return fmt.Errorf("%s and %s both hold settings: keep one", s.settings.name, f.name)
	}
	s.settings = &f
	return nil
}

func (s *Files) readFolder() error {
	_, err := os.Stat(filepath.Join(s.path, manifestName))
	s.isBundle = err == nil
	return fs.WalkDir(os.DirFS(s.path), ".", func(relative string, entry fs.DirEntry, err error) error {
		path := filepath.Join(s.path, relative)
		switch {
		case err != nil:
			return fmt.Errorf("cannot read the policy in %s: %w", s.path, err)
		case entry.IsDir() && relative != "." && entry.Name()[0] == '.':
			return fs.SkipDir
		case entry.IsDir() || entry.Name()[0] == '.':
			return nil
		}
		if add := s.adder(filepath.FromSlash(relative)); add != nil {
			return s.readFile(path, filepath.FromSlash(relative), add)
		}
		if entry.Type()&fs.ModeSymlink != 0 {
			if linked, _ := fs.Glob(os.DirFS(path), "*"+regoExtension); len(linked) > 0 && !sameFile(path, s.path) {
				return fmt.Errorf("%s: links to folders are not followed, so %s would be ignored: link to the files instead", path, linked[0])
			}
		}
		return nil
	})
}

func sameFile(a, b string) bool {
	x, errX := os.Stat(a)
	y, errY := os.Stat(b)
	return errX == nil && errY == nil && os.SameFile(x, y)
}

func (s *Files) readFile(path, relative string, add func(file) error) error {
	f, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("cannot read the policy: %w", err)
	}
	defer f.Close()
	s.read = append(s.read, filepath.Join(s.folder, relative))
	return decode(f, file{name: path, relative: relative}, add)
}

func (s *Files) readArchive() error {
	f, err := os.Open(s.path)
	if err != nil {
		return fmt.Errorf("cannot read the policy: %w", err)
	}
	defer f.Close()
	s.isBundle, s.read = true, []string{s.absolute}
	archive := bundle.NewTarballLoaderWithBaseURL(f, "").WithSizeLimitBytes(maxFileSize)
	for {
		member, err := archive.NextFile()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("%s: %w", s.path, err)
		}
		relative := filepath.Clean(strings.TrimLeft(member.Path(), "/"))
		if filepath.Dir(relative) != "." && slices.Contains(settingsNames, strings.ToLower(filepath.Base(relative))) {
			return fmt.Errorf("%s: %s would be ignored: put the settings at the top of the archive", s.path, relative)
		}
		if add := s.adder(relative); add != nil {
			var content bytes.Buffer
			if _, err := member.Read(&content, maxFileSize+1); err != nil && !errors.Is(err, io.EOF) {
				return fmt.Errorf("%s: %w", s.path, err)
			}
			if err := decode(&content, file{name: filepath.Join(s.path, relative), relative: relative}, add); err != nil {
				return err
			}
		}
	}
}

// To Rego a lone CR ends no line, so a comment would hide the rules after it.
var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// decode adds a file with its text as any editor would show it.
func decode(content io.Reader, f file, add func(file) error) error {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(content, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	if err != nil {
		return fmt.Errorf("%s: %w", f.name, err)
	}
	if len(text) > maxFileSize {
		return fmt.Errorf("%s: larger than %d MiB", f.name, maxFileSize>>20)
	}
	f.text = lineEnds.Replace(string(text))
	return add(f)
}
