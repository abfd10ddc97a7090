package shell

import (
	"fmt"
	"slices"
	"strings"
)

func (w *walk) find(c *invocation) {
	folder, files := c.folder, w.found(c)
	leading, rooted, prints := true, false, true
	for args := c.args; len(args) > 0; args = args[1:] {
		text, valued := args[0].text, len(args) > 1 && !args[1].globbed
		isRoot := !args[0].isOption() && !c.Flags.Has(text)
		leading = leading && (isRoot || names("-H -L -P -E").Has(text))
		prints = prints && !names("-printf -printx -ls -help --help -version --version").Has(text)
		switch {
		case isRoot: // bfs takes one anywhere
			w.path(Path{Folder: folder, Word: text, Use: ListBelow})
			rooted = rooted || leading
		case c.Flags.Has(text):
		case c.Text.Has(text):
			if valued {
				args = args[1:]
			}
		case c.Paths.Has(text) && valued:
			args = args[1:]
			w.path(Path{Folder: folder, Word: args[0].text, Use: Read})
		case c.Into.Has(text) && valued:
			args, prints = args[1:], false
			w.path(Path{Folder: folder, Word: args[0].text, Use: Write})
			w.command(c).Group = ""
			if text == "-fprintf" && len(args) > 1 && !args[1].globbed {
				args = args[1:]
			}
		case c.Runs.Has(text):
			end := commandEnd(args)
			w.findRuns(args[:end], files, folder)
			args, prints = args[min(end, len(args)-1):], false
		case w.command(c).Danger:
			w.unknown("what is lost when %s", w.command(c).Does)
		default:
			w.unknown("what find %s does", text)
		}
	}
	if !rooted {
		w.path(Path{Folder: folder, Word: ".", Use: ListBelow})
	}
	if w.output = nil; prints && files != nil {
		w.output = &output{files: files}
	}
}

// commandEnd finds the end of the command after -exec. A + ends it only after {}.
func commandEnd(args []word) int {
	for i := 1; i < len(args); i++ {
		if args[i].text == ";" || args[i].text == "+" && args[i-1].text == "{}" {
			return i
		}
	}
	return len(args)
}

func (w *walk) findRuns(args []word, files *fileList, folder string) {
	open := &openWord{why: "the files that find gives to a command", computed: true, files: files}
	// Any word of the command could be the ; that ends it, and the rest an expression.
	if args[0].text != "-exec" || slices.ContainsFunc(args, func(arg word) bool { return arg.unknown || arg.globbed }) {
		w.unknown("%s", open.why)
	}
	words := w.replaced(args[1:], "{}", open)
	w.input = nil
	w.run(words, nil, folder)
	w.settle(words)
}

// found returns the files that find may print or give to a command, or nil if its expression is not understood.
func (w *walk) found(c *invocation) *fileList {
	texts := known(c.args)
	const longest = 200
	if w.Remote || !c.isInstalled || len(texts) < len(c.args) || len(texts) > longest {
		return nil
	}
	start := slices.IndexFunc(c.args, func(arg word) bool { return arg.isOption() || c.Flags.Has(arg.text) })
	if start < 0 {
		start = len(texts)
	}
	roots := texts[:start]
	if start == 0 {
		roots = []string{"."}
	}
	e := findExpression{Program: c.Program, rest: c.args[start:], maxDepth: maxListed}
	e.oddRoots = slices.ContainsFunc(roots, func(root string) bool { return strings.HasSuffix(root, "/") })
	pick := e.selector()
	if pick == nil {
		return nil
	}
	list := w.below(c.folder, roots, fmt.Sprintf("find %q", texts[start:]), pick)
	list.endsInNUL = slices.Contains(texts, "-print0")
	return list
}
