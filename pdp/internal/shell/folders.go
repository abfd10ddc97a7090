package shell

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
)

// folders is the working folders that a command may run in.
type folders []string

func (f folders) and(more folders) folders {
	for _, folder := range more {
		if len(f) <= maxFolders && !slices.Contains(f, folder) {
			f = append(slices.Clip(f), folder)
		}
	}
	return f
}

// A move is where the shell may be after a command succeeds, and after it fails.
type move struct{ ok, failed folders }

func within(in folders) move { return move{in, in} }

func (w *walk) cd(args []word, from string) move {
	here := folders{from}
	w.moves++
	for len(args) > 0 && slices.Contains([]string{"-L", "-P", "--"}, args[0].text) {
		args = args[1:]
	}
	if len(args) == 0 && w.Home != "" {
		args = []word{{text: w.Home}}
	}
	if len(args) != 1 || args[0].unknown || args[0].text == "" || strings.ContainsAny(args[0].text[:1], "-+") {
		w.unknown("the folder that cd goes to")
		return within(here)
	}
	target := args[0].text
	to := w.enter(from, target)
	for _, folder := range to {
		w.path(Path{Folder: folder, Word: ".", Use: Read})
	}
	if len(to) == 1 && !w.changed && !w.Remote && w.Disk.CanEnter(join(from, target)) {
		return move{ok: to}
	}
	return move{to, here}
}

// enter returns where a change of folder leads. A shell removes .. as text
// unless it is told not to, and the kernel follows links first.
func (w *walk) enter(from, target string) folders {
	to := folders{filepath.Clean(join(from, target))}
	if w.Remote {
		return to
	}
	if physical := w.Disk.Physical(join(from, target)); physical != "" && physical != w.realFolder(to[0]) {
		to = append(to, physical)
	}
	return to
}

func (w *walk) enterFrom(from folders, target string) (to folders) {
	for _, folder := range from {
		to = to.and(w.enter(folder, target))
	}
	return w.few(to)
}

// alsoEnter is for an option such as -C, which moves only some of the arguments.
func (w *walk) alsoEnter(from folders, target string) folders {
	return w.few(from.and(w.enterFrom(from, target)))
}

func (w *walk) few(in folders) folders {
	if len(in) > maxFolders {
		w.unknown("the working folder")
	}
	return in[:min(len(in), maxFolders)]
}

// join does not clean, since link/.. is not the folder that holds the link.
func join(folder, word string) string {
	if filepath.IsAbs(word) {
		return word
	}
	return folder + string(filepath.Separator) + word
}

func (w *walk) realFolder(folder string) string { return cmp.Or(w.Disk.Physical(folder), folder) }

// above returns the nearest folder, from this one up, that holds a path. It is "" if none does.
func (w *walk) above(folder, relative string) string {
	for ; !w.Remote; folder = filepath.Dir(folder) {
		if exists, _ := w.Disk.Entry(filepath.Join(folder, relative)); exists {
			return folder
		}
		if folder == filepath.Dir(folder) {
			break
		}
	}
	return ""
}
