package tomledit

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2/unstable"
)

func (d *Document) replace(path []string, s span, text string) error {
	if d.load(slices.Concat(d.text[:s.start], []byte(text), d.text[s.end:])) != nil {
		return fmt.Errorf("%s cannot be changed: a key on the way to it has another type", dotted(path))
	}
	return nil
}

// Set gives a key a string, a []string, a number or a boolean. It goes where its table's
// other keys are, or else under a new header at the end.
func (d *Document) Set(path []string, value any) error {
	if it, found := d.find(path); found && !it.isHeader() {
		return d.setValue(it, value)
	}
	table := path[:len(path)-1]
	pair := func(scope int) string { return dotted(path[scope:]) + " = " + literal(value) }
	for _, it := range slices.Backward(d.items) {
		switch {
		case it.kind == unstable.InlineTable && len(it.path) <= len(table) && slices.Equal(it.path, table[:len(it.path)]):
			return d.addInline(path, value)
		case it.inline:
		case it.isHeader() && slices.Equal(it.path, table):
			end := d.lineEnd(it.end)
			return d.replace(path, span{end, end}, d.newline()+pair(len(table)))
		case !it.isHeader() && it.scope <= len(table) && it.isBelow(table):
			end := d.lineEnd(it.end)
			return d.replace(path, span{end, end}, d.newline()+d.indentAt(it.start)+pair(it.scope))
		}
	}
	if len(table) == 0 {
		return d.replace(path, span{}, pair(0)+d.newline())
	}
	section := "[" + dotted(table) + "]" + d.newline() + pair(len(table))
	switch {
	case len(d.text) == 0:
		section += d.newline()
	case bytes.HasSuffix(d.text, []byte("\n")):
		section = d.newline() + section + d.newline()
	default:
		section = d.newline() + d.newline() + section
	}
	return d.replace(path, span{len(d.text), len(d.text)}, section)
}

// addInline adds a key to the innermost table in braces that is on its path.
func (d *Document) addInline(path []string, value any) error {
	var table item
	for n := len(path) - 1; table.kind != unstable.InlineTable; n-- {
		table, _ = d.find(path[:n])
	}
	pair := dotted(path[len(table.path):]) + " = " + literal(value)
	for _, it := range slices.Backward(d.items) {
		if it.inline && it.scope == len(table.path) && it.isBelow(table.path) {
			return d.replace(path, span{it.end, it.end}, ", "+pair)
		}
	}
	return d.replace(path, span{table.value.start + 1, table.value.start + 1}, pair)
}

// setValue leaves the elements that two arrays of strings share at their ends as they are written.
func (d *Document) setValue(it item, value any) error {
	words, isList := value.([]string)
	old, _ := d.Get(it.path...).([]any)
	if !isList || len(old) == 0 || len(words) == 0 || len(old) != len(it.elements) {
		if !isList && d.Get(it.path...) == value {
			return nil
		}
		return d.replace(it.path, it.value, literal(value))
	}
	var head, tail int
	for tail < min(len(old), len(words)) && old[len(old)-1-tail] == words[len(words)-1-tail] {
		tail++
	}
	for head+tail < min(len(old), len(words)) && old[head] == words[head] {
		head++
	}
	comma := ", "
	if first := it.elements[0].start; d.lineStart(first) > it.value.start {
		comma = "," + d.newline() + d.indentAt(first)
	}
	var gone span
	var added string
	if tail > 0 {
		gone = span{it.elements[head].start, it.elements[len(old)-tail].start}
	} else {
		gone = span{it.elements[0].start, it.elements[len(old)-1].end}
		head = 0
	}
	for _, word := range words[head : len(words)-tail] {
		added += quote(word) + comma
	}
	if tail == 0 {
		added = strings.TrimSuffix(added, comma)
	}
	return d.replace(it.path, gone, d.comments(gone, it.elements)+added)
}

// comments returns those between the elements in a span, each with a line break.
func (d *Document) comments(s span, elements []span) (kept string) {
	for i := 1; i < len(elements); i++ {
		if gap := (span{elements[i-1].end, elements[i].start}); s.start <= gap.start && gap.end <= s.end {
			for _, remark := range comment.FindAll(d.text[gap.start:gap.end], -1) {
				kept += string(remark) + d.newline() + d.indentAt(s.start)
			}
		}
	}
	return kept
}

// Delete removes a key, or a table with all that is in it. Comments stay.
func (d *Document) Delete(path ...string) error {
	for {
		last := -1
		for i, it := range d.items {
			if it.isBelow(path) {
				last = i
			}
		}
		if last < 0 {
			return nil
		}
		if err := d.replace(path, d.extent(d.items[last]), ""); err != nil {
			return err
		}
	}
}

// extent returns an item with its comma, or with its line if no comment is on that.
func (d *Document) extent(it item) span {
	if it.inline {
		if before := bytes.TrimRight(d.text[:it.start], " \t"); bytes.HasSuffix(before, []byte(",")) {
			return span{len(before) - 1, it.end}
		}
		return span{it.start, it.end + len(nextComma.Find(d.text[it.end:]))}
	}
	end := d.lineEnd(it.end)
	if n := bytes.IndexByte(d.text[it.end:end], '#'); n >= 0 {
		return span{it.start, it.end + n}
	}
	before := trimLineBreak(d.text[:d.lineStart(it.start)])
	if it.isHeader() {
		before = trimLineBreak(before) // a blank line
	}
	if len(before) == 0 {
		return span{0, min(end+len(d.newline()), len(d.text))}
	}
	return span{len(before), end}
}

func trimLineBreak(text []byte) []byte {
	return bytes.TrimSuffix(bytes.TrimSuffix(text, []byte("\n")), []byte("\r"))
}

var (
	bareKey   = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)
	comment   = regexp.MustCompile(`#[^\r\n]*`)
	nextComma = regexp.MustCompile(`^\s*,[ \t]*`)
)

func dotted(path []string) string {
	names := slices.Clone(path)
	for i, name := range names {
		if !bareKey.MatchString(name) {
			names[i] = quote(name)
		}
	}
	return strings.Join(names, ".")
}

func literal(value any) string {
	switch value := value.(type) {
	case string:
		return quote(value)
	case []string:
		quoted := make([]string, len(value))
		for i, word := range value {
			quoted[i] = quote(word)
		}
		return "[" + strings.Join(quoted, ", ") + "]"
	default:
		return fmt.Sprint(value)
	}
}

func quote(text string) string {
	var b strings.Builder
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			b.WriteString(`\` + string(r))
		case unicode.IsControl(r):
			fmt.Fprintf(&b, `\u%04X`, r)
		default:
			b.WriteRune(r)
		}
	}
	return `"` + b.String() + `"`
}
