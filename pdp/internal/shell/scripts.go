package shell

import (
	"strings"

	"github.com/interlock/interlock/internal/pattern"
)

var (
	// These names print the environment or load files. A field, a variable and a key do neither.
	jqReaches = pattern.Lazy(`(?:^|[^.\w])(ENV)\b|(?:^|[^.$\w])(env|import|include|modulemeta)\b`)
	jqKey     = pattern.Lazy(`([{,])\s*\w+\s*:([^:])`)
)

// jq looks for what in a filter goes beyond the input.
func (w *walk) jq(c arguments) {
	code := jqKey().ReplaceAllString(jqCode(c.script), "$1 $2")
	if found := jqReaches().FindStringSubmatch(code); found != nil {
		w.unknown("what %s reads in the filter of jq", found[1]+found[2])
	}
}

// jqCode returns a filter without the text of its strings. What is in \( ) is code.
// Versions differ on where a comment ends, so all from the first one on counts as code.
func jqCode(filter string) string {
	var code strings.Builder
	var resumes []bool // for each open parenthesis, whether a string goes on after it
	inString := false
	for i := 0; i < len(filter); i++ {
		switch b := filter[i]; {
		case inString && strings.HasPrefix(filter[i:], `\(`):
			inString, resumes = false, append(resumes, true)
			i++
		case inString && b == '\\':
			i++
		case b == '"':
			inString = !inString
		case inString:
		case b == '#':
			return code.String() + filter[i:]
		case b == '(':
			resumes = append(resumes, false)
		case b == ')' && len(resumes) > 0:
			inString, resumes = resumes[len(resumes)-1], resumes[:len(resumes)-1]
		default:
			code.WriteByte(b)
			continue
		}
		code.WriteByte('"') // it keeps names apart
	}
	return code.String()
}
