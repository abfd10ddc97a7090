package policy

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/bundles"
	"github.com/interlock/interlock/pdp/internal/disk"
	"github.com/interlock/interlock/pdp/internal/value"
)

// A folderList matches the keys of the paths at or below its entries.
type folderList struct {
	prefixes  []string
	patterns  []string     // regular expressions
	lastNames []string     // the same, for the last name in what each pattern matches
	secrets   *secretFiles // nil without that entry
}

type folderFields struct{ prefixes, pattern, secrets value.Value }

var folderRecord = value.NewRecord[folderFields]()

func distinct(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }

// anyOf returns one regular expression, which is undefined for no patterns.
func anyOf(patterns []string) value.Value {
	if len(patterns) == 0 {
		return value.Value{}
	}
	return value.String("(?s)" + strings.Join(distinct(patterns), "|"))
}

// globs returns the list's own globs together with those of its secret files.
func (l *folderList) globs() (patterns, lastNames []string) {
	if l.secrets == nil {
		return l.patterns, l.lastNames
	}
	return slices.Concat(l.patterns, l.secrets.globs.patterns), slices.Concat(l.lastNames, l.secrets.globs.lastNames)
}

func (l *folderList) value() value.Value {
	patterns, _ := l.globs()
	return folderRecord.Object(&folderFields{prefixes: value.Strings(distinct(l.prefixes)), pattern: anyOf(patterns), secrets: l.secrets.value(anyOf(l.patterns))})
}

// A folderMaker turns entries of the settings into folder lists.
type folderMaker struct {
	disk       *disk.Disk
	base, home string
}

func (m *folderMaker) list(entries []located) (*folderList, error) {
	l := new(folderList)
	var errs []error
	if slices.ContainsFunc(entries, func(entry located) bool { return entry.text == secretsEntry }) {
		var err error
		if l.secrets, err = m.secretFiles(); err != nil {
			return l, err
		}
	}
	for _, entry := range entries {
		if err := m.addEntry(l, entry.text); err != nil {
			errs = append(errs, entry.errorf("%v", err))
		}
	}
	return l, errors.Join(errs...)
}

func (m *folderMaker) addEntry(l *folderList, entry string) error {
	switch exception, isException := strings.CutPrefix(entry, "!"); {
	case entry == secretsEntry:
		return nil
	case entry == librariesEntry:
		return m.addLibraries(l)
	case !isException:
		return m.add(l, entry)
	case l.secrets == nil:
		return errLoneException
	case exception == "" || exception != strings.TrimSpace(exception):
		return errors.New("write the path or glob right after the !, with no space")
	default:
		return m.add(&l.secrets.except, exception)
	}
}

// librariesEntry stands for [bundles.Libraries] in a list of folders.
const librariesEntry = "$libraries"

func isBuiltIn(entry string) bool { return entry == secretsEntry || entry == librariesEntry }

func (m *folderMaker) addLibraries(l *folderList) (err error) {
	for line := range strings.Lines(bundles.Libraries) {
		if entry := strings.TrimSpace(line); entry != "" && entry[0] != '#' && (entry[0] != '~' || m.home != "") {
			err = errors.Join(err, m.add(l, entry))
		}
	}
	return err
}

var unexpanded = regexp.MustCompile(`^(\$[{\w]|%\w+%|~[^/\\])`)

func (m *folderMaker) add(l *folderList, entry string) error {
	if unexpanded.MatchString(entry) {
		return errors.New("only ~ is expanded, and the built-in lists are " + secretsEntry + " and " + librariesEntry + "; write ./ before a name that is meant as it stands")
	}
	entry = filepath.ToSlash(entry)
	for strings.HasSuffix(entry, "/**") || len(entry) > 1 && strings.HasSuffix(entry, "/") {
		entry = strings.TrimSuffix(strings.TrimSuffix(entry, "/"), "/**") // an entry covers all below it anyway
	}
	if entry == "" {
		entry = "/"
	}
	special := strings.IndexAny(entry, globChars)
	if special < 0 {
		return m.addFolder(l, entry)
	}
	cut := strings.LastIndexByte(entry[:special], '/') + 1
	folder, glob := entry[:cut], entry[cut:]
	if slices.ContainsFunc(strings.Split(glob, "/"), func(name string) bool { return name == "" || name == "." || name == ".." }) {
		return errors.New("., .. and // cannot follow a wildcard")
	}
	var patterns [2]string
	for i, folds := range []bool{false, true} {
		var err error
		if patterns[i], err = globPattern(disk.Normal(glob, folds)); err != nil {
			return err
		}
		l.lastNames = append(l.lastNames, lastNamePattern(disk.Normal(glob, folds)))
	}
	if strings.HasPrefix(entry, "**") {
		l.addAnywhere(patterns)
		return nil
	}
	if !strings.ContainsAny(entry, `*?\`) {
		// Brackets and braces occur in real names, such as app/[id].
		if err := m.addFolder(l, entry); err != nil {
			return err
		}
	}
	return m.addPatterns(l, folder, patterns)
}

// addAnywhere adds a glob that starts with **, as for addPatterns.
func (l *folderList) addAnywhere(patterns [2]string) {
	unanchored := func(pattern string) string {
		if rest, ok := strings.CutPrefix(pattern, anyFolders); ok {
			pattern = "/" + rest
		}
		return pattern + "/"
	}
	l.patterns = append(l.patterns, unanchored(patterns[0]))
	if patterns[1] != patterns[0] {
		// Without the anchor, **/Public would match public on every disk.
		l.patterns = append(l.patterns, "^"+disk.FoldedPrefix+".*"+unanchored(patterns[1]))
	}
}

func isRelative(entry string) bool {
	return !filepath.IsAbs(entry) && !strings.HasPrefix(entry, "/") && !strings.HasPrefix(entry, "~") && !strings.HasPrefix(entry, "**")
}

// RelativeFolder returns the first entry of a folder list that depends on where the policy is, or "".
func (s *Settings) RelativeFolder() string {
	for _, entry := range slices.Concat(s.allowedDirs, s.readableDirs, s.forbiddenDirs, s.readOnlyDirs, s.sensitiveDirs) {
		if !isBuiltIn(entry.text) && isRelative(strings.TrimPrefix(entry.text, "!")) {
			return entry.text
		}
	}
	return ""
}

// spellings returns a path as written and as it really is, since calls are
// checked under both.
func (m *folderMaker) spellings(path string) ([]string, error) {
	if m.base == "" && isRelative(path) {
		return nil, errors.New("a policy from a URL has no folder for this to start from: begin it with /, ~ or **, or set allow_cwd")
	}
	absolute, err := disk.Absolute(path, m.base, m.home)
	if err != nil {
		return nil, err
	}
	if place, err := m.disk.Resolve(absolute); err == nil {
		return []string{absolute, place.Entry, place.Real}, nil
	}
	return []string{absolute}, nil // a call cannot resolve it either
}

func (m *folderMaker) addFolder(l *folderList, path string) error {
	spellings, err := m.spellings(path)
	for _, spelling := range spellings {
		l.prefixes = append(l.prefixes, disk.Key(spelling, false), disk.Key(spelling, true))
	}
	return err
}

// addPatterns adds what matches below a folder: one pattern for disks that heed
// case, and one for those that do not.
func (m *folderMaker) addPatterns(l *folderList, folder string, patterns [2]string) error {
	spellings, err := m.spellings(folder)
	for _, spelling := range spellings {
		for i, folds := range []bool{false, true} {
			l.patterns = append(l.patterns, "^"+regexp.QuoteMeta(disk.Key(spelling, folds))+patterns[i]+"/")
		}
	}
	return err
}

// roots returns what [Matchers] has under that name. A glob counts by the folder that it starts from.
func (m *folderMaker) roots(s *Settings) (roots []string) {
	isAnchored := func(entry located) bool {
		return !isRelative(entry.text) || isBuiltIn(entry.text) || strings.HasPrefix(entry.text, "!")
	}
	for _, entry := range slices.Concat(s.allowedDirs, slices.DeleteFunc(slices.Clone(s.forbiddenDirs), isAnchored)) {
		path := entry.text
		if special := strings.IndexAny(path, globChars); special >= 0 {
			path = path[:strings.LastIndexByte(path[:special], '/')+1]
		}
		if absolute, err := disk.Absolute(path, m.base, m.home); err == nil && !strings.HasPrefix(entry.text, "**") && !isBuiltIn(entry.text) {
			roots = append(roots, absolute)
		}
	}
	return distinct(roots)
}
