package admin

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/interlock/interlock/internal/bom"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/source"
)

// A form is how a file is saved. The loader takes that out of a text, so a draft does not have it.
type form struct {
	lineEnd  string
	encoding encoding.Encoding // nil for UTF-8 with no mark
}

var marks = map[string]encoding.Encoding{
	"\xef\xbb\xbf": unicode.UTF8BOM,
	"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
	"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
}

// formOf takes the line end that most lines have.
func formOf(content []byte) form {
	f := form{lineEnd: "\n"}
	for mark, marked := range marks {
		if bytes.HasPrefix(content, []byte(mark)) {
			f.encoding = marked
		}
	}
	if text := bom.Decode(content); 2*bytes.Count(text, []byte("\r\n")) > bytes.Count(text, []byte("\n")) {
		f.lineEnd = "\r\n"
	}
	return f
}

// formAt returns that of a policy's file on the disk. A new file takes the line ends of the policy's first.
func formAt(files *source.Files, name string) form {
	texts := files.Texts()
	if len(texts) == 0 {
		return formOf(nil)
	}
	at := slices.IndexFunc(texts, func(f engine.File) bool { return f.Name == name })
	content, _ := os.ReadFile(filepath.Join(files.Folder(), texts[max(at, 0)].Name)) // then it has the usual form
	if at < 0 {
		return form{lineEnd: formOf(content).lineEnd}
	}
	return formOf(content)
}

func (f form) apply(text string) string {
	text = strings.ReplaceAll(text, "\n", f.lineEnd)
	if f.encoding != nil {
		text, _ = f.encoding.NewEncoder().String(text) // it replaces what it cannot encode
	}
	return text
}
