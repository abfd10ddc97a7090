package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// whyUnknown describes the first part of a word whose value the line does not give, or returns "".
func whyUnknown(parts []syntax.WordPart, quoted bool) string {
	for _, part := range parts {
		if why := whyUnknownPart(part, quoted); why != "" {
			return why
		}
	}
	return ""
}

func whyUnknownPart(part syntax.WordPart, quoted bool) string {
	switch p := part.(type) {
	case *syntax.Lit, *syntax.ProcSubst:
		return ""
	case *syntax.SglQuoted:
		if p.Dollar && strings.Contains(p.Value, "'") {
			return `$'…\'…', which sh ends earlier`
		}
		return ""
	case *syntax.DblQuoted:
		if !p.Dollar {
			return whyUnknown(p.Parts, true)
		}
	case *syntax.ParamExp:
		if p.Param != nil && p.Short && p.Param.Value == "?" {
			return ""
		}
		if p.Param != nil {
			return "the value of $" + p.Param.Value
		}
	case *syntax.CmdSubst:
		if quoted && quotedText(p) != "" {
			return ""
		}
		return "the output of a command"
	}
	return "an expansion"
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
