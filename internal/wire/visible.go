package wire

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
)

// Visible makes an agent's text safe to show to a person, on one line. It writes
// each character that is invisible, or that steers a terminal or the direction of
// text, as a JSON escape.
func Visible(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsPrint(r) && !unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}
