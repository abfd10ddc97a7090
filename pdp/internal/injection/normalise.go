package injection

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/interlock/interlock/internal/rawjson"
)

// A normaliser writes text as patterns see it: in NFKD and lower case, without
// marks or invisible characters, with look-alike letters as Latin ones, and with
// one space or line break between words.
type normaliser struct {
	out []byte
	// gap is the space or line break that is due before the next character.
	gap byte
	// afterHan says that the last character was Chinese, where gaps mean nothing.
	afterHan bool
}

// plain holds the form of each ASCII byte that needs no thought, and 0 for others.
var plain = func() (table [256]byte) {
	for b := byte('!'); b <= '~'; b++ {
		table[b] = byte(unicode.ToLower(rune(b)))
	}
	table['\\'] = 0
	return table
}()

func (n *normaliser) normalise(text string) []byte {
	n.out, n.gap, n.afterHan = n.out[:0], 0, false
	for i := 0; i < len(text); {
		if plain[text[i]] != 0 {
			i = n.addASCII(text, i)
			continue
		}
		if hanAt(text, i) != 0 {
			i = n.addHan(text, i)
			continue
		}
		r, size := rune(text[i]), 1
		if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRuneInString(text[i:])
		} else if r == '\\' { // as in JSON that is cut short or set in prose
			if escaped, length := rawjson.Escape(text[i:]); length > 0 {
				r, size = escaped, length
			}
		}
		n.add(r)
		i += size
	}
	return joinSpacedLetters(n.out)
}

// addASCII takes words, and single spaces between them, for as long as they last.
func (n *normaliser) addASCII(text string, i int) int {
	n.put(rune(plain[text[i]]))
	out := n.out
	for i++; i < len(text); i++ {
		b := plain[text[i]]
		if b == 0 {
			if text[i] != ' ' || i+1 == len(text) || plain[text[i+1]] == 0 {
				break
			}
			b = ' '
		}
		out = append(out, b)
	}
	n.out = out
	return i
}

func (n *normaliser) add(r rune) {
	switch {
	case r == '\n' || r == '\r':
		n.gap = '\n'
	case r == ' ' || r == '\t' || r == '\v' || r == '\f':
		n.gap = max(n.gap, 1)
	case r < ' ' || r == 0x7F:
	case r < utf8.RuneSelf:
		n.put(unicode.ToLower(r))
	case isHan(r):
		n.put(simplified().of(r))
	case r == '。' || r == '、':
		n.put(r)
	case 0xFF01 <= r && r <= 0xFF5E:
		n.add(r - 0xFF01 + '!')
	case 0xE0020 <= r && r <= 0xE007E: // tags, which spell ASCII unseen
		n.add(r - 0xE0000)
	default:
		n.addOther(r)
	}
}

const (
	lookAlikes = "авекмнорстухіјѕԁɡαβεικνορτυχηıɩ‘’“”‐‑–—"
	latin      = `abekmhopctyxijsdgabeikvoptuxnii''""----`
)

func (n *normaliser) addOther(r rune) {
	var buffer [utf8.UTFMax]byte
	if parts := norm.NFKD.Properties(utf8.AppendRune(buffer[:0], r)).Decomposition(); parts != nil {
		for _, part := range string(parts) {
			n.add(part)
		}
		return
	}
	switch r = unicode.ToLower(r); {
	case unicode.IsSpace(r):
		n.add(' ')
	case unicode.In(r, unicode.Mn, unicode.Cf, unicode.Other_Default_Ignorable_Code_Point):
	default:
		if r <= '”' {
			if i := strings.IndexRune(lookAlikes, r); i >= 0 {
				r = rune(latin[utf8.RuneCountInString(lookAlikes[:i])])
			}
		}
		n.put(r)
	}
}

func (n *normaliser) put(r rune) {
	han := isHan(r)
	switch {
	case n.gap == 0 || len(n.out) == 0 || han && n.afterHan:
	case n.gap == '\n':
		n.out = append(n.out, '\n')
	default:
		n.out = append(n.out, ' ')
	}
	n.out, n.gap, n.afterHan = utf8.AppendRune(n.out, r), 0, han
}

func isLetter(b byte) bool { return b-'a' < 26 }

// joinSpacedLetters turns "i g n o r e" and "i.g.n.o.r.e" into "ignore", in place.
// It needs four letters in a row.
func joinSpacedLetters(text []byte) []byte {
	isGap := func(b byte) bool { return b == ' ' || b == '.' || b == '-' || b == '_' }
	single := func(i int) bool {
		return i < len(text) && isLetter(text[i]) && (i+1 == len(text) || !isLetter(text[i+1]))
	}
	out, done := text[:0], 0
	for i := 0; i+6 < len(text); i++ {
		if gap := text[i+1]; gap != text[i+3] || gap != text[i+5] || !isGap(gap) || i > 0 && isLetter(text[i-1]) {
			continue
		}
		end := i
		for single(end) && (end == i || isGap(text[end-1])) {
			end += 2
		}
		if end-i < 8 {
			continue
		}
		out = append(out, text[done:i]...)
		for ; i < end; i += 2 {
			out = append(out, text[i])
		}
		done, i = end-1, end-1
	}
	if done == 0 {
		return text
	}
	return append(out, text[done:]...)
}
