package value

import (
	bytewise "encoding/binary"
	"unicode/utf8"
)

// These functions read a text in words of eight bytes, the first of them lowest.
const ones, highBits = 0x0101010101010101, 0x8080808080808080

func wordAt(text string, at int) uint64 {
	s := text[at : at+8]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 | uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// IsASCII reports whether each byte of a text is a character.
func IsASCII(text string) bool {
	var seen uint64
	for ; len(text) >= 8; text = text[8:] {
		seen |= wordAt(text, 0)
	}
	for i := range len(text) {
		seen |= uint64(text[i])
	}
	return seen&highBits == 0
}

// AppendChangedCase appends a text up to its first byte beyond ASCII, and returns the rest. It
// gives the other case to the 26 letters from first on, which is 'a' or 'A'.
func AppendChangedCase(out []byte, text string, first byte) (_ []byte, rest string) {
	const caseBit = 0x20
	for ; len(text) >= 8 && wordAt(text, 0)&highBits == 0; text = text[8:] {
		word := wordAt(text, 0)
		fromFirst := word + uint64(utf8.RuneSelf-first)*ones // sets the high bit of each byte from there on
		pastLast := word + uint64(utf8.RuneSelf-first-26)*ones
		letters := fromFirst &^ pastLast & highBits
		out = bytewise.LittleEndian.AppendUint64(out, word^(letters>>2))
	}
	for ; text != "" && text[0] < utf8.RuneSelf; text = text[1:] {
		c := text[0]
		if c-first < 26 {
			c ^= caseBit
		}
		out = append(out, c)
	}
	return out, text
}
