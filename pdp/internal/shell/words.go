package shell

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// A word is one argument, as the program would get it.
type word struct {
	text    string
	unknown bool
	globbed bool // it is a name that the shell found on the disk
	end     int  // the offset after it, if it is all of a word in the line
}

// expand leaves the commands in substitutions to the caller.
func (w *walk) expand(sources []*syntax.Word, folder string) []word {
	var words []word
	for _, source := range sources {
		texts, globbed, ok := w.fields(source, folder)
		if !ok {
			words = append(words, word{unknown: true})
		}
		for _, text := range texts {
			words = append(words, word{text: text, globbed: globbed && (len(texts) > 1 || !strings.ContainsAny(text, "*?["))})
		}
		if len(texts) > 0 {
			words[len(words)-1].end = int(source.End().Offset())
		}
	}
	return words
}

// Shells differ on these, and ~name depends on the machine's users.
var (
	oddTilde = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|[{,=])~[^/,}]`) })
	oddGlob  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^|[/{,])\.[*?\[]|\[\^|[^./][^/]*/\.\.(/|$)`) })
)

func (w *walk) fields(source *syntax.Word, folder string) (texts []string, globbed, ok bool) {
	if !w.isKnown(source.Parts, false) {
		return nil, false, false
	}
	plain := skeleton(source.Parts)
	if strings.Contains(plain, "~") && (oddTilde().MatchString(outsideQuotes(source)) || w.Home == "" && plain[0] == '~') {
		w.unknown("the folder that ~ stands for")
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
			if globbed = true; w.Remote || w.entries > maxEntries {
				return nil, errors.ErrUnsupported
			}
			entries, err := os.ReadDir(path)
			w.entries += 1 + len(entries)
			return entries, err
		},
	}
	if strings.Contains(plain, "..") && !w.Remote {
		config.Env = expand.ListEnviron("HOME="+w.Home, "PWD="+realFolder(folder), "?=0")
	}
	// Whether ** is more than * depends on the shell, so both count.
	for _, config.GlobStar = range []bool{false, true}[:1+min(1, strings.Count(outsideQuotes(source), "**"))] {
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

// isKnown reports whether the parts of a word have a value that the line gives.
func (w *walk) isKnown(parts []syntax.WordPart, quoted bool) bool {
	return !slices.ContainsFunc(parts, func(part syntax.WordPart) bool {
		what := "an expansion"
		switch p := part.(type) {
		case *syntax.Lit, *syntax.ProcSubst:
			return false
		case *syntax.SglQuoted:
			if what = `$'…\'…', which sh ends earlier`; !p.Dollar || !strings.Contains(p.Value, "'") {
				return false
			}
		case *syntax.DblQuoted:
			if !p.Dollar {
				return !w.isKnown(p.Parts, true)
			}
		case *syntax.ParamExp:
			if p.Param != nil {
				what = "the value of $" + p.Param.Value
			}
			if p.Short && what == "the value of $?" {
				return false
			}
		case *syntax.CmdSubst:
			if what = "the output of a command"; quoted && quotedText(p) != "" {
				return false
			}
		}
		w.unknown("%s", what)
		return true
	})
}

// quotedText returns the text in $(cat <<'END' … END), which is how agents pass
// long messages. It is empty for any other substitution.
func quotedText(c *syntax.CmdSubst) string {
	if len(c.Stmts) != 1 || len(c.Stmts[0].Redirs) != 1 || c.Backquotes {
		return ""
	}
	call, ok := c.Stmts[0].Cmd.(*syntax.CallExpr)
	r := c.Stmts[0].Redirs[0]
	if !ok || len(call.Args) != 1 || call.Args[0].Lit() != "cat" || r.Op != syntax.Hdoc || r.N != nil || r.Hdoc == nil {
		return ""
	}
	text := r.Hdoc.Lit()
	if r.Word.Lit() != "" && strings.Contains(text, `\`) { // without quotes around END, it escapes
		return ""
	}
	return text
}

// skeleton returns a word's text without its quotes and expansions.
func skeleton(parts []syntax.WordPart) string {
	var text strings.Builder
	for _, part := range parts {
		switch p := part.(type) {
		case *syntax.Lit:
			text.WriteString(p.Value)
		case *syntax.SglQuoted:
			text.WriteString(p.Value)
		case *syntax.DblQuoted:
			text.WriteString(skeleton(p.Parts))
		}
	}
	return text.String()
}

// outsideQuotes returns a word with "_" in place of each quote or expansion.
func outsideQuotes(source *syntax.Word) string {
	var text strings.Builder
	for _, part := range source.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			text.WriteString(lit.Value)
		} else {
			text.WriteByte('_')
		}
	}
	return text.String()
}
