package install

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/interlock/interlock/cmd/interlock/internal/configfile"
	"github.com/interlock/interlock/cmd/interlock/internal/jsonedit"
	"github.com/interlock/interlock/pdp/authoring"
)

// A plan holds changes to files in memory, until all of them are known to be possible.
type plan struct {
	places
	files  []*file
	record record
	// summaries holds those of policies by their paths, also of one that is yet to be written.
	summaries map[string]*authoring.Summary
	// owner is the host whose files are being changed, or policyOwner.
	owner string
	// choiceChanged says that the record must be saved even if no other file changes.
	choiceChanged bool
	notes         []string
}

// A file's texts are nil where it does not exist.
type file struct {
	path, owner   string
	before, after []byte
	// lines tell a person what changes.
	lines []string
}

func (f *file) changes() bool { return !configfile.Same(f.before, f.after) }

func (f *file) say(format string, args ...any) {
	f.lines = append(f.lines, fmt.Sprintf(format, args...))
}

func newPlan() (*plan, error) {
	at, err := locate()
	if err != nil {
		return nil, err
	}
	p := &plan{places: at, summaries: map[string]*authoring.Summary{}}
	return p, p.readRecord()
}

// open returns a file with the changes so far.
func (p *plan) open(path string) (*file, error) {
	if i := slices.IndexFunc(p.files, func(f *file) bool { return f.path == path }); i >= 0 {
		return p.files[i], nil
	}
	text, err := configfile.ReadOptional(path)
	if err != nil {
		return nil, err
	}
	p.files = append(p.files, &file{path: path, owner: p.owner, before: text, after: text})
	return p.open(path)
}

// A document is a parsed file.
type document interface{ Pack() []byte }

// edit parses a file, and keeps what a function changes in it. It names the file in any error.
func edit[D document](p *plan, path string, parse func([]byte) (D, error), change func(*file, D) error) error {
	f, err := p.open(path)
	if err != nil {
		return err
	}
	doc, err := parse(f.after)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	was := doc.Pack()
	if err := change(f, doc); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if now := doc.Pack(); !slices.Equal(now, was) {
		f.after = now
		f.owner = p.owner
	}
	return nil
}

// view is edit for a function that only reads.
func view[D document](p *plan, path string, parse func([]byte) (D, error), read func(D)) error {
	return edit(p, path, parse, func(_ *file, doc D) error {
		read(doc)
		return nil
	})
}

// original returns a JSON file as it was before installing first changed it.
func (p *plan) original(f *file) *jsonedit.Document {
	doc, err := jsonedit.ParseOptional(p.record.of(f).Before)
	if err != nil {
		doc, _ = jsonedit.ParseOptional(nil)
	}
	return doc
}

// prune removes what is left empty along a path, unless the user's own file had it.
func (p *plan) prune(f *file, doc *jsonedit.Document, path ...string) {
	for original := p.original(f); len(path) > 0; path = path[:len(path)-1] {
		v := doc.Get(path...)
		isContainer := v != nil && (v.Value.Kind() == '{' || v.Value.Kind() == '[')
		if isContainer && len(jsonedit.ObjectOf(v).Members)+len(jsonedit.ArrayOf(v).Elements) == 0 && original.Get(path...) == nil {
			doc.Delete(path...)
		}
	}
}

// missingFolders returns those that the new files need, the outermost first.
func (p *plan) missingFolders(more ...string) (folders []string) {
	for _, f := range p.files {
		if f.before == nil && f.after != nil {
			more = append(more, f.path)
		}
	}
	for _, path := range more {
		for folder := filepath.Dir(path); ; folder = filepath.Dir(folder) {
			if _, err := os.Lstat(folder); !errors.Is(err, fs.ErrNotExist) {
				break
			}
			folders = append(folders, folder)
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}

// commit writes all files or none.
func (p *plan) commit() (err error) {
	var changes []configfile.Change
	for _, f := range p.files {
		if f.changes() {
			changes = append(changes, configfile.Change{Path: f.path, Before: f.before, After: f.after})
		}
	}
	folders := p.missingFolders()
	for _, folder := range folders {
		err = cmp.Or(err, os.Mkdir(folder, 0o700))
	}
	if err == nil {
		err = configfile.ReplaceAll(changes)
	}
	if err != nil {
		removeEmpty(folders)
	}
	return err
}

// removeEmpty takes folders with the outermost first.
func removeEmpty(folders []string) {
	for _, folder := range slices.Backward(folders) {
		if info, err := os.Lstat(folder); err == nil && info.IsDir() {
			_ = os.Remove(folder) // one that holds anything stays
		}
	}
}
