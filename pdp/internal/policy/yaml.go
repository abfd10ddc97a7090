package policy

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/interlock/interlock/internal/suggest"
	"github.com/interlock/interlock/pdp/internal/yamlfault"
)

// A reader takes typed values from a YAML or JSON file, and collects every
// mistake with its line.
type reader struct {
	file   string
	errs   []error
	merges int
}

// A field is a key and its value.
type field struct {
	name      string
	key, node *yaml.Node
}

// A located is text with its file and line.
type located struct{ text, location string }

func (l located) errorf(format string, args ...any) error {
	return fmt.Errorf("%s: %q: %s", l.location, l.text, fmt.Sprintf(format, args...))
}

// document returns the file's content, which is null if it has none.
func (r *reader) document(text string) (field, error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	root := field{name: "the file", node: &yaml.Node{Tag: "!!null"}}
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, yamlfault.InList(r.file, text, root.node)
		case err != nil:
			return root, yamlfault.Explain(r.file, text, err)
		case isNull(document.Content[0]):
		case !isNull(root.node):
			return root, fmt.Errorf("%s:%d: a second YAML document would be ignored: remove the ---", r.file, document.Line)
		default:
			root.node = document.Content[0]
		}
	}
}

func isNull(n *yaml.Node) bool { return n.ShortTag() == "!!null" }

func unalias(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func (r *reader) location(n *yaml.Node) string { return fmt.Sprintf("%s:%d", r.file, n.Line) }

func (r *reader) errorf(n *yaml.Node, format string, args ...any) {
	r.errs = append(r.errs, fmt.Errorf("%s: %s", r.location(n), fmt.Sprintf(format, args...)))
}

// maxMerges stops a mapping that merges itself.
const maxMerges = 100_000

// fields returns the entries of a mapping. Null counts as an empty one.
func (r *reader) fields(f field) []field {
	if f.node.Kind != yaml.MappingNode {
		if !isNull(f.node) {
			r.errorf(f.node, "%s must be a mapping of keys to values", f.name)
		}
		return nil
	}
	var fields, merged []field
	lines := map[string]int{}
	for pair := range slices.Chunk(f.node.Content, 2) {
		key, node := unalias(pair[0]), unalias(pair[1])
		if first, ok := lines[key.Value]; ok {
			r.errorf(key, "%q is already set on line %d", key.Value, first)
		} else if key.ShortTag() != "!!merge" {
			fields = append(fields, field{key.Value, key, node})
		} else {
			merged = r.merge(key, node)
		}
		lines[key.Value] = key.Line
	}
	return append(fields, slices.DeleteFunc(merged, func(m field) bool { return lines[m.name] != 0 })...)
}

// merge returns the entries that a << brings in.
func (r *reader) merge(key, node *yaml.Node) []field {
	r.merges++
	if r.merges <= maxMerges {
		return r.fields(field{name: "<<", node: node})
	}
	if r.merges == maxMerges+1 {
		r.errorf(key, "too many merges")
	}
	return nil
}

// keys says how to read each key that a mapping may have.
type keys map[string]func(field)

func (r *reader) mapping(f field, known keys) {
	for _, entry := range r.fields(f) {
		if read := known[entry.name]; read != nil {
			read(entry)
		} else {
			nearest := suggest.Nearest(entry.name, slices.Collect(maps.Keys(known)))
			r.errorf(entry.key, "unknown key %q (did you mean %q?)", entry.name, nearest)
		}
	}
}

// choice reads one of a few words, in any letter case.
func (r *reader) choice(f field, words ...string) string {
	word := strings.ToLower(strings.TrimSpace(f.node.Value))
	if !slices.Contains(words, word) {
		r.errorf(f.node, "%s must be one of %s, not %q", f.name, strings.Join(words, ", "), f.node.Value)
	}
	return word
}

func (r *reader) boolean(f field) bool {
	var b bool
	if isNull(f.node) || f.node.Decode(&b) != nil {
		r.errorf(f.node, "%s must be true or false, not %q", f.name, f.node.Value)
	}
	return b
}

func (r *reader) count(f field, unit string) int64 {
	var n int64
	octal := len(f.node.Value) > 1 && f.node.Value[0] == '0' // to some readers of YAML
	if f.node.ShortTag() != "!!int" || f.node.Decode(&n) != nil || n < 0 || octal {
		r.errorf(f.node, "%s must be a whole number of %s, with no quotes, unit or leading 0, not %q", f.name, unit, f.node.Value)
	}
	return n
}

func (r *reader) upTo(f field, unit string, most int64) int64 {
	before := len(r.errs)
	n := r.count(f, unit)
	if len(r.errs) == before && (n < 1 || n > most) {
		r.errorf(f.node, "%s must be from 1 to %d, not %d", f.name, most, n)
	}
	return n
}

// texts reads a list. Null counts as an empty one.
func (r *reader) texts(f field) []located {
	if f.node.Kind != yaml.SequenceNode && (!isNull(f.node) || f.node.Value == "~") {
		r.errorf(f.node, "%s must be a list, such as [a, b]", f.name)
		return nil
	}
	var texts []located
	for _, item := range f.node.Content {
		// YAML reads a bare ~ as null, but here it can only mean the home folder.
		node := unalias(item)
		if text := strings.TrimSpace(node.Value); text == "" || isNull(node) && text != "~" {
			r.errorf(item, "each entry of %s must be a piece of text", f.name)
		} else {
			texts = append(texts, located{text, r.location(item)})
		}
	}
	return texts
}
