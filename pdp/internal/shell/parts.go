package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// isKnown reports whether the parts of a word have a value that the line gives.
func (w *walk) isKnown(parts []syntax.WordPart, quoted bool) bool {
	return !slices.ContainsFunc(parts, func(part syntax.WordPart) bool {
		what := "an expansion"
		switch p := part.(type) {
		case *syntax.Lit, *syntax.ProcSubst:
			return false
		case *syntax.SglQuoted:
			what = `$'…\'…', which sh ends earlier`
			if !p.Dollar || !strings.Contains(p.Value, "'") {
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
			what = "the output of a command"
			if quoted && quotedText(p) != "" {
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
