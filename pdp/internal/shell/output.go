package shell

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/interlock/interlock/pdp/internal/disk"
	"github.com/interlock/interlock/pdp/internal/programs"
)

// An output is what a command prints: a value, or some names of files, one to a line.
type output struct {
	value value
	files *fileList
}

// A fileList holds every name that a command may print, and perhaps more.
type fileList struct {
	// names is nil if they are too many, or cannot be known.
	names func() []string
	// searchedIn is the working folder, if a search prints them. That has its own check for what is forbidden.
	searchedIn string
	// endsInNUL says that a reader of lines would run the names together.
	endsInNUL bool
}

// unless returns a list that is not known if any of its names is odd.
func (l *fileList) unless(isOdd func(name string) bool) *fileList {
	checked := *l
	checked.names = sync.OnceValue(func() []string {
		if slices.ContainsFunc(l.names(), isOdd) {
			return nil
		}
		return l.names()
	})
	return &checked
}

// split returns the list for a reader that splits at spaces, and heeds quotes or globs. It is nil for nil.
func (l *fileList) split() *fileList {
	if l == nil {
		return nil
	}
	return l.unless(func(name string) bool { return l.endsInNUL || strings.ContainsAny(name, splits+"'\"\r\v\f") })
}

// trimmed returns the list for a reader that may drop the spaces around a name.
func (l *fileList) trimmed() *fileList {
	return l.unless(func(name string) bool { return strings.TrimSpace(name) != name })
}

// supply accepts an open word if each file that it may be can be checked.
func (w *walk) supply(open *openWord, p Path) {
	if w.Unasked || w.spaced || open.files == nil || p.Use == Write || p.Use == Delete || p.Use == Copy {
		return
	}
	all := open.files.names()
	if w.supplied += len(all); all == nil || w.supplied > maxSupplied {
		return
	}
	if p.Use == Edit { // only some will be, so one that must not change asks
		p.Use, w.writes, w.changed = Mention, w.writes+1, true
	}
	open.accepted = true
	p.Possible, p.Searched = true, open.files.searchedIn == p.Folder
	for _, p.Word = range all {
		w.path(p)
	}
}

// outputOf returns nil if it is not known.
func (w *walk) outputOf(c *invocation, input *output) *output {
	if !c.isInstalled || c.unsure || len(c.in) != 1 || w.Remote {
		return nil
	}
	for _, form := range c.Prints {
		if !fits(&form.Form, c.args) {
			continue
		}
		_, operands := split(c.args, form.AllValued())
		switch form.Kind {
		case "input":
			if input == nil || input.files == nil {
				return nil
			}
			return input
		case "files":
			return w.lsNames(known(operands), c.in[0])
		case "tracked", "matches":
			return w.listed(c, form.Kind, known(operands))
		default:
			return &output{value: w.printed(form.Kind, known(operands), c.in[0])}
		}
	}
	return nil
}

func (w *walk) printed(kind programs.OutputKind, operands []string, folder string) value {
	isPlain := len(operands) > 0 && operands[0] != "" && !strings.HasSuffix(operands[0], "/") && !strings.Contains(operands[0], "//")
	switch {
	case kind == "token":
		return token
	case kind == "words":
		return someWords
	case kind == "folder":
		return exact + value(folder)
	case kind == "repository":
		if top := w.above(w.realFolder(folder), ".git"); top != "" {
			return exact + value(top)
		}
	case !isPlain || strings.Contains(operands[0], "\n"):
	case kind == "basename":
		name := path.Base(operands[0])
		if len(operands) == 2 && name != operands[1] {
			name = strings.TrimSuffix(name, operands[1])
		}
		return exact + value(name)
	case kind == "dirname":
		if at := strings.LastIndexByte(operands[0], '/'); at >= 0 {
			return exact + value(operands[0][:max(at, 1)])
		}
		return exact + "."
	case kind == "sequence":
		return exact + value(sequence(operands))
	}
	return ""
}

func sequence(operands []string) string {
	bounds := append([]string{"1"}, operands...)
	first, _ := strconv.Atoi(bounds[len(bounds)-2]) // the form holds only small numbers
	last, _ := strconv.Atoi(bounds[len(bounds)-1])
	var lines []string
	for n := min(first, last); n <= max(first, last) && len(lines) < maxRounds; n++ { // BSD counts down too
		lines = append(lines, strconv.Itoa(n))
	}
	return strings.Join(lines, "\n")
}

// listed takes every file below the operands for one that a command may print.
func (w *walk) listed(c *invocation, kind programs.OutputKind, roots []string) *output {
	options, _ := split(c.args, c.Valued())
	if kind == "matches" && given(options, c.PatternUnless) == "" && len(roots) > 0 {
		roots = roots[1:]
	}
	// Git takes '*.go' for such files at any depth.
	suffix := ""
	if kind == "tracked" && len(roots) == 1 && strings.HasPrefix(roots[0], "*.") {
		suffix, roots = roots[0][1:], nil
	}
	if strings.ContainsAny(suffix+strings.Join(roots, ""), `*?[:\`) {
		return nil
	}
	if len(roots) == 0 {
		roots = []string{"."}
	}
	list := w.below(c.in[0], roots, string(kind)+" "+suffix, func(name string, entry fs.DirEntry, _ int) (selected, enter bool) {
		isLink := entry.Type()&fs.ModeSymlink != 0
		selected = !entry.IsDir() && strings.HasSuffix(name, suffix) && (kind != "matches" || !isLink)
		return selected, kind != "tracked" || entry.Name() != ".git"
	})
	if kind == "tracked" && !w.staged && given(options, "-o --others") == "" {
		list = w.tracked(c.in[0], roots, suffix, list)
	}
	if kind == "matches" {
		list.searchedIn = c.in[0]
	}
	list.endsInNUL = given(options, "-0 -z --null") != ""
	return &output{files: list.unless(looksLikeOption)}
}

// looksLikeOption is true of a name that, without its ./, a program could take for more than a file.
func looksLikeOption(name string) bool { return strings.ContainsAny(path.Clean(name)[:1], "-@:") }

// lsNames knows what ls prints for files, or for one folder.
func (w *walk) lsNames(operands []string, folder string) *output {
	if len(operands) == 0 {
		operands = []string{"."}
	}
	list := &fileList{names: func() []string {
		if !slices.ContainsFunc(operands, func(operand string) bool { return w.Disk.CanEnter(join(folder, operand)) }) {
			return operands
		}
		entries, err := w.Disk.ReadDir(join(folder, operands[0]))
		if err != nil || len(operands) > 1 {
			return nil
		}
		all := []string{}
		for _, entry := range entries {
			if entry.Name()[0] != '.' {
				all = append(all, entry.Name())
			}
		}
		return all
	}}
	return &output{files: list.unless(looksLikeOption)}
}

// A selector says whether a walk prints an entry, and whether it goes into it.
type selector func(name string, entry fs.DirEntry, depth int) (selected, enter bool)

// below lists what a selector picks at and below some roots. The question must say all that it depends on.
func (w *walk) below(folder string, roots []string, question string, pick selector) *fileList {
	return &fileList{names: sync.OnceValue(func() []string {
		return disk.Look(w.Disk, "select "+question+" "+strings.Join(roots, " "), folder, func() ([]string, int) {
			all := []string{}
			for _, root := range roots {
				if root == "" || strings.ContainsAny(root[:1], "-@:") || !walkRoot(join(folder, root), root, pick, &all, &w.looked) {
					return nil, 0
				}
			}
			return all, len(strings.Join(all, "   "))
		})
	})}
}

// maxListed is the most entries that are looked at for the lists of one line.
const maxListed = 250_000

// walkRoot reports whether it has seen all. It follows the root if that is a link, as some programs do.
func walkRoot(absolute, written string, pick selector, all *[]string, looked *int) bool {
	target, err := filepath.EvalSymlinks(absolute)
	if err != nil {
		*all = append(*all, written)
		return true
	}
	complete := true
	_ = filepath.WalkDir(target, func(at string, entry fs.DirEntry, err error) error { // its errors come here
		if *looked++; *looked > maxListed || len(*all) > maxSupplied {
			complete = false
			return fs.SkipAll
		}
		if err != nil {
			return nil //nolint:nilerr // the command cannot read it either
		}
		relative, name := filepath.ToSlash(strings.TrimPrefix(at, strings.TrimSuffix(target, "/"))), written
		if at != target {
			name = strings.TrimSuffix(written, "/") + relative
		} else {
			relative = ""
		}
		selected, enter := pick(name, entry, strings.Count(relative, "/"))
		if selected {
			*all = append(*all, name)
		}
		if entry.IsDir() && !enter {
			return fs.SkipDir
		}
		return nil
	})
	return complete
}
