package policy

import (
	"errors"
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"
)

const (
	globChars  = `*?[{\`
	anyFolders = `(?:.*/)?`
)

// globPattern translates a glob into a regular expression, which Rego can match
// and the engine can index.
func globPattern(glob string) (string, error) {
	var out strings.Builder
	braces := 0
	for rest := glob; rest != ""; {
		taken, text := 1, regexp.QuoteMeta(rest[:1])
		switch {
		case strings.HasPrefix(rest, "**/"):
			taken, text = 3, anyFolders
		case strings.HasPrefix(rest, "**"):
			taken, text = 2, `.*`
		case rest[0] == '*':
			text = `[^/]*`
		case rest[0] == '?':
			text = `[^/]`
		case rest[0] == '{':
			braces, text = braces+1, `(?:`
		case rest[0] == ',' && braces > 0:
			text = `|`
		case rest[0] == '}' && braces > 0:
			braces, text = braces-1, `)`
		case rest[0] == '[':
			class, _, closed := strings.Cut(rest[1:], "]")
			if !closed || class == "" {
				return "", errors.New(`a [ is empty or not closed; write \[ for the character itself`)
			}
			taken, text = len(class)+2, "["+regexp.QuoteMeta(class)+"]"
			if class[0] == '!' || class[0] == '^' {
				text = "[^" + regexp.QuoteMeta(class[1:]) + "/]"
			}
		case rest[0] == '\\':
			if len(rest) < 2 || !strings.ContainsAny(rest[1:2], globChars+"]},") {
				return "", errors.New(`write / between folders, not \`)
			}
			taken, text = 2, regexp.QuoteMeta(rest[1:2])
		}
		out.WriteString(text)
		rest = rest[taken:]
	}
	if braces > 0 {
		return "", errors.New(`a { is not closed; write \{ for the character itself`)
	}
	if !strings.ContainsAny(glob, "[{") && utf8.ValidString(glob) { // the rest is quoted
		return out.String(), nil
	}
	if _, err := syntax.Parse(out.String(), syntax.Perl); err != nil {
		return "", errors.New("not a valid glob")
	}
	return out.String(), nil
}

// lastNamePattern returns a regular expression for the last name in any path that
// a valid glob matches. In doubt, it matches every name.
func lastNamePattern(glob string) string {
	cut := strings.LastIndexByte(glob, '/') + 1
	folders, last := glob[:cut], glob[cut:]
	_, errFolders := globPattern(folders) // the slash may be inside braces or a class
	pattern, err := globPattern(last)
	if errFolders != nil || err != nil || mayEndInName(folders) || mayHoldSlash(last) {
		return ".*"
	}
	return pattern
}

// mayEndInName is true of a**/, whose **/ may match nothing.
func mayEndInName(folders string) bool {
	for strings.HasSuffix(folders, "**/") {
		folders = strings.TrimSuffix(folders, "**/")
	}
	return folders != "" && !strings.HasSuffix(folders, "/")
}

var globRange = regexp.MustCompile(`(?s)\[.*[\x00-.]-`)

// mayHoldSlash is true of **, and of a range that starts before the slash, such as [+-9].
func mayHoldSlash(glob string) bool {
	return strings.Contains(glob, "**") || strings.Contains(glob, `\`) || globRange.MatchString(glob)
}
