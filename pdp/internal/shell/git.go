package shell

import (
	"path/filepath"
	"slices"
	"strings"
)

// gitOptions takes the options before git's subcommand.
func (w *walk) gitOptions(args []word, folder string) ([]word, folders) {
	in := folders{folder}
	for len(args) > 0 && args[0].isOption() {
		var options []option
		options, args = nextOptions(args, "-C -c --git-dir --work-tree")
		for _, o := range options {
			w.mention([]word{o.value}, in[len(in)-1])
			if o.name == "-C" {
				in = w.enterFrom(in, o.value.text)
			} else if !names("--no-pager -P --version --no-optional-locks").has(o.name) {
				w.unknown("what git %s does", o.name)
			}
		}
	}
	return args, in
}

// gitUntracked returns a check for the options with which a subcommand reads files
// that Git does not track, or even ignores.
func gitUntracked(options names) func(*walk, invocation) {
	return func(w *walk, c invocation) {
		if given(c.options, options) == "" {
			return
		}
		// Git expands globs and :(magic) itself.
		isPattern := func(operand word) bool { return strings.ContainsAny(operand.text, `*?[:\`) }
		if len(c.operands) == 0 || slices.ContainsFunc(c.operands, isPattern) {
			w.path(Path{Folder: c.folder, Word: ".", Use: Search})
		}
		w.search(c)
	}
}

// gitDiff compares two folders on the disk, with no --no-index, if one is in no repository.
func (w *walk) gitDiff(c invocation) {
	isFolder := func(operand word) bool { return w.Disk.CanEnter(join(c.folder, operand.text)) }
	if len(c.operands) == 2 && !w.Remote && (isFolder(c.operands[0]) || isFolder(c.operands[1])) &&
		slices.ContainsFunc(c.operands, func(operand word) bool { return !w.inRepository(c.folder, operand.text) }) {
		w.search(c)
	}
}

// inRepository reports whether a word lies in the repository that a folder is in.
func (w *walk) inRepository(folder, word string) bool {
	for top := folder; ; top = filepath.Dir(top) {
		if exists, _ := w.Disk.Entry(filepath.Join(top, ".git")); exists {
			relative, err := filepath.Rel(top, join(folder, word))
			return err == nil && filepath.IsLocal(relative)
		}
		if top == filepath.Dir(top) {
			return false
		}
	}
}

func (w *walk) search(c invocation) {
	for _, operand := range c.operands {
		w.path(Path{Folder: c.folder, Word: operand.text, Use: Search})
	}
}
