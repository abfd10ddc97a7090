package shell

import (
	"net/url"
	"path/filepath"
	"slices"
	"strings"
)

// isOrdinary reports whether a path is one of the devices that any command may use.
func isOrdinary(path string) bool {
	name, ok := strings.CutPrefix(path, "/dev/")
	if number, isDescriptor := strings.CutPrefix(name, "fd/"); isDescriptor {
		return ok && number != "" && strings.Trim(number, "0123456789") == ""
	}
	return ok && slices.Contains([]string{"null", "zero", "random", "urandom", "stdin", "stdout", "stderr"}, name)
}

func (w *walk) path(p Path) {
	if p.Use >= Write && !isOrdinary(p.Word) {
		w.writes++
	}
	// A descriptor can be opened again for writing, whatever it was opened for.
	reopens := p.Use >= Write && (p.Word == "/dev/stdin" || strings.HasPrefix(p.Word, "/dev/fd/") && !slices.Contains([]string{"1", "2", "63"}, p.Word[8:]))
	switch {
	case p.Word == "" || w.seen[p] || isOrdinary(p.Word) && !reopens && p.Use != Delete:
		return
	case p.Redirection && (strings.HasPrefix(p.Word, "/dev/tcp/") || strings.HasPrefix(p.Word, "/dev/udp/")):
		w.unknown("where a network redirection leads")
	case w.linked:
		w.unknown("where a path leads after ln")
	}
	w.changed = w.changed || p.Use >= Write
	w.ignores = w.ignores || p.Use >= Write && filepath.Base(p.Word) == IgnoreFile
	w.spaced = w.spaced || p.Use >= Write && p.Use != Delete && strings.ContainsAny(p.Word, splits)
	if (p.Use == Write || p.Use == Edit) && strings.HasPrefix(filepath.Base(p.Word), "-") && p.Word != "-" {
		w.unknown("which program takes the file %s for an option", excerpt(p.Word))
	}
	w.seen[p] = true
	w.Paths = append(w.Paths, p)
	// The shell has left this ~ alone, but many programs would not.
	if rest, ok := strings.CutPrefix(p.Word, "~/"); ok && !p.Redirection {
		if w.Home == "" {
			w.unknown("the folder that ~ stands for")
			return
		}
		p.Word = join(w.Home, rest)
		w.path(p)
	}
}

// mention takes arguments whose meaning is not known.
func (w *walk) mention(args []word, folder string) {
	for _, arg := range args {
		if !arg.unknown {
			w.guess(arg.text, folder)
		}
	}
}

// guess takes each path that an argument may be or hold: all of it, the value in
// --name=value or -Xvalue, and the parts of a:b, a,b and @a.
func (w *walk) guess(text, folder string) {
	const mostLetters, mostParts = 8, 16
	isOption := strings.HasPrefix(text, "-")
	file, _, namesTest := strings.Cut(text, "::")
	w.path(Path{Folder: folder, Word: text, IfExists: isOption || namesTest && !strings.Contains(text[len(file):], "/")})
	if namesTest {
		w.path(Path{Folder: folder, Word: file, IfExists: isOption})
	}
	if name, value, ok := strings.Cut(text, "="); ok && !strings.ContainsAny(name, " \n/") {
		w.path(Path{Folder: folder, Word: value})
	} else if isOption {
		for i := 2; i < min(len(text), mostLetters) && isLetter(text[i-1]); i++ {
			certain := i == 2 && (strings.ContainsAny(text[2:3], "/~") || strings.HasPrefix(text[2:], "../"))
			w.path(Path{Folder: folder, Word: text[i:], IfExists: !certain})
		}
	}
	if strings.ContainsAny(text, " \n") {
		return
	}
	parts := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune("=:,@", r) })
	for _, part := range parts[:min(len(parts), mostParts)] {
		if part != text && strings.Trim(part, "/") != "" {
			w.path(Path{Folder: folder, Word: part, IfExists: true})
		}
	}
}

// mentionIfExists takes arguments that are most likely names of other things than files.
func (w *walk) mentionIfExists(args []word, folder string) {
	first := len(w.Paths)
	w.mention(args, folder)
	w.doubt(first)
}

func unescaped(route string) string {
	if text, err := url.PathUnescape(route); err == nil {
		return text
	}
	return route
}

func isLetter(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' }
