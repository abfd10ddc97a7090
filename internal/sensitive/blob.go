package sensitive

import (
	"bytes"
	"encoding/base64"
	"net/http"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/interlock/interlock/internal/large"
)

// blob returns the edits to base64, as MCP has it under "blob" and "data". Text
// inside is scanned. Anything else is left whole, since a mask would corrupt it.
func (w *walker) blob(encoded, key string) (edits []edit, isBlob bool) {
	if key != "blob" && key != "data" || w.layer >= maxLayers {
		return nil, false
	}
	form := base64.StdEncoding
	if !strings.Contains(encoded, "=") && len(encoded)%4 != 0 {
		form = base64.RawStdEncoding
	}
	content, err := form.DecodeString(encoded)
	if err != nil {
		return nil, false
	}
	// A card's number is valid base64 too, and so is a column of them under a title.
	const line = 64
	isBlob = len(encoded) > line && classesOf(encoded[:line])&(letter|space) == letter
	text, charset, isText := decodeText(content)
	if !isText {
		return nil, isBlob
	}
	w.layer++
	edits = w.text(text, noKey)
	w.layer--
	if len(edits) == 0 {
		return nil, isBlob
	}
	content, _ = charset.NewEncoder().Bytes([]byte(apply(text, edits))) // it was decoded from the same
	return []edit{{start: 0, end: len(encoded), mask: form.EncodeToString(content)}}, true
}

// decodeText returns the text in a file, if it holds text. Encodings that extend
// ASCII are left as they are.
func decodeText(content []byte) (text string, charset encoding.Encoding, isText bool) {
	switch {
	case bytes.HasPrefix(content, []byte{0xFF, 0xFE}):
		charset = unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM)
	case bytes.HasPrefix(content, []byte{0xFE, 0xFF}):
		charset = unicode.UTF16(unicode.BigEndian, unicode.ExpectBOM)
	case utf8.Valid(content) || strings.HasPrefix(http.DetectContentType(content), "text/"):
		return large.String(content), encoding.Nop, true
	default:
		return "", nil, false
	}
	decoded, err := charset.NewDecoder().Bytes(content)
	return string(decoded), charset, err == nil
}
