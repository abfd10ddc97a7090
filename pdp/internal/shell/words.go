package shell

import (
	"errors"
	"io"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/interlock/interlock/internal/pattern"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// A word is one argument, as the program would get it.
type word struct {
	text    string
	unknown bool
	globbed bool // it is a name that the shell found on the disk
	end     int  // the offset after it, if it is all of a word that is written out in the line
	// open is set for an unknown word that is not yet reported, since its value may not matter.
	open *openWord
}

// An openWord is what is known of a word whose value is not.
type openWord struct {
	why string
	// printable says that it shows no secret, and quoted that it is sure to be one argument.
	printable, quoted bool
	// computed says that a command of the line makes it.
	computed bool
	// files is set if it is some of these names, perhaps none.
	files *fileList
	// accepted says that the command has taken it where its value cannot matter, or has checked every value.
	accepted bool
}

// acceptText takes a word that a command only prints or compares.
func (w word) acceptText() {
	if w.open != nil && (w.open.printable || w.open.files != nil && w.open.files.names() != nil) {
		w.open.accepted = true
	}
}

// acceptValue takes the text that an option is given. If it could vanish, the next argument would take its place.
func (w word) acceptValue() {
	if w.open != nil && w.open.quoted {
		w.acceptText()
	}
}

// settle reports the open words that no command has accepted.
func (w *walk) settle(words []word) {
	for _, word := range words {
		if word.open != nil && !word.open.accepted {
			w.unknown("%s", word.open.why)
		}
	}
}

// readings returns the words that a command may get. There are several lists of them if
// it has tokens, each of which may be empty. It follows the commands in substitutions too.
func (w *walk) readings(sources []*syntax.Word, at state) (all [][]word) {
	for _, source := range sources {
		w.substitutions(source, at)
	}
	for empty, tokens := 0, 0; empty < 1<<tokens; empty++ {
		r := resolver{walk: w, at: at, empty: empty}
		var words []word
		for _, source := range sources {
			words = append(words, w.expand(source, &r)...)
		}
		all, tokens = append(all, words), r.tokens
	}
	return all
}

// expandAll returns the words of every reading, where each must be known.
func (w *walk) expandAll(sources []*syntax.Word, at state) []word {
	words := slices.Concat(w.readings(sources, at)...)
	w.settle(words)
	return words
}

func (w *walk) expand(source *syntax.Word, r *resolver) (words []word) {
	resolved, open := r.word(source)
	if w.fills {
		resolved = w.filled(resolved)
	} else if open != nil {
		return []word{{unknown: true, open: open}}
	}
	texts, globbed, ok := w.fields(resolved, r.at.folder)
	if !ok {
		return []word{{unknown: true}}
	}
	for _, text := range texts {
		words = append(words, word{text: text, globbed: globbed && (len(texts) > 1 || !strings.ContainsAny(text, "*?["))})
	}
	if len(texts) > 0 && whyUnknown(source.Parts, false) == "" { // or else it may be another word in another round
		words[len(words)-1].end = int(source.End().Offset())
	}
	return words
}

// Shells differ on these, and ~name depends on the machine's users.
var (
	oddTilde = pattern.Lazy(`(^|[{,=])~[^/,}]`)
	oddGlob  = pattern.Lazy(`(^|[/{,])\.[*?\[]|[^./][^/]*/\.\.(/|$)`)
)

func (w *walk) fields(source *syntax.Word, folder string) (texts []string, globbed, ok bool) {
	plain := skeleton(source.Parts)
	if strings.Contains(plain, "~") && (oddTilde().MatchString(outsideQuotes(source)) || w.Home == "" && plain[0] == '~') {
		w.unknown("the folder that ~ stands for")
		return nil, false, false
	}
	// The expander leaves as it is a pattern that is too large or strange for it.
	const longestPattern = 1000
	bare := outsideQuotes(source)
	if strings.ContainsAny(bare, "*?[{") && len(plain) > longestPattern || strings.Contains(bare, "[") && hasOddClass(plain) {
		w.unknown("what %s expands to", plain)
		return nil, false, false
	}
	config := &expand.Config{
		Env: expand.ListEnviron("HOME="+w.Home, "PWD="+folder, "?=0"),
		CmdSubst: func(out io.Writer, c *syntax.CmdSubst) error {
			_, err := io.WriteString(out, quotedText(c))
			return err
		},
		ProcSubst: func(*syntax.ProcSubst) (string, error) { return "/dev/fd/63", nil },
		ReadDir2: func(path string) ([]fs.DirEntry, error) {
			globbed = true
			if w.Remote || w.entries > maxEntries {
				return nil, errors.ErrUnsupported
			}
			entries, err := w.Disk.ReadDir(path)
			w.entries += 1 + len(entries)
			return entries, err
		},
	}
	if strings.Contains(plain, "..") && !w.Remote {
		config.Env = expand.ListEnviron("HOME="+w.Home, "PWD="+w.realFolder(folder), "?=0")
	}
	// Whether ** is more than * depends on the shell, so both count.
	for _, config.GlobStar = range []bool{false, true}[:1+min(1, strings.Count(bare, "**"))] {
		for text, err := range expand.FieldsSeq(config, source) {
			if w.words, w.bytes = w.words+1, w.bytes+len(text); err != nil || w.words > maxWords || w.bytes > maxBytes || strings.IndexByte(text, 0) >= 0 {
				w.unknown("what %s expands to", plain)
				return nil, false, false
			}
			texts = append(texts, text)
		}
	}
	if globbed && (w.Remote || w.entries > maxEntries || oddGlob().MatchString(plain)) {
		w.unknown("the files that %s matches", plain)
	}
	return texts, globbed, true
}

// hasOddClass reports whether a glob has a [class] that is more than plain
// characters and rising ranges, since shells differ on the rest.
func hasOddClass(glob string) bool {
	_, rest, found := strings.Cut(glob, "[")
	rest = strings.TrimPrefix(rest, "!")
	if !found || rest == "" || !strings.Contains(rest[1:], "]") {
		return false
	}
	end := 1 + strings.IndexByte(rest[1:], ']')
	class := rest[:end]
	for i := 1; i < len(class)-1; i++ {
		if class[i] == '-' && (class[i-1] > class[i+1] || class[i+1] >= utf8.RuneSelf) {
			return true
		}
	}
	return strings.ContainsAny(class, `[]\^`) || hasOddClass(rest[end:])
}
