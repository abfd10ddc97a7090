package sensitive

import "strings"

// A class is a set of kinds of byte.
type class uint16

const (
	lower class = 1 << iota
	upper
	digit
	joiner   // - and _
	base64ed // what base64 has beside letters and digits
	space
	quote
	bracket // and the rest of what ends a value
	sign    // a detector starts here
	mayFold // see folded

	letter = lower | upper
	alnum  = letter | digit
	token  = alnum | joiner
)

var classes = func() (table [256]class) {
	for c, members := range map[class]string{
		lower: "abcdefghijklmnopqrstuvwxyz", upper: "ABCDEFGHIJKLMNOPQRSTUVWXYZ", digit: "0123456789",
		joiner: "-_", base64ed: "+/=", space: " \t\r\n", quote: "\"'`", bracket: `,;()<>[]{}\`,
		sign: "@:=-", mayFold: "\\%\x00",
	} {
		for _, b := range []byte(members) {
			table[b] |= c
		}
	}
	for b := 0x80; b < len(table); b++ {
		table[b] = mayFold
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
	key      string // the JSON key that s is the value of
	isNumber bool   // s is a JSON number
	found    []edit
	numeral  numeral

	numberEnd int // of the last number found
	secretEnd int // of the last secret found
	loginAt   int // the @ before the host of the last URL
}

// detect returns matches that may overlap, and are valid until the next call.
func (d *detector) detect(s, key string, isNumber bool) []edit {
	d.s, d.key, d.isNumber, d.found = s, key, isNumber, d.found[:0]
	d.numberEnd, d.secretEnd, d.loginAt = -2, 0, -1
	if d.secrets && !isNumber {
		d.keyed()
	}
	numbers := d.phones || d.cards || d.ids
	for i := 0; i < len(s); {
		switch c := classes[s[i]]; {
		case c&(alnum|sign) == 0:
			for i < len(s) && classes[s[i]]&(alnum|sign) == 0 {
				i++
			}
			if i >= len("密码是") && s[i-2] >= 0x80 && d.secrets && i >= d.secretEnd {
				d.toldInChinese(i)
			}
		case c&letter != 0:
			end := span(s, i+1, letter)
			if d.secrets && i >= d.secretEnd && i+minToken <= len(s) && tokenOpenings.has(s[i], s[i+1]) {
				d.token(i)
			}
			if end-i == len("password") && s[end-1]|0x20 == 'd' && d.secrets && i >= d.secretEnd && strings.EqualFold(s[i:end], "password") {
				d.told(end)
			}
			i = end
		case c&digit == 0:
			d.sign(i)
			i++
		case numbers:
			i = d.number(i)
		default:
			i = span(s, i+1, digit)
		}
	}
	return d.found
}

func (d *detector) sign(i int) {
	switch rest := d.s[i:]; {
	case i < d.secretEnd:
	case rest[0] == '@':
		if d.emails && i != d.loginAt {
			d.email(i)
		}
	case strings.HasPrefix(rest, "://"):
		d.url(i + len("://"))
	case !d.secrets:
	case rest[0] == '-':
		if strings.HasPrefix(rest, armour) {
			d.privateKey(i)
		}
	default:
		d.assignment(i)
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
	d.found = append(d.found, edit{start, end, secretMask, Secret})
	d.secretEnd = max(d.secretEnd, end)
}
