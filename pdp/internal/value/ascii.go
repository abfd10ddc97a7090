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

// ChangeCase gives the other case to the 26 letters from first on, which is 'a' or 'A'.
// It reports false, and leaves nothing of use, unless the text is ASCII.
func ChangeCase(text []byte, first byte) bool {
	const caseBit = 0x20
	var seen uint64
	for ; len(text) >= 8; text = text[8:] {
		word := bytewise.LittleEndian.Uint64(text)
		fromFirst := word + uint64(utf8.RuneSelf-first)*ones // sets the high bit of each byte from there on
		pastLast := word + uint64(utf8.RuneSelf-first-26)*ones
		letters := fromFirst &^ pastLast & highBits
		bytewise.LittleEndian.PutUint64(text, word^(letters>>2))
		seen |= word
	}
	for i, c := range text {
		if c-first < 26 {
			text[i] ^= caseBit
		}
		seen |= uint64(c)
	}
	return seen&highBits == 0
}
