package shell

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

// isExclusion is true of Git's :!*.pem, which names what to leave out.
func isExclusion(c *invocation, operand word) bool {
	return c.name == "git" && names(":!* :^* :(exclude)*").Match(operand.text)
}

// gitRange takes the file in RANGE:FILE or REVISION:FILE. Either part may hold more colons.
func (w *walk) gitRange(text, folder string) {
	const mostColons = 16
	for range mostColons {
		_, file, ok := strings.Cut(text, ":")
		if !ok {
			return
		}
		w.path(Path{Folder: folder, Word: file, Use: Read})
		text = file
	}
	w.unknown("which file git reads")
}

// gitUntracked is for an option with which a subcommand reads files that Git does not track, or even ignores.
func (w *walk) gitUntracked(c arguments) {
	// Git expands globs and :(magic) itself.
	isPattern := func(operand word) bool { return operand.unknown || strings.ContainsAny(operand.text, `*?[:\`) }
	if len(c.operands) == 0 || slices.ContainsFunc(c.operands, isPattern) {
		w.path(Path{Folder: c.folder, Word: ".", Use: Search})
	}
	w.search(c)
}

// gitSearched returns the folder that git grep searches for a revision or a pattern, if it has one among its operands.
func (w *walk) gitSearched(operands []word, folder string) (more []word) {
	for _, operand := range operands {
		exists, _ := w.Disk.Entry(join(folder, operand.text))
		switch {
		case exists:
		case strings.Contains(operand.text, ":") || strings.Contains(operand.text, "..") || filepath.IsAbs(operand.text):
			more = append(more, word{text: cmp.Or(w.above(folder, ".git"), ".")})
		default:
			more = append(more, word{text: "."})
		}
	}
	return more
}

// gitDiff compares two folders on the disk, with no --no-index, if one is in no repository.
func (w *walk) gitDiff(c arguments) {
	isFolder := func(operand word) bool { return w.Disk.CanEnter(join(c.folder, operand.text)) }
	if len(c.operands) == 2 && !w.Remote && (isFolder(c.operands[0]) || isFolder(c.operands[1])) &&
		slices.ContainsFunc(c.operands, func(operand word) bool { return !w.inRepository(c.folder, operand.text) }) {
		w.search(c)
	}
}

// inRepository reports whether a word lies in the repository that a folder is in.
func (w *walk) inRepository(folder, word string) bool {
	top := w.above(folder, ".git")
	relative, err := filepath.Rel(top, join(folder, word))
	return top != "" && err == nil && filepath.IsLocal(relative)
}

func (w *walk) search(c arguments) {
	for _, operand := range c.operands {
		w.path(Path{Folder: c.folder, Word: operand.text, Use: Search})
	}
}
