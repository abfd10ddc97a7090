package sql

import (
	"errors"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/pattern"
)

// The parser for MySQL is not the server's own, and the server's reading depends
// on its version and modes. So the text is split here by the server's rules, the
// parser sees it without comments, and what has two readings is refused.

// No server runs a statement with one of these faults.
var (
	errUnclosed = errors.New("a quote is not closed")
	errStray    = errors.New("it holds a backslash or a control character outside quotes")
)

// mysqlTokens returns the tokens that text has under every sql_mode that would
// run it.
func mysqlTokens(text string) ([]token, error) {
	tokens, err := scanMySQL(text, `'"`)
	if err != nil || !strings.Contains(text, `\`) {
		return tokens, err
	}
	for _, escaping := range []string{`'`, ``} { // ANSI_QUOTES, NO_BACKSLASH_ESCAPES
		other, err := scanMySQL(text, escaping)
		neverRuns := (errors.Is(err, errUnclosed) || errors.Is(err, errStray)) &&
			!slices.ContainsFunc(other, func(t token) bool { return text[t.start] == ';' })
		if !neverRuns && !slices.Equal(tokens, other) {
			return nil, errors.New(`a backslash before a quote is read in two ways: double the quote instead`)
		}
	}
	return tokens, nil
}

// scanMySQL splits text, in which a backslash escapes inside the given quotes.
// With an error, it returns the tokens so far.
func scanMySQL(text, escaping string) (tokens []token, err error) {
	for at := 0; at < len(text); {
		rest, length := text[at:], 1
		switch b := rest[0]; {
		case b == ' ' || '\t' <= b && b <= '\r':
			at++
			continue
		case b == '#' || strings.HasPrefix(rest, "--") && (len(rest) == 2 || rest[2] <= ' ' || rest[2] == 0x7f):
			line, _, _ := strings.Cut(rest, "\n")
			at += len(line)
			continue
		case strings.HasPrefix(rest, "/*"):
			comment, _, closed := strings.Cut(rest[2:], "*/")
			if err := checkComment(comment); err != nil {
				return tokens, err
			}
			if !closed {
				return tokens, errors.New("a comment is not closed")
			}
			at += len(comment) + len("/**/")
			continue
		case b == '\'' || b == '"' || b == '`':
			if length = quotedLength(rest, strings.IndexByte(escaping, b) >= 0); length < 0 {
				return tokens, errUnclosed
			}
		case strings.HasPrefix(rest, `\N`):
			return tokens, errors.New(`write NULL in place of \N`)
		case b < ' ' || b == 0x7f || b == '\\':
			return tokens, errStray
		case isWordByte(b):
			for length < len(rest) && isWordByte(rest[length]) {
				length++
			}
			if strings.Contains(rest[:length], "\u00a0") {
				return tokens, errors.New("it holds a no-break space outside quotes")
			}
			if b <= '9' && gluedNumber().MatchString(rest[:min(len(rest), length+2+len("e+1"))]) {
				return tokens, errors.New("a number runs into the word after it")
			}
		}
		tokens = append(tokens, token{at, at + length})
		at += length
	}
	return tokens, nil
}

// Some servers drop 1.e from the text, and end 1e1 or 1.0 before a keyword.
var gluedNumber = pattern.Lazy(`^(?i)\d+(e\d+[a-z_]|\.[a-df-z_]|\.e([^-+\d]|[-+]\D|$))`)

func quotedLength(text string, escapes bool) int {
	for i := 1; i < len(text); i++ {
		switch {
		case escapes && text[i] == '\\', text[i] == text[0] && i+1 < len(text) && text[i+1] == text[0]:
			i++
		case text[i] == text[0]:
			return i + 1
		}
	}
	return -1
}

func checkComment(comment string) error {
	upper := strings.ToUpper(comment)
	switch {
	case strings.HasPrefix(upper, "!") || strings.HasPrefix(upper, "M!") || strings.HasPrefix(upper, "T!"):
		return errors.New("it holds a comment that the server would run")
	case strings.HasPrefix(upper, "+") && (strings.ContainsAny(upper, "'\"`") || strings.Contains(upper, "SET_VAR") || strings.Contains(upper, "RESOURCE_GROUP")):
		return errors.New("an optimizer hint holds quotes or changes a setting")
	}
	return nil
}

// withoutComments returns the text that the tokens span, with spaces between them
// wherever the text has anything.
func withoutComments(text string, tokens []token) string {
	var out strings.Builder
	for i, t := range tokens {
		if i > 0 && tokens[i-1].end < t.start {
			if text[tokens[i-1].start] == '-' {
				out.WriteString("/**/") // "-- " would start a comment
			}
			out.WriteByte(' ')
		}
		out.WriteString(text[t.start:t.end])
	}
	return out.String()
}
