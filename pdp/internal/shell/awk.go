package shell

import (
	"strings"

	"github.com/interlock/interlock/internal/pattern"
)

var (
	awkReaches = pattern.Lazy(`system|getline|ENVIRON|ARGV|SYMTAB|PROCINFO|@`)
	awkPrints  = pattern.Lazy(`(?s)print.*[>|]`)
	// After these, every version takes a slash for the start of a pattern.
	awkBeforePattern = pattern.Lazy(`(?:^|[(,~!{};&|=\n])[ \t]*$`)
	// This has no slash in brackets, on which versions differ.
	awkPattern = pattern.Lazy(`^/(?:[^/\\\[\n]|\\.|\[\^?(?:[^\]\[/\\\n]|\\[a-zA-Z.]|\[:[a-z]+:\])+\])*/`)
	awkString  = pattern.Lazy(`^"(?:[^"\\\n]|\\.)*"`)
)

// awk looks for what in a script may go beyond the input and the output.
func (w *walk) awk(c arguments) {
	code, isSure := awkCode(c.script)
	found := awkReaches().FindString(code)
	if found == "" && awkPrints().MatchString(code) && (!isSure || redirects(code)) {
		found = "print"
	}
	if found != "" {
		w.Hides = w.Hides || found == "system" || strings.Contains(strings.ReplaceAll(code, "||", ""), "|")
		w.unknown("what %s does in the script of awk", found)
	}
}

// awkCode returns a script without the text of its strings and patterns. From where versions
// could read it in different ways, all counts as code, and isSure is false.
func awkCode(script string) (text string, isSure bool) {
	const recent = 64
	var code strings.Builder
	for rest := script; rest != ""; {
		literal, before := "", code.String()
		switch {
		case rest[0] == '"':
			literal = awkString().FindString(rest)
		case rest[0] == '/' && startsPattern(before[max(0, len(before)-recent):]):
			literal = awkPattern().FindString(rest)
		case rest[0] == '/' && !isDivision(before, rest), rest[0] == '#', rest[0] == '\\':
		default:
			code.WriteByte(rest[0])
			rest = rest[1:]
			continue
		}
		if literal == "" {
			return code.String() + rest, false
		}
		code.WriteString(`""`)
		rest = rest[len(literal):]
	}
	return code.String(), true
}

func startsPattern(before string) bool {
	return (before == "" || strings.Trim(before, blanks) != "") && awkBeforePattern().MatchString(before)
}

// isDivision is true after a field such as $2, or if no later slash could end a pattern.
func isDivision(before, rest string) bool {
	before = strings.TrimRight(before, blanks)
	field := strings.TrimRight(before, digits)
	return field != before && strings.HasSuffix(field, "$") || !strings.Contains(rest[1:], "/")
}

// redirects reports whether a print statement has a > or a | outside parentheses.
func redirects(code string) bool {
	for _, statement := range strings.Split(code, "print")[1:] {
		depth := 0
		for _, b := range []byte(statement) {
			if b == ';' || b == '}' {
				break
			}
			depth += strings.Count("(", string(b)) - strings.Count(")", string(b))
			if depth <= 0 && (b == '>' || b == '|') {
				return true
			}
		}
	}
	return false
}
