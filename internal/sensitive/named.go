package sensitive

import (
	"slices"
	"strings"
)

// A naming is what a name says of its value.
type naming int

const (
	notSecret    naming = iota
	passwordName        // a person chose the value
	keyName             // a program did
	headerName          // Authorization
	queryName           // a secret in a URL's query, and anything elsewhere
	vagueName           // the same, but elsewhere a random value is a secret
)

// namingOf reads the end of a name such as DB_PASSWORD, apiKey or x-auth-token.
func namingOf(name string) naming {
	if strings.HasSuffix(name, "密码") || strings.HasSuffix(name, "密碼") || strings.HasSuffix(name, "口令") {
		return passwordName
	}
	if strings.HasSuffix(name, "密钥") || strings.HasSuffix(name, "SECRET_KEY_BASE") || strings.HasSuffix(name, "secret_key_base") {
		return keyName
	}
	var buffer, second [16]byte
	word := lastWord(name, &buffer)
	rest := name[:len(name)-len(word)]
	switch string(word) {
	case "password", "passwd", "passphrase", "pgpassword", "pwd":
		return passwordName
	case "pass": // alone, a test's outcome
		if strings.HasSuffix(rest, "_") && name[len(name)-1] < 'a' || strings.HasSuffix(rest, "db_") || strings.HasSuffix(rest, "smtp_") {
			return passwordName
		}
		return queryName
	case "secret", "apikey", "accesstoken", "authtoken", "secretkey", "appsecret", "appkey", "jwt":
		return keyName
	case "authorization":
		return headerName
	case "sig", "signature", "auth", "credential":
		return queryName
	case "token", "key":
	default:
		return notSecret
	}
	switch before := string(lastWord(strings.TrimRight(rest, "_- "), &second)); before {
	case "api", "access", "secret", "private", "auth", "refresh", "bearer", "bot", "account", "encryption", "signing", "master":
		return keyName
	case "page", "next", "continuation", "pagination", "progress", "sync", "resume", "cursor", "public", "idempotency":
		return notSecret
	case "cache", "partition", "object", "site", "publishable":
		return queryName
	default:
		isToken, isUpper := string(word) == "token", name[len(name)-1] < 'a'
		switch {
		case isToken && (before == "" || before == "id" || before == "session" || isUpper || strings.HasSuffix(rest, " ")):
			return keyName
		case isToken && !slices.Contains(positions, before), isUpper && before != "":
			return vagueName
		}
		return queryName
	}
}

// positions name tokens that mark a place or a request, and that a client sends back.
var positions = strings.Fields("after before start starting previous prev forward backward delta skip offset marker paging scroll change client request lock task")

// A setting is how a value is written after its name.
type setting int

const (
	inCode        setting = iota // bare, so it may be an expression
	inQuotes                     // or a string in JSON
	inEnvironment                // NAME=value
	inQuery
)

// keyed looks at a whole string as the value of its key in JSON.
func (d *detector) keyed() {
	if len(d.s) < 4 || !mayEndName(d.key, len(d.key)) {
		return
	}
	if name := namingOf(d.key[max(0, len(d.key)-48):]); name == headerName {
		d.credentials(0)
	} else if isSecret(name, inQuotes, d.s) {
		d.secret(0, len(d.s))
	}
}

// mayEndName rules out most names by their last two letters.
func mayEndName(s string, end int) bool {
	if end < 3 || s[end-1] >= 0x80 {
		return end >= 3
	}
	switch string([]byte{s[end-2] | 0x20, s[end-1] | 0x20}) {
	case "rd", "wd", "se", "ss", "et", "ey", "en", "on", "ig", "re", "th", "al", "wt":
		return true
	}
	return false
}

// assignment looks at the name before a : or =, and at the value after it.
func (d *detector) assignment(i int) {
	end := i
	for d.at(end-1) == ' ' {
		end--
	}
	if strings.HasSuffix(d.s[:end], bold) {
		end -= len(bold)
	}
	end = d.beforeType(end)
	if d.at(end-1) == ']' && d.is(end-2, quote) {
		end--
	}
	if d.is(end-1, quote) {
		end--
	}
	if !mayEndName(d.s, end) {
		return
	}
	head := d.s[max(0, end-48):end]
	name := namingOf(head)
	from := i + 1
	if next := d.at(from); d.s[i] == ':' && next == '=' || d.s[i] == '=' && next == '>' {
		from++
	} else if name == notSecret || next == '=' || next == ':' {
		return
	}
	if strings.HasPrefix(d.s[from:], bold+" ") {
		from += len(bold)
	}
	start, nameStart := from, spanBack(head, len(head), token)
	for d.at(start) == ' ' || d.at(start) == '\t' {
		start++
	}
	how, tight := inCode, d.s[i] == '=' && end == i && start == i+1
	isUpper := classesOf(head[nameStart:])&letter == upper
	switch {
	case name == headerName:
		d.credentials(span(d.s, start, quote))
		return
	case isUpper && d.variable(name, end-(len(head)-nameStart), i, start):
		return
	case tight && nameStart > 0 && (strings.IndexByte("?&#", head[nameStart-1]) >= 0 || strings.HasSuffix(head[:nameStart], "&amp;")):
		how = inQuery
	case d.is(start, quote):
		d.quoted(name, start)
		return
	case tight && (classesOf(head[nameStart:])&lower == 0 || strings.HasSuffix(head[:nameStart], ";") || strings.HasPrefix(head[nameStart:], "--")):
		how = inEnvironment
	}
	start, end = d.bareValue(start)
	if tight && how == inCode && d.isLine(i-(len(head)-nameStart), end) {
		how = inEnvironment
	}
	if cut := strings.IndexAny(d.s[start:end], "&#"); how == inQuery && cut >= 0 {
		end = start + cut
	}
	if (how == inQuery || d.at(end) != '(') && isSecret(name, how, d.s[start:end]) {
		if end-start == longValue {
			end = d.valueEnd(end)
		}
		d.secret(start, end)
	}
}

// bold is Markdown's mark, as in **Password:** and **Password**:.
const bold = "**"

// beforeType returns the end of the name in apiKey: string and password string.
func (d *detector) beforeType(end int) int {
	if last := d.at(end - 1); last != 'g' && last != 'r' {
		return end
	}
	for _, declared := range [...]string{": string", ": String", ": str", ": &str", " string"} {
		if strings.HasSuffix(d.s[:end], declared) {
			return end - len(declared)
		}
	}
	return end
}

// keywords are what a schema or a switch has after a secret's name.
var keywords = []string{"string", "boolean", "required", "optional", "undefined", "enabled", "disabled"}

// variable takes a line of a .env or Compose file, whose name is in capitals. Its
// value is all the rest of the line, brackets and commas included.
func (d *detector) variable(name naming, nameStart, sign, start int) bool {
	isYAML := d.s[sign] == ':'
	lineStart := nameStart
	if strings.HasSuffix(d.s[:nameStart], "export ") {
		lineStart -= len("export ")
	} else if isYAML || strings.HasSuffix(d.s[:nameStart], "- ") {
		lineStart = len(strings.TrimRight(d.s[:nameStart], " -"))
	}
	if lineStart > 0 && d.s[lineStart-1] != '\n' || !isYAML && start != sign+1 {
		return false
	}
	value := d.s[start:min(len(d.s), start+longValue)]
	if end := strings.IndexAny(value, "\r\n"); end >= 0 {
		value = value[:end]
	} else if len(value) == longValue {
		return false
	}
	if comment := strings.LastIndex(value, " #"); comment >= 0 && (!d.is(start, quote) || !strings.HasSuffix(value, value[:1])) {
		value = value[:comment]
	}
	value = strings.TrimRight(value, " ")
	all := classesOf(value)
	switch last := len(value) - 1; {
	case last < 1:
		return false
	case d.is(start, quote) && strings.IndexByte(value[1:], value[0]) == last-1 && value[1] != '$' && !isYAML:
		start, value = start+1, value[1:last]
	case all&(space|quote) != 0, all&bracket != 0 && (isYAML || isCode(value)):
		return false
	case isYAML && (name != passwordName || all&lower == 0 || d.is(start, upper) || slices.Contains(keywords, value)): // a type or a constant
		return false
	}
	// A name in capitals can also be a constant that holds the name of a field.
	isWords := name == keyName && len(value) >= 12 && span(value, 0, letter) == len(value)
	if !isSecret(name, inEnvironment, value) && (!isWords || isTemplate(value)) {
		return false
	}
	d.secret(start, start+len(value))
	return true
}

// isCode reports whether the punctuation in a value makes it an expression, a path
// on Windows, or several settings.
func isCode(value string) bool {
	last := len(value) - 1
	comma := strings.IndexAny(value, ",;")
	return strings.IndexByte(",;)]}", value[last]) >= 0 || strings.Contains(value, ").") || strings.Contains(value, "].") ||
		strings.Contains(value, `\`) || comma >= 0 && strings.Contains(value[comma:last], "=")
}

// told looks after the word password, which ends at i, for a value with no sign
// before it: in a sentence, an option, SQL or XML.
func (d *detector) told(i int) {
	rest := d.s[i:]
	switch {
	case strings.HasPrefix(rest, " is "):
		d.spoken(i + len(" is "))
	case strings.HasPrefix(rest, " '"), strings.HasPrefix(rest, " ") && strings.HasSuffix(d.s[:i], "--password"):
		d.spoken(i + 1)
	case strings.HasPrefix(rest, ">"):
		if start, end := d.bareValue(i + 1); strings.HasPrefix(d.s[end:], "</") && isSecret(passwordName, inQuotes, d.s[start:end]) {
			d.secret(start, end)
		}
	}
}

// toldInChinese looks at the word at i, if 密码是 or the like comes before it.
func (d *detector) toldInChinese(i int) {
	before := strings.TrimRight(d.s[max(0, i-16):i], ` "'“「`)
	for _, verb := range [...]string{"是", "为", "為"} {
		if name, ok := strings.CutSuffix(before, verb); ok && (strings.HasSuffix(name, "密码") || strings.HasSuffix(name, "密碼")) {
			d.spoken(i)
		}
	}
}

// spoken takes a word of a sentence for a password only if it could be no other.
func (d *detector) spoken(i int) {
	if d.is(i, quote) {
		i++
	}
	start, end := d.bareValue(i)
	value := strings.TrimRight(d.s[start:end], ".:")
	isMeasure := strings.Contains(value, "-") && classesOf(value)&upper == 0 // base64-encoded, 8-character
	isName := classesOf(value)&lower == 0 && d.is(start, upper)              // SHA256
	if d.at(end) != '(' && !isMeasure && !isName && isSecret(passwordName, inCode, value) {
		d.secret(start, start+len(value))
	}
}

// isLine reports whether a name, with any dotted prefix, and its value are a whole
// line that is not indented, as in a file of properties.
func (d *detector) isLine(start, end int) bool {
	for parts := 0; parts < 8 && d.at(start-1) == '.'; parts++ {
		start = spanBack(d.s, start-1, token)
	}
	return (start == 0 || d.s[start-1] == '\n') && (end == len(d.s) || d.s[end] == '\n' || d.s[end] == '\r')
}

// longValue is how much of a value is enough to judge it by.
const longValue = 256

func (d *detector) quoted(name naming, opening int) {
	start := opening + 1
	window := d.s[start:min(len(d.s), start+longValue)]
	size := strings.IndexByte(window, d.s[opening])
	switch {
	case size < 0 && len(window) == longValue && isSecret(name, inQuotes, window):
		d.secret(start, d.valueEnd(start+longValue))
	case size >= 0 && isSecret(name, inQuotes, window[:size]):
		d.secret(start, start+size)
	}
}

// credentials masks what follows the scheme in an Authorization header.
func (d *detector) credentials(i int) {
	end := span(d.s, i, letter)
	if d.at(end) == ' ' && slices.Contains([]string{"bearer", "basic", "token"}, strings.ToLower(d.s[i:end])) {
		start, end := d.bareValue(end + 1)
		value := d.s[start:end]
		isBase64 := len(value) >= 8 && classesOf(value[1:])&letter == letter && classesOf(value)&joiner == 0
		if len(value) >= 6 && !isTemplate(value) && (isMixed(value) || isBase64) {
			d.secret(start, d.valueEnd(end))
		}
	} else if start, end := d.bareValue(i); d.at(end) != '(' && isSecret(keyName, inCode, d.s[start:end]) {
		d.secret(start, d.valueEnd(end))
	}
}

func endsValue(b byte) bool {
	return b <= ' ' || b >= 0x7F || classes[b]&(quote|bracket) != 0
}

// bareValue returns the span of a value without quotes, up to longValue bytes.
func (d *detector) bareValue(start int) (int, int) {
	end := start
	for end < len(d.s) && end-start < longValue && !endsValue(d.s[end]) {
		end++
	}
	return start, end
}

// valueEnd returns the end of a value that goes on at i.
func (d *detector) valueEnd(i int) int {
	for i < len(d.s) && !endsValue(d.s[i]) && d.s[i] != '&' {
		i++
	}
	return i
}
