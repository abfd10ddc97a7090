package sensitive

import (
	"slices"
	"strings"
)

// A name is a telling one in the text. Whatever binds a value to it comes after it.
type name struct {
	naming
	start, end int
}

func (d *detector) isUpper(n name) bool { return classesOf(d.s[n.start:n.end])&letter == upper }

// keyed looks at a whole string as the value of its key in JSON.
func (d *detector) keyed() {
	if len(d.s) < 4 {
		return
	}
	switch naming := d.key.naming; {
	case d.isNumber && (naming != passwordName || span(d.s, 0, digit) < len(d.s)):
	case naming == headerName, naming == cookieName:
		d.header(naming, 0)
	case isSecret(naming, inQuotes, d.s) && (d.s[0] != '-' || d.key.text[0] != '-'): // or else it is the next option
		d.secret(0, len(d.s))
	default:
		d.encoded(0)
	}
}

var chineseVerbs = []string{"是", "为", "為"} // as in 密码是

// named looks for the value of the word that ends at a position, if that is a telling name.
func (d *detector) named(end int) {
	isTold := d.s[end-1] >= 0x80 && slices.Contains(chineseVerbs, d.s[end-3:end])
	if isTold {
		end -= len("是")
	} else if d.is(end, digit|joiner) { // as in API_KEY_2
		if longer := span(d.s[:min(len(d.s), end+12)], end, token); !nameEndings.has(d.s, longer) {
			end = longer
		} else {
			return // its turn will come
		}
	}
	from := max(0, end-longestName)
	n := name{namingOf(d.s[from:end]), from + spanBack(d.s[from:], end-from, token|high), end}
	switch {
	case strings.EqualFold(d.s[n.start:n.end], "identified") && len(d.s) > end+len(" BY '") && strings.EqualFold(d.s[end:end+len(" BY '")], " BY '"):
		d.quoted(passwordName, inQuotes, end+len(" BY "))
	case n.naming == notSecret:
	case isTold:
		d.spoken(n, span(d.s[:min(len(d.s), end+len("是 “"))], end, blank|high))
	case n.naming == queryName:
		if d.at(end) == '=' {
			d.assigned(n, end, end+1)
		}
	case !d.paired(n):
		d.linked(n)
	}
}

// bold is Markdown's mark, as in **Password:** and **Password**:.
const bold = "**"

// afterName passes over what closes a name: a quote, brackets, a type and blanks.
func (d *detector) afterName(i int) int {
	if strings.HasPrefix(d.s[i:], "[]") {
		i += len("[]")
	}
	if d.is(i, quote) {
		i++
		if d.at(i) == ']' || d.at(i) == ')' {
			i++
		}
	}
	if c := d.at(i); c != bold[0] && !strings.HasPrefix(d.s[min(len(d.s), i+1):], "string") && (c != ':' || d.at(i+2)|0x20 != 's' && d.at(i+2) != '&') {
		return span(d.s, i, blank)
	}
	for _, closing := range [...]string{bold, ": string", ": String", ": str", ": &str", " string"} {
		if strings.HasPrefix(d.s[i:], closing) && !d.is(i+len(closing), alnum) {
			return span(d.s, i+len(closing), blank)
		}
	}
	return span(d.s, i, blank)
}

// linked goes by what follows a name.
func (d *detector) linked(n name) {
	i := d.afterName(n.end)
	rest := d.s[i:]
	starts := func(link string) bool { return strings.HasPrefix(rest, link) }
	switch c := d.at(i); {
	case starts("=="), starts("::"), c == ':' && d.at(n.start-1) == ':' && d.is(n.start-2, digit) && d.is(i+1, alnum): // the last is in an ARN
	case starts(":="), starts("=>"), starts("<- "):
		d.assigned(n, i, i+2)
	case starts(":-") && strings.HasSuffix(d.s[:n.start], "${"):
		d.bare(n.naming, inEnvironment, i+2)
	case c == ':', c == '=':
		d.assigned(n, i, i+1)
	case starts("||"), starts("??"), starts("?:"), starts("or "):
		d.fallback(n, i+2)
	case c == ',' && d.is(n.end, quote) && (d.at(n.start) == '-' || d.isFirstArgument(n)), c == '(' && strings.HasPrefix(d.s[n.start:], "set"):
		d.fallback(n, i+1)
	case c == '{' && d.is(n.end, quote): // a block of HCL
		d.below(n, i)
	case d.at(n.start) == '-' && d.is(i, space&^blank): // an option in a list of YAML
		if next := d.lineAfter(d.lineAt(i)); strings.HasPrefix(d.s[span(d.s, next.start, blank):], "- ") {
			d.spoken(n, span(d.s, next.start, blank)+len("- "))
		}
	case c == '>' && i == n.end:
		d.element(n.naming, i+1)
	case starts("is ") && n.naming == passwordName:
		d.spoken(n, i+len("is "))
	case d.inserted(n, i), d.heading(n.start, n.end), d.nextCell(n, i):
	case d.is(n.end, blank):
		d.adjacent(n, i)
	}
}

// assigned looks at the value after a sign such as : or =.
func (d *detector) assigned(n name, sign, from int) {
	if strings.HasPrefix(d.s[from:], bold+" ") {
		from += len(bold)
	}
	start, before := span(d.s, from, blank), d.s[:n.start]
	if d.at(start) == '&' && d.s[sign] == ':' { // an anchor of YAML
		if end := span(d.s, start+1, token); d.is(end, blank) {
			start = span(d.s, end, blank)
		}
	}
	if next := span(d.s, start, letter|joiner); (d.at(next) == ':' || d.at(next) == '=') && d.at(next+1) != '=' && keyNaming(d.s[start:next]) == n.naming {
		return // it has no value before the next name
	}
	tight := d.s[sign] == '=' && n.end == sign && start == sign+1
	switch {
	case tight && (strings.IndexByte("?&#", d.at(n.start-1)) >= 0 || strings.HasSuffix(before, "&amp;")):
		d.bare(n.naming, inQuery, start)
	case n.naming == queryName:
	case n.naming == headerName, n.naming == cookieName:
		d.header(n.naming, span(d.s, start, quote))
	case strings.HasPrefix(d.s[start:], "${") && strings.HasPrefix(d.s[span(d.s, start+2, alnum|joiner):], ":-"):
		d.bare(n.naming, inEnvironment, span(d.s, start+2, alnum|joiner)+len(":-"))
	case d.scrambled(n, start):
	case d.isUpper(n) && d.variable(n.naming, n.start, sign, start):
	case d.is(start, quote):
		d.quoted(n.naming, inQuotes, start)
	case d.below(n, start):
	case tight && (d.isUpper(n) || d.at(n.start-1) == ';' || strings.HasPrefix(d.s[n.start:], "--") || d.isLine(n.start, start)):
		d.bare(n.naming, inEnvironment, start)
	default:
		d.bare(n.naming, inCode, start)
	}
}

// scrambled reports whether a generated value starts at a position, and masks it with all its marks.
func (d *detector) scrambled(n name, start int) bool {
	const longest = 64
	if n.naming != passwordName && n.naming != keyName || start < d.judgedEnd {
		return false
	}
	end := start
	for end < min(len(d.s), start+longest) && classes[d.s[end]]&(space|quote|high) == 0 {
		end++
	}
	value := d.s[start:end]
	if len(value) < 12 || len(value) == longest || !isScrambled(value) || isTemplate(value) {
		return false
	}
	if comma := strings.IndexAny(value, ",;"); comma >= 0 && strings.Contains(value[comma:], "=") { // several settings
		return false
	}
	isCall := strings.HasSuffix(strings.TrimRight(value, ",;"), ")") && strings.Contains(value, "(")
	if isCall || strings.Contains(value, d.s[n.start:n.end]) {
		return false
	}
	if rest := strings.TrimRight(value, ",;)]}"); classesOf(rest)&bracket == 0 && (d.at(start-1) != '=' || !d.isLastWord(start) || value[len(value)-1] == ';') {
		end = start + len(rest) // they close what it stands in
	}
	d.secret(start, end)
	return true
}

// below looks for a value that is not on its name's line. It reports whether that line ends at i.
func (d *detector) below(n name, i int) bool {
	if d.is(i, alnum) || !strings.HasPrefix(strings.TrimLeft(d.s[i:min(len(d.s), i+4)], "|>+-{(\\ \r"), "\n") {
		return false
	}
	isBlock := d.at(i) == '|' || d.at(i) == '>' // of YAML
	line := d.lineAt(i)
	indented := func(next extent) (start int, isDeeper bool) {
		margin := d.margin(line.start, n.start, next.start)
		start = span(d.s, margin, blank)
		return start, start > margin && start < spanBack(d.s[:next.end], next.end, space)
	}
	next := d.lineAfter(line)
	start, isDeeper := indented(next)
	value := strings.TrimRight(d.s[start:next.end], " \r")
	switch {
	case !isDeeper:
	case isBlock && isSecret(n.naming, inQuotes, value[:min(len(value), longValue)]):
		for ; isDeeper; start, isDeeper = indented(next) {
			d.secret(start, spanBack(d.s, next.end, space))
			next = d.lineAfter(next)
		}
	case strings.Contains(value, ": "), strings.Contains(value, " = "): // the name is that of a record
		d.valueField(n.naming, extent{start, d.recordEnd(start, func(next extent) bool { _, is := indented(next); return is })})
	case d.at(i) == '{':
	case d.is(start, quote):
		d.quoted(n.naming, inQuotes, start)
	case span(value, 0, token|base64ed) == len(value) && !strings.Contains(strings.TrimRight(value, "="), "="):
		d.bare(n.naming, inCode, start)
	}
	return true
}

// isFirstArgument reports whether a quoted name opens a call, as in define("DB_PASSWORD", …).
func (d *detector) isFirstArgument(n name) bool {
	head := d.s[max(0, n.start-longestName):n.start]
	opening := strings.LastIndexByte(head, d.s[n.end])
	return opening >= 0 && strings.HasSuffix(strings.TrimRight(head[:opening], " "), "(")
}

// fallback takes the string that a name is set to in a call, or that stands in for it. Such a
// string is often another name, unless the first is that of a variable in the environment.
func (d *detector) fallback(n name, i int) {
	if i = span(d.s, i, space); strings.HasPrefix(d.s[i:], "default=") {
		i += len("default=")
	}
	switch {
	case !d.is(i, quote):
	case n.naming == headerName, n.naming == cookieName:
		d.header(n.naming, i+1)
	case d.isUpper(n) && d.is(i+1, lower):
		d.quoted(n.naming, inQuotes, i)
	default:
		d.quoted(n.naming, asArgument, i)
	}
}

// element takes the text from i to a closing tag.
func (d *detector) element(naming naming, i int) {
	closing := "</"
	if strings.HasPrefix(d.s[i:], "<![CDATA[") {
		i, closing = i+len("<![CDATA["), "]]>"
	}
	window := d.s[i:min(len(d.s), i+longValue)]
	if size := strings.IndexByte(window, closing[0]); size > 0 && strings.HasPrefix(window[size:], closing) && isSecret(naming, inQuotes, window[:size]) {
		d.secret(i, i+size)
	}
}

// adjacent looks at a word with only blanks between it and its name.
func (d *detector) adjacent(n name, i int) {
	before := d.s[max(0, n.start-160):n.start]
	switch {
	case strings.HasSuffix(before, "#define "): // its value is code, unless it is in quotes
		d.fallback(n, i)
	case d.at(n.start) == '-', d.is(i, quote) && d.at(i) != '`' && n.naming == passwordName: // an option, SQL or Lisp
		d.spoken(n, i)
	case strings.HasSuffix(before, "ENV "), strings.HasSuffix(before, "setenv "):
		d.bare(n.naming, inEnvironment, span(d.s, i, quote))
	case d.s[n.start:n.end] == "password" && isNetrc(before):
		d.bare(n.naming, inEnvironment, i)
	case (n.start == 0 || d.is(n.start-1, space)) && d.isLastWord(i): // as in a file of settings
		d.spoken(n, i)
	}
}

// isNetrc reports whether a text ends as an entry of .netrc does before its password.
func isNetrc(before string) bool {
	var last [2]string
	for i := range last {
		before = before[:spanBack(before, len(before), space)]
		start := strings.LastIndexAny(before, " \t\n") + 1
		before, last[i] = before[:start], before[start:]
	}
	return last[1] == "login" && strings.Contains(before, "machine ") && strings.Contains(before, ".")
}

// spoken takes a word of a sentence for a secret only if it could be no other.
func (d *detector) spoken(n name, i int) {
	if d.is(i, quote) {
		i++
	}
	end := d.bareEnd(i, inCode)
	value := strings.TrimRight(d.s[i:end], ".:")
	all := classesOf(value)
	isMeasure := strings.Contains(value, "-") && all&upper == 0 && digitRuns(value) < 3 // base64-encoded, 8-character
	isName := all&lower == 0 && d.is(i, upper) && digitRuns(value) < 3                  // SHA256
	if d.at(end) != '(' && !isMeasure && !isName && isSecret(n.naming, inCode, value) {
		d.secret(i, i+len(value))
	}
}

// longValue is how much of a value is enough to judge it by.
const longValue = 256

func (d *detector) bare(naming naming, how setting, start int) {
	end := d.bareEnd(start, how)
	if (how == inQuery || d.at(end) != '(') && isSecret(naming, how, d.s[start:end]) {
		if end-start == longValue {
			end = d.valueEnd(end)
		}
		d.secret(start, end)
	}
}

func (d *detector) quoted(naming naming, how setting, opening int) {
	start := opening + 1
	window := d.s[start:min(len(d.s), start+longValue)]
	size := strings.IndexByte(window, d.s[opening])
	switch {
	case size < 0 && len(window) == longValue && isSecret(naming, how, window):
		d.secret(start, d.valueEnd(start+longValue))
	case size >= 0 && isSecret(naming, how, window[:size]):
		d.secret(start, start+size)
		if next := start + size + len(`" -> `); strings.HasPrefix(d.s[start+size+1:], ` -> "`) { // a change in Terraform's plan
			d.quoted(naming, how, next)
		}
	}
}

// bareEnd returns the end of a value without quotes, within longValue bytes. In a long run
// of names that are each other's values, all but the first few have none, which keeps the time linear.
func (d *detector) bareEnd(start int, how setting) int {
	d.nested++
	if start >= d.judgedEnd {
		d.nested = 0
	} else if d.nested > 2 {
		return start
	}
	end := start
	for end < len(d.s) && end-start < longValue && !endsValue(d.s[end]) && (how != inQuery || d.s[end] != '&' && d.s[end] != '#') {
		end++
	}
	if d.nested == 0 {
		d.judgedEnd = end
	}
	return end
}

// valueEnd returns the end of a value that goes on at i.
func (d *detector) valueEnd(i int) int {
	for i < len(d.s) && !endsValue(d.s[i]) && d.s[i] != '&' {
		i++
	}
	return i
}

func endsValue(b byte) bool {
	return b <= ' ' || b >= 0x7F || classes[b]&(quote|bracket) != 0
}
