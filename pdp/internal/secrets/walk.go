package secrets

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/sensitive"
	"github.com/interlock/interlock/pdp/internal/disk"
)

// Limits on a walk, which goes level by level, so that they cut off the deepest folders.
const (
	maxDepth   = 4
	maxFolders = 200
	maxEntries = 20_000 // in one folder
	maxFiles   = 100
	maxSize    = 256 << 10
)

// generated are folders of dependencies and of what is built.
var generated = strings.Fields(".git node_modules vendor .venv venv __pycache__ target dist .next .cache")

type walk struct {
	*Project
	queue   []place
	seen    map[string]bool
	files   int
	secrets []string
	stamps  []stamp
}

type place struct {
	path               string
	depth              int
	folds, isForbidden bool
}

func (p *Project) walk() *walk {
	w := &walk{Project: p, seen: map[string]bool{}}
	for _, root := range p.roots {
		w.stamp(root)
		found, err := p.disk.Resolve(root)
		if err != nil || !found.Exists || filepath.Dir(root) == root {
			continue
		}
		start := place{root, 0, found.Folds, p.forbidden.Cover(disk.Key(root, found.Folds))}
		if found.IsDir {
			w.queue = append(w.queue, start)
		} else if start.isForbidden {
			w.file(root)
		}
	}
	for i := 0; i < len(w.queue) && i < maxFolders; i++ {
		w.folder(w.queue[i])
	}
	return w
}

// stamp must come before the reading, so that a change during it shows later.
func (w *walk) stamp(path string) {
	if !slices.ContainsFunc(w.stamps, func(s stamp) bool { return s.path == path }) {
		w.stamps = append(w.stamps, stampOf(path))
	}
}

func (w *walk) folder(at place) {
	if w.seen[at.path] {
		return
	}
	w.seen[at.path] = true
	folder, err := os.Open(at.path)
	if err != nil {
		return // nor can a tool on this account read it
	}
	defer folder.Close()
	entries, _ := folder.ReadDir(maxEntries)
	slices.SortFunc(entries, func(a, b os.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	holdsPlain := len(w.forbidden.Below(disk.Key(at.path, at.folds))) > 0
	for _, entry := range entries {
		isSuspect := at.isForbidden || holdsPlain || w.forbidden.MayEndIn(disk.Normal(entry.Name(), at.folds))
		if !isSuspect && !entry.IsDir() {
			continue
		}
		inner := place{filepath.Join(at.path, entry.Name()), at.depth + 1, at.folds, false}
		inner.isForbidden = isSuspect && w.forbidden.Cover(disk.Key(inner.path, at.folds))
		switch {
		case !entry.IsDir() && inner.isForbidden:
			w.stamp(at.path)
			w.file(inner.path)
		case entry.IsDir() && at.depth < maxDepth && !slices.Contains(generated, entry.Name()):
			w.queue = append(w.queue, inner)
		}
	}
}

// file reads only a regular one. A password manager may serve .env through a pipe, and ask at each read.
func (w *walk) file(path string) {
	now := stampOf(path)
	if w.seen[path] || w.files == maxFiles || now.info == nil || !now.info.Mode().IsRegular() || now.info.Size() > maxSize {
		return
	}
	if disk.IsOpenDatabase(path) {
		return
	}
	w.seen[path], w.files, w.stamps = true, w.files+1, append(w.stamps, now)
	content, _ := os.ReadFile(path) // as for a folder
	w.secrets = append(w.secrets, sensitive.SecretsInFile(content)...)
}
