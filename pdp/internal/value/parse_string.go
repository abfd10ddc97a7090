package value

import (
	"math/bits"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"
)

// plainEnd returns the position of the next quote, backslash or control character, or
// the end. Unless the text up to there is ASCII, seen has one of highBits.
func plainEnd(text string, at int) (end int, seen uint64) {
	for ; at+8 <= len(text); at += 8 {
		word := wordAt(text, at)
		quotes, backslashes := word^'"'*ones, word^'\\'*ones
		// A subtraction sets the high bit of the first byte that is less, and of none before it.
		if found := ((quotes - ones) | (backslashes - ones) | (word - ' '*ones)) &^ word & highBits; found != 0 {
			return at + bits.TrailingZeros64(found)/8, seen | word&(found^(found-1))
		}
		seen |= word
	}
	for ; at < len(text) && text[at] >= ' ' && text[at] != '"' && text[at] != '\\'; at++ {
		seen |= uint64(text[at])
	}
	return at, seen
}

// string must start at a quote.
func (p *parser) string() Value {
	text, start := p.text, p.at+1
	end, seen := plainEnd(text, start)
	plain := end
	for end+1 < len(text) && text[end] == '\\' {
		var more uint64
		end, more = plainEnd(text, end+2)
		seen |= more
	}
	if end == len(text) || text[end] != '"' || seen&highBits != 0 && !utf8.ValidString(text[start:end]) {
		return Value{}
	}
	p.at = end + 1
	if end == plain {
		return String(text[start:end])
	}
	return p.unquote(text[start-1 : end+1])
}

// unquote leaves to jsontext a long string, and one with an escape of more than one letter.
func (p *parser) unquote(quoted string) Value {
	const letters, meanings = `"n\t/rbf`, "\"\n\\\t/\r\b\f"
	var room [256]byte
	for out, rest := room[:0], quoted[1:len(quoted)-1]; len(quoted) < 4*len(room); {
		before, after, found := strings.Cut(rest, `\`)
		if out = append(out, before...); !found {
			return p.arena.Text(out)
		}
		at := strings.IndexByte(letters, after[0])
		if at < 0 {
			break
		}
		out, rest = append(out, meanings[at]), after[1:]
	}
	unquoted, err := jsontext.AppendUnquote(make([]byte, 0, len(quoted)), quoted)
	if err != nil {
		return Value{}
	}
	return String(unsafe.String(unsafe.SliceData(unquoted), len(unquoted)))
}
