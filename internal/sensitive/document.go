package sensitive

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock/interlock/internal/bom"
	"github.com/interlock/interlock/internal/large"
)

// A document is JSON that is being read. Every duplicate of a key is scanned, so
// it does not matter which one a reader keeps.
type document struct {
	source  string
	skipped int // the length of its byte order mark
	buffer  bytes.Buffer
	decoder jsontext.Decoder
	edits   []edit
	last    scalar // the last that was read as a value
	// headings are those of the table whose rows are being read.
	headings []string
}

var documents = sync.Pool{New: func() any { return new(document) }}

func open(source string) *document {
	d := documents.Get().(*document)
	rest := bom.Trim(source)
	d.source, d.skipped, d.edits, d.headings = source, len(source)-len(rest), nil, nil
	d.buffer = *bytes.NewBuffer(large.Bytes(rest)) // the decoder reads a Buffer in place
	d.decoder.Reset(&d.buffer, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return d
}

// offset is how much of the source has been read.
func (d *document) offset() int { return d.skipped + int(d.decoder.InputOffset()) }

func (d *document) close() {
	if len(d.source) <= 2<<20 {
		d.source, d.edits, d.last, d.headings = "", nil, scalar{}, nil
		documents.Put(d)
	}
}

// looksLikeJSON reports whether text has brackets at both ends.
func looksLikeJSON(text string) bool {
	text = bom.Trim(text)
	start, end := span(text, 0, space), spanBack(text, len(text), space)
	return start < end && isOpening(text[start]) && (text[end-1] == '}' || text[end-1] == ']')
}

func isOpening(b byte) bool { return b == '{' || b == '[' }

// document returns the edits to one JSON value, or to a sequence of objects and
// arrays.
func (w *walker) document(source string, isSequence bool) ([]edit, error) {
	d := open(source)
	defer d.close()
	for {
		if err := w.value(d, noKey); errors.Is(err, io.EOF) {
			return nil, io.ErrUnexpectedEOF
		} else if err != nil {
			// The decoder's own message quotes keys and bytes of the document.
			if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
				err = fmt.Errorf("it is not JSON, or is nested too deeply, at byte %d", d.skipped+int(syntax.ByteOffset))
			}
			return nil, err
		}
		switch end := d.offset(); {
		case span(source, end, space) == len(source):
			return d.edits, nil
		case !isSequence || !isOpening(source[span(source, end, space)]):
			return nil, fmt.Errorf("unexpected text after byte %d", end)
		}
	}
}

func (w *walker) value(d *document, key *key) error {
	switch d.decoder.PeekKind() {
	case '{':
		return w.object(d, key)
	case '[':
		return w.array(d, key)
	}
	raw, start, err := d.scalar()
	d.last = (scalar{raw, start})
	if err == nil && !w.isOpaque() {
		d.add(start, w.scalar(raw, key))
	}
	return err
}

// A scalar is a value as it is written, and where.
type scalar struct {
	raw   string
	start int
}

// text returns "" for all but a string, and leaves its escapes.
func (s scalar) text() string {
	if !strings.HasPrefix(s.raw, `"`) {
		return ""
	}
	return s.raw[1 : len(s.raw)-1]
}

// scalar returns the edits to a string, a number or a constant.
func (w *walker) scalar(raw string, key *key) []edit {
	if raw[0] != '"' {
		return w.number(raw, key)
	}
	inner := raw[1 : len(raw)-1]
	text := unescape(inner)
	edits, isBlob := w.blob(text, key.text)
	if !isBlob {
		edits = w.text(text, key)
	}
	if len(text) != len(inner) {
		locateEscaped(inner, edits)
	}
	for i := range edits {
		e := &edits[i]
		e.start, e.end = e.start+1, e.end+1
		if e.mask[len(e.mask)-1] == '"' {
			e.mask = quoteEscaper.Replace(e.mask)
		}
	}
	return edits
}

// quoteEscaper is for the mask of a number in JSON within JSON.
var quoteEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// scalar returns the next value as it is written, and where.
func (d *document) scalar() (raw string, start int, err error) {
	value, err := d.decoder.ReadValue()
	end := d.offset()
	return d.source[end-len(value) : end], end - len(value), err
}

func (d *document) add(offset int, edits []edit) {
	if len(edits) > cap(d.edits)-len(d.edits) {
		d.edits = slices.Grow(d.edits, len(d.edits)+len(edits)) // append would grow it more often
	}
	for _, e := range edits {
		e.start, e.end = e.start+offset, e.end+offset
		d.edits = append(d.edits, e)
	}
}

func (w *walker) array(d *document, key *key) error {
	_, err := d.decoder.ReadToken()
	row, isContent := w.startRow(d, key.text), w.isAt("content")
	blocks, typed := 0, w.content.typed
	w.path = append(w.path, step{inArray: true})
	for i := 0; err == nil && d.decoder.PeekKind() != ']'; i++ {
		w.path[len(w.path)-1].isFirst, d.last = i == 0, scalar{}
		err = w.value(d, w.cellKey(&row, i, key))
		row.note(d.last)
		blocks++
	}
	if isContent && w.content.typed-typed == blocks {
		w.content.end, w.content.isEmpty = d.offset(), blocks == 0
	}
	row.end(d)
	d.last = scalar{}
	w.path = w.path[:len(w.path)-1]
	if err == nil {
		_, err = d.decoder.ReadToken()
	}
	return err
}

func (w *walker) object(d *document, own *key) error {
	if _, err := d.decoder.ReadToken(); err != nil {
		return err
	}
	var masked map[string]int // how often each masked key has occurred
	wasExempt, record, headings := w.exempt, record{name: own.text}, d.headings
	for d.decoder.PeekKind() != '}' {
		raw, start, err := d.scalar()
		if err != nil {
			return err
		}
		inner := raw[1 : len(raw)-1]
		key, reported := w.keyFor(unescape(inner)), w.reported
		if edits := w.keyEdits(key); len(edits) > 0 {
			if masked == nil {
				masked = map[string]int{}
			}
			// Two keys with one mask must stay two keys.
			name := apply(key.text, edits)
			masked[name]++
			if masked[name] > 1 {
				edits[len(edits)-1].mask += "#" + strconv.Itoa(masked[name])
			}
			locateEscaped(inner, edits)
			d.add(start+1, edits)
		}
		w.path = append(w.path, step{key: key.text})
		w.exempt = wasExempt || w.isExempt()
		if w.reported > reported {
			w.path[len(w.path)-1].key = "*" // a finding must not show it
		}
		if key.text == "type" && w.isAt("content", "", "type") {
			w.content.typed++
		}
		err = w.member(d, &record, key)
		w.path, w.exempt = w.path[:len(w.path)-1], wasExempt
		if err != nil {
			return err
		}
	}
	w.endRecord(d, &record)
	d.last, d.headings = scalar{}, headings
	_, err := d.decoder.ReadToken()
	return err
}
