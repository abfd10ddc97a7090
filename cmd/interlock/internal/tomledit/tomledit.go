// Package tomledit changes TOML, and keeps all else as it was written.
package tomledit

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/interlock/interlock/internal/bom"
)

// A Document is a TOML text. It is parsed again after each change, so it is always valid.
type Document struct {
	bom, text []byte
	values    map[string]any
	items     []item
}

// An item is a table's header, or a key with its value, at any depth.
type item struct {
	path []string
	// scope is how much of the path comes from the table around a key.
	scope int
	// inline says that this table is in braces.
	inline bool
	kind   unstable.Kind // of the value, or of the header
	span
	value    span
	elements []span // of an array of strings
}

type span struct{ start, end int }

func spanOf(n *unstable.Node) span { return span{int(n.Raw.Offset), int(n.Raw.Offset + n.Raw.Length)} }

func (i item) isHeader() bool { return i.kind == unstable.Table || i.kind == unstable.ArrayTable }

func (i item) isBelow(path []string) bool {
	return len(i.path) >= len(path) && slices.Equal(i.path[:len(path)], path)
}

// Parse returns errors that quote nothing of the text, which may hold secrets.
func Parse(text []byte) (*Document, error) {
	if !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return nil, errors.New("it is not UTF-8, which clients expect: save it in that encoding")
	}
	body := bom.TrimBytes(text)
	d := &Document{bom: text[:len(text)-len(body)]}
	return d, d.load(body)
}

func (d *Document) load(text []byte) error {
	var values map[string]any
	if err := toml.Unmarshal(text, &values); err != nil {
		if located, ok := errors.AsType[*toml.DecodeError](err); ok {
			line, column := located.Position()
			return fmt.Errorf("line %d, column %d: this is not valid TOML", line, column)
		}
		return err
	}
	*d = Document{bom: d.bom, text: text, values: values}
	var parser unstable.Parser
	var table []string
	for parser.Reset(text); parser.NextExpression(); {
		n := parser.Expression()
		if n.Kind == unstable.KeyValue {
			d.addKey(n, table, false)
			continue
		}
		var key span
		table, key = keyOf(n)
		d.items = append(d.items, item{path: table, kind: n.Kind, span: span{d.lineStart(key.start), key.end}})
	}
	return parser.Error()
}

func keyOf(n *unstable.Node) (names []string, at span) {
	for parts := n.Key(); parts.Next(); {
		if names == nil {
			at.start = spanOf(parts.Node()).start
		}
		at.end = spanOf(parts.Node()).end
		names = append(names, string(parts.Node().Data))
	}
	return names, at
}

func (d *Document) addKey(n *unstable.Node, table []string, inline bool) {
	names, key := keyOf(n)
	it := item{path: slices.Concat(table, names), scope: len(table), inline: inline, kind: n.Value().Kind, span: spanOf(n)}
	it.value = span{it.end - len(bytes.TrimLeft(d.text[key.end:it.end], " \t=")), it.end}
	for children := n.Value().Children(); children.Next(); {
		switch child := children.Node(); child.Kind {
		case unstable.KeyValue:
			d.addKey(child, it.path, true)
		case unstable.String:
			it.elements = append(it.elements, spanOf(child))
		}
	}
	d.items = append(d.items, it)
}

// Pack returns the text with its changes.
func (d *Document) Pack() []byte { return append(append([]byte{}, d.bom...), d.text...) }

// Get returns the value under a path, or nil. A table is a map[string]any, and an array a []any.
func (d *Document) Get(path ...string) any {
	var v any = d.values
	for _, name := range path {
		table, _ := v.(map[string]any)
		v = table[name]
	}
	return v
}

// Keys returns those of the table under a path, in the order of the text.
func (d *Document) Keys(path ...string) (keys []string) {
	for _, it := range d.items {
		if len(it.path) > len(path) && it.isBelow(path) && !slices.Contains(keys, it.path[len(path)]) {
			keys = append(keys, it.path[len(path)])
		}
	}
	return keys
}

// Line returns the first that sets anything under a path.
func (d *Document) Line(path ...string) int {
	for _, it := range d.items {
		if it.isBelow(path) {
			return 1 + bytes.Count(d.text[:it.start], []byte("\n"))
		}
	}
	return 0
}

func (d *Document) find(path []string) (item, bool) {
	i := slices.IndexFunc(d.items, func(it item) bool { return slices.Equal(it.path, path) })
	if i < 0 {
		return item{}, false
	}
	return d.items[i], true
}

func (d *Document) lineStart(at int) int { return bytes.LastIndexByte(d.text[:at], '\n') + 1 }

// lineEnd returns where the line break after a place starts.
func (d *Document) lineEnd(at int) int {
	if n := bytes.IndexAny(d.text[at:], "\r\n"); n >= 0 {
		return at + n
	}
	return len(d.text)
}

func (d *Document) indentAt(at int) string {
	line := string(d.text[d.lineStart(at):at])
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

func (d *Document) newline() string {
	if bytes.Contains(d.text, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}
