package install

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// A record is what installing has done, for undoing it. It holds whole files with their
// secrets, so it is kept in the one folder that every policy hides from tools.
type record struct {
	Files map[string]*written `json:"files"`
	// Folders holds those that were made.
	Folders []string `json:"folders"`
	// Skipped holds, for each host, the names of the servers that the user wants without a proxy.
	Skipped map[string][]string `json:"skipped,omitempty"`
}

// written is what installing has done to one file.
type written struct {
	Owner string `json:"owner"`
	// Before is the text before the first change, or nil if there was no file.
	Before []byte `json:"before"`
	// After is the digest of the text after the last, or "" if others changed it in between.
	After string `json:"after"`
	// Added holds what cannot be told from the user's own: servers that were wrapped, and entries of lists.
	Added map[string][]string `json:"added,omitempty"`
}

func digest(text []byte) string { return fmt.Sprintf("%x", sha256.Sum256(text)) }

func (p *plan) readRecord() error {
	f, err := p.open(p.places.record)
	if err != nil {
		return err
	}
	if f.before != nil {
		if err := json.Unmarshal(f.before, &p.record); err != nil {
			return fmt.Errorf("%s is damaged: without it, --undo takes out only the hooks: %w", f.path, err)
		}
	}
	if p.record.Files == nil {
		p.record.Files = map[string]*written{}
	}
	if p.record.Skipped == nil {
		p.record.Skipped = map[string][]string{}
	}
	maps.DeleteFunc(p.record.Files, func(_ string, w *written) bool { return w == nil })
	return nil
}

// of returns a file's entry. A new one has no owner, and is kept only if the file changes.
func (r *record) of(f *file) *written {
	if r.Files[f.path] == nil {
		r.Files[f.path] = &written{Before: f.before, After: digest(f.before)}
	}
	w := r.Files[f.path]
	if w.Added == nil {
		w.Added = map[string][]string{}
	}
	return w
}

// isUntouched reports whether a file is as installing left it.
func (w *written) isUntouched(f *file) bool { return f.before != nil && w.After == digest(f.before) }

// noteChanges adds the planned changes to the record.
func (p *plan) noteChanges() {
	for _, f := range p.files {
		if !f.changes() {
			continue
		}
		w := p.record.of(f)
		w.Owner = f.owner
		switch {
		case f.before == nil:
			w.Before = nil
			w.After = digest(f.after)
		case w.isUntouched(f):
			w.After = digest(f.after)
		default:
			w.After = ""
		}
	}
}

// saveRecord plans to write the record, or to remove it if nothing is left to undo.
func (p *plan) saveRecord() error {
	f, err := p.open(p.places.record)
	if err != nil {
		return err
	}
	maps.DeleteFunc(p.record.Files, func(_ string, w *written) bool { return w.Owner == "" })
	maps.DeleteFunc(p.record.Skipped, func(_ string, names []string) bool { return len(names) == 0 })
	if len(p.record.Files) == 0 {
		f.after = nil
		return nil
	}
	p.record.Folders = append(p.record.Folders, p.missingFolders(f.path)...)
	slices.Sort(p.record.Folders)
	p.record.Folders = slices.Compact(p.record.Folders)
	f.after, err = json.Marshal(p.record)
	return err
}
