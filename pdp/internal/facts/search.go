package facts

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/interlock/interlock/pdp/internal/disk"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/shell"
)

// Limits on the searches of one call. The tool is about to walk the same
// folders, so this walk can afford to go further than that of a delete.
const (
	maxSearched = 1_000_000 // entries that no index holds
	maxHidden   = 1000      // forbidden things below one folder
)

// A hit is something that a search must not enter.
type hit struct {
	Relative string `json:"path"` // with forward slashes
	IsFolder bool   `json:"dir,omitempty"`
}

// search looks below the path of an argument.
func (g *gathering) search(p *path) {
	hits := g.forbiddenBelow(p)
	at := slices.IndexFunc(g.tool.Args, func(arg policy.Arg) bool { return arg.Role.Traits().Narrows })
	if at >= 0 && g.tool.Args[at].Role == policy.Filter {
		r := g.pending()
		r.filterArg = g.tool.Args[at].Steps[0]
		lacking := g.filterOut(g.filter(), p, hits)
		r.words = append(r.words, lacking...)
		p.reveals = len(lacking) > 0
		p.excludable = p.reveals
		return
	}
	p.reveals = len(hits) > 0
	p.excludable = p.reveals && at >= 0
	if !p.excludable {
		return
	}
	r := g.pending()
	r.excludeArg = g.tool.Args[at].Steps[0]
	for _, h := range hits {
		// Given a bare name, some servers leave out every folder of that name.
		if h.IsFolder {
			r.globs = append(r.globs, literal(h.Relative)+"/**")
		} else {
			r.globs = append(r.globs, literal(h.Relative))
		}
	}
}

func (g *gathering) filter() string { return textOf(g.args.Field(g.pending().filterArg)) }

// searchWord looks below a folder that a command searches.
func (g *gathering) searchWord(p *path, named shell.Path, hidden map[shell.Slot][]shell.Name) {
	hits := g.forbiddenIn(p, named.Use == shell.SearchTop)
	// The name of a forbidden file is no secret: any listing shows it.
	p.reveals = slices.ContainsFunc(hits, func(h hit) bool { return h.IsFolder || named.Use != shell.ListBelow })
	if named.Slot == (shell.Slot{}) || named.Slot.Yields() && g.unignores(p, hits) {
		return
	}
	for _, h := range hits {
		name := shell.Name{Glob: literal(h.Relative[strings.LastIndexByte(h.Relative, '/')+1:]), IsFolder: h.IsFolder}
		p.excludable = true
		hidden[named.Slot] = append(hidden[named.Slot], name)
	}
}

// forbiddenBelow returns the topmost forbidden things below a folder. A folder
// that cannot be read may hold some, so it counts as one.
func (g *gathering) forbiddenBelow(p *path) []hit { return g.forbiddenIn(p, false) }

// forbiddenIn is forbiddenBelow, but if shallow is set, only for the files right in the folder.
func (g *gathering) forbiddenIn(p *path, shallow bool) (hits []hit) {
	switch {
	case g.Forbidden == nil:
	case g.tool.Remote:
		for _, relative := range g.Forbidden.Below(disk.Key(p.Path, false)) {
			hits = append(hits, hit{relative, true}, hit{relative, false})
		}
	case p.IsDir && !g.Forbidden.Cover(disk.Key(p.Real, p.Folds)):
		// The walk is too long to note, so what it finds holds only for these forbidden_dirs.
		kind := "search " + g.Forbids
		if shallow {
			kind = "shallow " + kind
		}
		found := disk.Look(g.Disk, kind, p.Path, func() (searchOutcome, int) {
			w := searchWalk{forbidden: g.Forbidden, root: p.Place, shallow: shallow, room: maxSearched - g.searched, names: slices.Compact([]string{p.Real, p.Entry, p.Path})}
			mayEndIn := g.Forbidden.NameTest()
			w.index = g.Disk.Disk.OpenIndex(p.Real, kind+strconv.FormatBool(p.Folds), func(name string) bool { return mayEndIn(disk.Normal(name, p.Folds)) })
			defer w.index.Close()
			complete, size := w.folder("", true), 0
			for _, h := range w.hits {
				size += len(h.Relative) + 24
			}
			return searchOutcome{w.hits, w.index.Entries, complete}, size
		})
		hits = found.Hits
		g.searched += found.Searched
		p.incomplete = p.incomplete || !found.Complete
	}
	return hits
}

type searchOutcome struct {
	Hits     []hit `json:"hits,omitempty"`
	Searched int   `json:"searched"`
	Complete bool  `json:"complete"`
}

type searchWalk struct {
	forbidden *policy.Folders
	root      disk.Place
	shallow   bool
	index     *disk.Index
	room      int      // for entries that are read
	names     []string // of the root
	hits      []hit
}

func (w *searchWalk) anyKey(relative string, holds func(key string) bool) bool {
	return slices.ContainsFunc(w.names, func(name string) bool { return holds(disk.Key(filepath.Join(name, relative), w.root.Folds)) })
}

// folder reports whether it could look at all that matters. MayHoldPlain is false if no plain entry is below its parent.
func (w *searchWalk) folder(relative string, mayHoldPlain bool) bool {
	holdsPlain := mayHoldPlain && w.anyKey(relative, func(key string) bool { return len(w.forbidden.Below(key)) > 0 })
	if !holdsPlain && !w.forbidden.HasGlobs() {
		return true
	}
	items, err := w.index.List(relative, holdsPlain)
	if err != nil && relative != "" {
		w.hits = append(w.hits, hit{filepath.ToSlash(relative), true})
		return true
	}
	for _, item := range items {
		if w.index.Entries > w.room || len(w.hits) == maxHidden {
			return false
		}
		if w.shallow && item.IsDir {
			continue
		}
		if inner := filepath.Join(relative, item.Name); item.Matters && w.anyKey(inner, w.forbidden.Cover) {
			w.hits = append(w.hits, hit{filepath.ToSlash(inner), item.IsDir})
		} else if item.IsDir && !w.folder(inner, holdsPlain) {
			return false
		}
	}
	return err == nil
}

// literal returns a glob that matches a path. Globs differ in their wildcards and
// escapes, and in what a character is, so a wildcard stands for all in doubt.
func literal(path string) string {
	var glob strings.Builder
	for i, r := range path {
		switch {
		case r == utf8.RuneError || r > unicode.MaxASCII && !unicode.IsGraphic(r) || r > unicode.MaxASCII && unicode.IsSpace(r):
			if !strings.HasSuffix(glob.String(), "*") {
				glob.WriteByte('*')
			}
		case r < ' ' || strings.ContainsRune(`\*?[]{}()!#,'`, r) || r == ' ' && (i == 0 || i == len(path)-1):
			glob.WriteByte('?')
		default:
			glob.WriteRune(r)
		}
	}
	return glob.String()
}
