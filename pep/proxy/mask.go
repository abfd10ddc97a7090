package proxy

import "regexp"

// maxLogged is the most bytes of a server's stray line that reach the log.
const maxLogged = 2 << 10

// secret matches, after its first group, what follows a telling name, the
// password in a URL, or a token of a well-known form.
var secret = regexp.MustCompile(`(?i)` +
	`((?:token|secret|passw(?:or)?d|api.?key|[_-]key|credentials?|authorization|cookie)\w*["']?\s*[:=]\s*)(?:"[^"]*"?|'[^']*'?|(?:basic |bearer )?[^\s&,]+)` +
	`|(://[^\s/:@]*:)[^\s/]+@` +
	`|(bearer )[\w.~+/=-]{8,}` +
	`|\b(?-i:(?:[sr]k[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AIza|eyJ)[\w.-]{16,}|A[KS]IA[A-Z0-9]{16})`)

// mask returns a line as it may be logged.
func mask(line []byte) string {
	// It looks past the cut, so as to know a secret that straddles it.
	masked := secret.ReplaceAll(line[:min(len(line), 2*maxLogged)], []byte("$1$2$3[masked]"))
	return string(masked[:min(len(masked), maxLogged)])
}
