package sensitive

import (
	"slices"
	"strings"
)

// In JSON too, a value's name may be elsewhere than in its key: in another member of
// its object, in the key of that object, or in a list of headings.

// A record is what an object says of its member for a value.
type record struct {
	name string
	// The rest is of a value that has come before its name may have, and in which nothing was found.
	value       scalar
	key, usedAs string
	edit        int // where its edits belong among the document's
}

// isTelling reports whether a name says that its value is sensitive.
func (w *walker) isTelling(name string) bool {
	return w.detector.secrets && namingOf(name) != notSecret || (w.detector.phones || w.detector.cards) && labelOfKey(name).isSensitive()
}

// member reads the value of a key.
func (w *walker) member(d *document, r *record, key *key) error {
	part, name := key.part, key
	if part == valuePart && r.name != "" && w.isTelling(r.name) && !w.isTelling(key.text) {
		name = w.keyFor(r.name)
	}
	reported := w.reported
	err := w.value(d, name)
	if part == otherPart && d.last.raw != "true" {
		return err
	}
	switch text := d.last.text(); {
	case part == valuePart && w.reported == reported && !w.exempt && len(d.last.raw) >= len(`"1234"`):
		r.value, r.key, r.usedAs, r.edit = d.last, w.path[len(w.path)-1].key, r.name, len(d.edits)
	case part == namePart && text == "SecureString", d.last.raw == "true" && slices.Contains(secretFlags, key.text):
		r.name = "password"
	case part == namePart && len(text) <= longValue && r.name != "password" && (keyNaming(text) != notSecret || labelEndings.has(text, len(text))) && w.isTelling(text):
		r.name = text
	}
	return err
}

// secretFlags are the members by which Terraform and the services for CI mark a secret.
var secretFlags = []string{"sensitive", "secret", "isSecret", "secured", "masked"}

// endRecord looks again at a value whose name has come after it.
func (w *walker) endRecord(d *document, r *record) {
	if r.value.raw == "" || r.name == r.usedAs || !w.isTelling(r.name) {
		return
	}
	inspects := w.inspects
	w.path, w.inspects = append(w.path, step{key: r.key}), false
	later := slices.Clone(d.edits[r.edit:])
	d.edits = d.edits[:r.edit]
	d.add(r.value.start, w.scalar(r.value.raw, w.keyFor(r.name)))
	d.edits = append(d.edits, later...)
	w.path, w.inspects = w.path[:len(w.path)-1], inspects
}

// A row is an array that may be part of a table, as in {"columns": […], "rows": [[…]]}.
type row struct {
	headings []string // those that it is below
	cells    []string // its own, if it may be the headings
	mayHead  bool
	option   string // the last element, if it is one such as --password
}

func (w *walker) startRow(d *document, key string) row {
	isNested := len(w.path) > 0 && w.path[len(w.path)-1].inArray
	isFirst := isNested && w.path[len(w.path)-1].isFirst
	switch {
	case isNested && d.headings != nil:
		return row{headings: d.headings}
	case isFirst, key == "columns", key == "headers", key == "header", key == "fields":
		return row{mayHead: true}
	}
	return row{}
}

func (w *walker) cellKey(r *row, i int, own *key) *key {
	switch {
	case i < len(r.headings):
		return w.keyFor(r.headings[i])
	case r.option != "":
		return w.keyFor(r.option)
	}
	return own
}

func (r *row) note(cell scalar) {
	const mostColumns = 256
	r.option = ""
	if strings.HasPrefix(cell.text(), "--") && !strings.Contains(cell.text(), "=") {
		r.option = cell.text()
	}
	if r.mayHead = r.mayHead && cell.text() != "" && len(r.cells) < mostColumns; r.mayHead {
		r.cells = append(r.cells, cell.text())
	}
}

// end takes a list of pairs, such as a request's headers, for no table.
func (r *row) end(d *document) {
	if r.mayHead && (len(r.cells) > 2 || len(r.cells) == 2 && namingOf(r.cells[0]) == notSecret) {
		d.headings = r.cells
	}
}
