package admin

import (
	"bytes"
	"os"
	"path"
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

// formFor returns that of a draft's file on the disk. A new file takes that of one of its kind which the
// draft removes, since it may be that under another name, or else the line ends of the policy's first.
func formFor(name string, old, draft *source.Files) form {
	texts := old.Texts()
	read := func(f engine.File) form {
		content, _ := os.ReadFile(filepath.Join(old.Folder(), f.Name)) // then it has the usual form
		return formOf(content)
	}
	if at := indexOf(name, old); at >= 0 {
		return read(texts[at])
	}
	for _, f := range texts {
		if path.Ext(f.Name) == path.Ext(name) && indexOf(f.Name, draft) < 0 {
			return read(f)
		}
	}
	if len(texts) == 0 {
		return formOf(nil)
	}
	return form{lineEnd: read(texts[0]).lineEnd}
}

func indexOf(name string, files *source.Files) int {
	return slices.IndexFunc(files.Texts(), func(f engine.File) bool { return f.Name == name })
}

func (f form) apply(text string) string {
	text = strings.ReplaceAll(text, "\n", f.lineEnd)
	if f.encoding != nil {
		text, _ = f.encoding.NewEncoder().String(text) // it replaces what it cannot encode
	}
	return text
}
