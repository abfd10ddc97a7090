package disk

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
)

// A View is the disk as one call sees it. All that a decision learns of the disk goes
// through one, so that the call can be decided again when the disk has changed.
type View struct {
	// Disk is nil if only Recorded may answer.
	Disk *Disk
	// Notes, if set, takes the answers.
	Notes *Notes
	// Recorded, if set, answers first.
	Recorded *Recorded
}

// Notes is what a call has learnt of the disk. It takes no more once it is large.
type Notes struct {
	notes []note
	size  int
}

type note struct {
	kind, subject string
	answer        any
}

// Size is roughly the bytes that the notes take.
func (n *Notes) Size() int { return n.size }

const maxNotes = 16 << 10 // bytes

// JSON returns the first answer to each question, as a pair, or nil if there is none.
func (n *Notes) JSON() json.RawMessage {
	if len(n.notes) == 0 {
		return nil
	}
	pairs, seen := make([][2]any, 0, len(n.notes)), map[string]bool{}
	for _, one := range n.notes {
		if question := one.kind + " " + one.subject; !seen[question] {
			seen[question], pairs = true, append(pairs, [2]any{question, one.answer})
		}
	}
	text, _ := json.Marshal(pairs) // answers are plain data
	return text
}

// Recorded is notes that have been read back.
type Recorded struct {
	answers map[string]json.RawMessage
	// Lacks is the first question that neither they nor a Disk could answer.
	Lacks string
}

// ReadNotes reads what [Notes.JSON] has returned.
func ReadNotes(text json.RawMessage) *Recorded {
	var pairs [][2]json.RawMessage
	_ = json.Unmarshal(text, &pairs) // what cannot be read will be lacking
	r := &Recorded{answers: make(map[string]json.RawMessage, len(pairs))}
	for _, pair := range pairs {
		var question string
		if json.Unmarshal(pair[0], &question) == nil {
			r.answers[question] = pair[1]
		}
	}
	return r
}

// Look answers a question of some kind. Ask returns an answer that survives being
// written as JSON, and roughly its size.
func Look[T any](v View, kind, subject string, ask func() (T, int)) T {
	if r := v.Recorded; r != nil {
		var answer T
		if text, ok := r.answers[kind+" "+subject]; ok && json.Unmarshal(text, &answer) == nil {
			return answer
		}
		if v.Disk == nil {
			if r.Lacks == "" {
				r.Lacks = subject
			}
			return answer
		}
	}
	answer, size := ask()
	size += len(kind) + len(subject) + 16
	if v.Notes != nil && v.Notes.size+size <= maxNotes {
		v.Notes.notes, v.Notes.size = append(v.Notes.notes, note{kind, subject, answer}), v.Notes.size+size
	}
	return answer
}

// resolved leaves out each path that is the same as the one before it.
type resolved struct {
	Path   string `json:"path,omitempty"`
	Entry  string `json:"entry,omitempty"`
	Real   string `json:"real,omitempty"`
	Exists bool   `json:"exists,omitempty"`
	IsDir  bool   `json:"dir,omitempty"`
	Folds  bool   `json:"folds,omitempty"`
	Error  string `json:"error,omitempty"`
}

// Resolve is [Disk.Resolve].
func (v View) Resolve(path string) (Place, error) {
	if v.Notes == nil && v.Recorded == nil {
		return v.Disk.Resolve(path)
	}
	unless := func(text, same string) string {
		if text == same {
			return ""
		}
		return text
	}
	r := Look(v, "resolve", path, func() (resolved, int) {
		p, err := v.Disk.Resolve(path)
		if err != nil {
			return resolved{Error: err.Error()}, len(path)
		}
		r := resolved{unless(p.Path, path), unless(p.Entry, p.Path), unless(p.Real, p.Entry), p.Exists, p.IsDir, p.Folds, ""}
		return r, len(r.Path) + len(r.Entry) + len(r.Real)
	})
	if r.Error != "" {
		return Place{}, errors.New(r.Error)
	}
	return Place{
		Path: cmp.Or(r.Path, path), Entry: cmp.Or(r.Entry, r.Path, path), Real: cmp.Or(r.Real, r.Entry, r.Path, path),
		Exists: r.Exists, IsDir: r.IsDir, Folds: r.Folds,
	}, nil
}

type listing struct {
	Names    []string      `json:"names,omitempty"`
	Types    []fs.FileMode `json:"types,omitempty"`
	Complete bool          `json:"complete,omitempty"`
	Absent   bool          `json:"absent,omitempty"`
}

func (l listing) sized() (listing, int) {
	size := 0
	for _, name := range l.Names {
		size += len(name) + 8
	}
	return l, size
}

// Below returns the paths of what lies below a folder, relative to it, without
// following links. It is incomplete if there are more than limit of them, or if
// a part cannot be read.
func (v View) Below(folder string, limit int) (paths []string, complete bool) {
	l := Look(v, "below "+strconv.Itoa(limit), folder, func() (listing, int) {
		paths, complete := below(folder, limit)
		return listing{Names: paths, Complete: complete}.sized()
	})
	return l.Names, l.Complete
}

// Entry says what is at a path, without following a last link.
func (v View) Entry(path string) (exists, isDir bool) {
	r := Look(v, "entry", path, func() (resolved, int) {
		info, err := os.Lstat(path)
		return resolved{Exists: err == nil, IsDir: err == nil && info.IsDir()}, 0
	})
	return r.Exists, r.IsDir
}

// CanEnter reports whether a path leads to a folder that can become the working one.
func (v View) CanEnter(path string) bool {
	return Look(v, "enter", path, func() (bool, int) {
		_, err := os.Stat(path + "/.")
		return err == nil, 0
	})
}

// Physical returns a path without links, or "" if it leads nowhere.
func (v View) Physical(path string) string {
	return Look(v, "physical", path, func() (string, int) {
		target, _ := filepath.EvalSymlinks(path) // it is "" beside an error
		return target, len(target)
	})
}

// ReadDir is [os.ReadDir], but its entries have no Info.
func (v View) ReadDir(path string) ([]fs.DirEntry, error) {
	l := Look(v, "list", path, func() (listing, int) {
		entries, err := os.ReadDir(path)
		l := listing{Complete: err == nil, Absent: errors.Is(err, fs.ErrNotExist)}
		for _, e := range entries {
			l.Names, l.Types = append(l.Names, e.Name()), append(l.Types, e.Type())
		}
		return l.sized()
	})
	entries := make([]fs.DirEntry, min(len(l.Names), len(l.Types)))
	for i := range entries {
		entries[i] = dirEntry{l.Names[i], l.Types[i]}
	}
	switch {
	case l.Absent:
		return nil, fs.ErrNotExist
	case !l.Complete:
		return entries, fs.ErrInvalid
	}
	return entries, nil
}

type dirEntry struct {
	name string
	mode fs.FileMode
}

func (e dirEntry) Name() string             { return e.name }
func (e dirEntry) IsDir() bool              { return e.mode.IsDir() }
func (e dirEntry) Type() fs.FileMode        { return e.mode }
func (dirEntry) Info() (fs.FileInfo, error) { return nil, errors.ErrUnsupported }
