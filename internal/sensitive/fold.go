package sensitive

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/interlock/interlock/internal/large"
	"github.com/interlock/interlock/internal/rawjson"
)

// locateEscaped moves edits, in order and apart, from unescape(text) to the same characters of text.
func locateEscaped(text string, edits []edit) {
	at, read := 0, 0
	move := func(offset int) int {
		for read < offset {
			switch {
			case text[at] != '\\':
				at, read = at+1, read+1
			case text[at+1] != 'u':
				at, read = at+2, read+1
			default:
				r, size := rawjson.Escape(text[at:])
				at, read = at+size, read+utf8.RuneLen(r)
			}
		}
		return at
	}
	for i := range edits {
		edits[i].start = move(edits[i].start)
		edits[i].end = move(edits[i].end)
	}
}

// unescape reads the inside of a valid JSON string. In JSON within JSON, every few bytes are an escape.
func unescape(text string) string {
	i := strings.IndexByte(text, '\\')
	if i < 0 {
		return text
	}
	out := make([]byte, len(text))
	n := copy(out, text[:i])
	for i < len(text) {
		switch b := text[i]; {
		case b != '\\':
			out[n], n, i = b, n+1, i+1
		case text[i+1] == '"':
			out[n], n, i = '"', n+1, i+2
		default:
			r, size := rawjson.Escape(text[i:])
			n, i = n+utf8.EncodeRune(out[n:], r), i+size
		}
	}
	return large.String(out[:n])
}

// folded is the reading that the detectors see: digits, dashes, spaces and wide
// forms as ASCII, and nothing invisible, such as colours. It also reads escapes, at any depth, for
// the sake of JSON that is cut short or set in prose.
func folded(text string, from int) (at, size int, r rune) {
	for at = from; at < len(text); at += size {
		if at = skipPlain(text, at); at == len(text) {
			break
		}
		switch text[at] {
		case '%':
			size = 1
			if strings.HasPrefix(text[at:], "%40") {
				return at, 3, '@'
			}
		case '\\':
			size = len(text[at:]) - len(strings.TrimLeft(text[at:], `\`))
			if n := escapedColour(text[at+size:]); n > 0 {
				return at, size + n, dropped
			}
			if r, n := rawjson.Escape(text[at+size-1:]); n > 0 {
				return at, size - 1 + n, foldRune(r)
			}
		case 0x1b:
			if size = 1 + controlSequence(text[at+1:]); size > 1 {
				return at, size, dropped
			}
		case 0: // every other byte, if UTF-16 was taken for UTF-8
			size = 1
			if at >= 2 && text[at-2] == 0 || at+2 < len(text) && text[at+2] == 0 {
				return at, 1, dropped
			}
		default:
			r, size = utf8.DecodeRuneInString(text[at:])
			if digit := hanDigit(r); digit != 0 && amongHanDigits(text, at) {
				return at, size, digit
			}
			if to := foldRune(r); to != r {
				return at, size, to
			}
		}
	}
	return len(text), 0, 0
}

// controlSequence returns the size of what follows the escape character in a terminal's
// command, such as one that sets a colour, or 0.
func controlSequence(text string) int {
	if strings.HasPrefix(text, "(B") { // tput sgr0 sends it
		return 2
	}
	if !strings.HasPrefix(text, "[") {
		return 0
	}
	end := 1
	for end < len(text) && '0' <= text[end] && text[end] <= '?' {
		end++
	}
	if end == len(text) || classes[text[end]]&letter == 0 {
		return 0
	}
	return end + 1
}

// escapedColour is controlSequence for what follows a backslash, as programs print the escape character.
func escapedColour(text string) int {
	for _, escape := range [...]string{"u001b", "u001B", "x1b", "x1B", "033"} {
		if rest, ok := strings.CutPrefix(text, escape); ok && controlSequence(rest) > 0 {
			return len(escape) + controlSequence(rest)
		}
	}
	return 0
}

// skipPlain passes over the ASCII and the Chinese characters that stand for
// themselves.
func skipPlain(text string, i int) int {
	for i < len(text) {
		switch b := text[i]; {
		case classes[b]&mayFold == 0:
			i = skipWithout(text, i+1, mayFold)
		case 0xE4 <= b && b <= 0xE9 && i+2 < len(text) && text[i+1]&text[i+2] >= utf8.RuneSelf && !numeralMiddles[text[i+1]]:
			i += 3
		default:
			return i
		}
	}
	return i
}

// numeralMiddles holds the second bytes of the numerals that hanDigit knows.
var numeralMiddles = [256]bool{0x85: true, 0x9B: true, 0xB8: true, 0xB9: true, 0xBA: true}

func foldRune(r rune) rune {
	switch {
	case r < 0xA0, 0x3001 <= r && r < 0xA620, 0xC0 <= r && r < 0x600, 0xAC00 <= r && r < 0xFE00:
		return r // most scripts, and nothing below is among them
	case 0xFF01 <= r && r <= 0xFF5E:
		return r - 0xFF01 + '!'
	case 0x2010 <= r && r <= 0x2013, r == '−', r == '﹣':
		return '-'
	case r == '﹫':
		return '@'
	case unicode.Is(unicode.Zs, r), r == '·':
		return ' '
	case unicode.Is(unicode.Cf, r), 0xFE00 <= r && r <= 0xFE0F, r == 0x20E3: // with the parts of a keycap
		return dropped
	case unicode.IsDigit(r):
		zero := r // Unicode keeps each script's digits together, in order
		for unicode.IsDigit(zero - 1) {
			zero--
		}
		return '0' + (r-zero)%10
	}
	return r
}

func hanDigit(r rune) rune {
	switch r {
	case '〇', '零':
		return '0'
	case '一', '幺':
		return '1'
	case '二':
		return '2'
	case '三':
		return '3'
	case '四':
		return '4'
	case '五':
		return '5'
	case '六':
		return '6'
	case '七':
		return '7'
	case '八':
		return '8'
	case '九':
		return '9'
	}
	return 0
}

// amongHanDigits reports whether the numeral at a position is one of three in a
// row. Fewer are words or names, and the 三 of 张三 must not join a number after it.
func amongHanDigits(text string, at int) bool {
	const width = len("三")
	count := 1
	for _, step := range [...]int{-width, width} {
		for i := at + step; count < 3 && 0 <= i && i < len(text); i += step {
			if r, _ := utf8.DecodeRuneInString(text[i:]); hanDigit(r) == 0 {
				break
			}
			count++
		}
	}
	return count == 3
}
