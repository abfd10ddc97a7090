package sensitive

import (
	"slices"
	"strings"
)

// A class is a set of kinds of byte.
type class uint16

const (
	lower class = 1 << iota
	upper
	digit
	joiner   // - and _
	base64ed // what base64 has beside letters and digits
	space
	blank // a space within a line
	high  // not ASCII
	quote
	bracket // and the rest of what ends a value
	sign    // a detector starts here
	mayFold // see folded
	wrap    // see unwrapped
	link    // what may stand between a label and its number

	letter = lower | upper
	alnum  = letter | digit
	token  = alnum | joiner
)

var classes = func() (table [256]class) {
	for c, members := range map[class]string{
		lower: "abcdefghijklmnopqrstuvwxyz", upper: "ABCDEFGHIJKLMNOPQRSTUVWXYZ", digit: "0123456789",
		joiner: "-_", base64ed: "+/=", space: " \t\r\n", blank: " \t", quote: "\"'`", bracket: `,;()<>[]{}\`,
		sign: "@:-", wrap: "%\r\n", link: " \t:=\"'#.(_-+/[*", mayFold: "\\%\x00\x1b",
	} {
		for _, b := range []byte(members) {
			table[b] |= c
		}
	}
	for b := 0x80; b < len(table); b++ {
		table[b] = mayFold | high
	}
	return table
}()

// span returns the end of the bytes of a class that start at i.
func span(s string, i int, c class) int {
	for i < len(s) && classes[s[i]]&c != 0 {
		i++
	}
	return i
}

// skipWithout passes over most of the bytes from i that are not of a class, four at a time.
func skipWithout(s string, i int, c class) int {
	for ; i+4 <= len(s); i += 4 {
		if four := s[i : i+4]; (classes[four[0]]|classes[four[1]]|classes[four[2]]|classes[four[3]])&c != 0 {
			break
		}
	}
	return i
}

func isWithout(s string, c class) bool {
	rest := s[skipWithout(s, 0, c):]
	return len(rest) < 4 && classesOf(rest)&c == 0
}

// spanBack returns the start of the bytes of a class that end at i.
func spanBack(s string, i int, c class) int {
	for i > 0 && classes[s[i-1]]&c != 0 {
		i--
	}
	return i
}

// classesOf returns the classes that occur in s.
func classesOf(s string) (c class) {
	for i := range len(s) {
		c |= classes[s[i]]
	}
	return c
}

// A detector finds the built-in kinds in one pass over folded text. Each kind
// starts from a byte that is rare or cheap to rule out, and looks around it.
type detector struct {
	emails, phones, cards, ids, secrets bool

	s        string
	key      *key // the JSON key that s is the value of
	isNumber bool // s is a JSON number
	found    []edit
	numeral  numeral
	isInner  bool   // s is what some base64 holds
	cells    []cell // those of tables whose headings are labels, from the current one on

	position
}

// A position is what a detector knows of the text that it has passed.
type position struct {
	numberEnd  int    // of the last number found
	secretEnd  int    // of the last secret found
	loginAt    int    // the @ before the host of the last URL
	line       extent // the last that was looked up
	tableEnd   int    // of the last table, or of the last line that is no heading
	columnsEnd int    // of the last list that may have been one of SQL's columns
	pairedEnd  int    // of the last name that was the value of a field
	rowsEnd    int    // of the last table
	// judgedEnd is that of the last bare value, and nested counts the values that began inside it.
	judgedEnd, nested int
	depth             int // of records within the values of records
}

// detect returns matches that may overlap, and are valid until the next call.
func (d *detector) detect(s string, key *key, isNumber bool) []edit {
	d.s, d.key, d.isNumber, d.found, d.cells = s, key, isNumber, d.found[:0], nil
	d.position = position{numberEnd: -2, loginAt: -1}
	if d.secrets {
		d.keyed()
	}
	numbers := d.phones || d.cards || d.ids
	for i := 0; i < len(s); {
		switch c := classes[s[i]]; {
		case c&letter != 0:
			if d.secrets && i >= d.secretEnd && i+minToken <= len(s) && tokenOpenings.has(s[i], s[i+1]) {
				d.token(i)
			}
			if i = span(s, i+1, letter); i < len(s) && wordEndings.has(s, i) {
				d.word(i)
			}
		case c&high != 0:
			if i = span(s, i+1, high); wordEndings.has(s, i) {
				d.word(i)
			}
		case c&sign != 0:
			d.sign(i)
			i++
		case c&digit == 0:
			for i < len(s) && classes[s[i]]&(alnum|sign|high) == 0 {
				i++
			}
		case numbers:
			i = d.number(i)
		default:
			i = span(s, i+1, digit)
		}
	}
	return d.found
}

var (
	sensitiveLabels = slices.Concat(labelWords[phoneLabel], labelWords[mobileLabel], labelWords[contactLabel], labelWords[cardLabel], []string{"号", "號", "码", "碼"})
	labelEndings    = endingsOf(sensitiveLabels)
	wordEndings     = endingsOf(nameWords, sensitiveLabels)
)

// word looks at one that ends at a position, and may say what a value is.
func (d *detector) word(end int) {
	if end <= d.secretEnd || end == len(d.s) {
		return
	}
	if d.secrets && nameEndings.has(d.s, end) {
		d.named(end)
	}
	if (d.phones || d.cards) && end > d.tableEnd && labelEndings.has(d.s, end) && labelOf(d.s[max(0, end-longestName):end]).isSensitive() {
		d.heading(end-1, end)
	}
}

func (d *detector) sign(i int) {
	switch rest := d.s[i:]; {
	case i < d.secretEnd:
	case rest[0] == '@':
		if d.secrets && strings.HasPrefix(rest, "@tcp(") {
			d.dataSource(i)
		} else if d.emails && i != d.loginAt {
			d.email(i)
		}
	case strings.HasPrefix(rest, "://"):
		d.url(i + len("://"))
	case !d.secrets:
	case rest[0] == ':':
		d.pgpass(i)
		d.encoded(span(d.s, i+1, blank|quote))
	case strings.HasPrefix(rest, armour):
		d.privateKey(i)
	case d.at(i-1) == ' ':
		d.option(i)
	}
}

// at returns the byte at a position, or 0 outside the text.
func (d *detector) at(i int) byte {
	if uint(i) >= uint(len(d.s)) {
		return 0
	}
	return d.s[i]
}

func (d *detector) is(i int, c class) bool { return classes[d.at(i)]&c != 0 }

func (d *detector) secret(start, end int) {
	d.found = append(d.found, edit{start, end, SecretMask, Secret})
	d.secretEnd = max(d.secretEnd, end)
}
