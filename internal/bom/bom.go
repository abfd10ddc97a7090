// Package bom reads texts that an editor or a shell may have begun with a byte order mark.
package bom

import (
	"bytes"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const mark = "\uFEFF"

// NewReader drops a mark, and turns the text after one into UTF-8. Any other text stays as it is.
func NewReader(in io.Reader) io.Reader {
	return transform.NewReader(in, unicode.BOMOverride(transform.Nop))
}

// Decode is [NewReader] for a whole text.
func Decode(text []byte) []byte {
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), text) // it replaces what it cannot decode
	return decoded
}

// Trim drops the mark of a text that must be UTF-8, and copies nothing.
func Trim(text string) string { return strings.TrimPrefix(text, mark) }

// TrimBytes is [Trim] for bytes.
func TrimBytes(text []byte) []byte { return bytes.TrimPrefix(text, []byte(mark)) }
