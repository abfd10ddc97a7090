package policy

import (
	"errors"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/interlock/interlock/pdp/internal/schema"
	"github.com/interlock/interlock/pdp/internal/value"
)

func (r *reader) schema(f field) *schema.Schema {
	if f.node.Kind != yaml.MappingNode {
		r.errorf(f.key, "schema must be a JSON Schema, such as {required: [to], properties: {to: {type: string}}}")
		return nil
	}
	before, room := len(r.errs), value.MaxValues/10
	document := r.json(f.node, 0, &room)
	if room < 0 {
		r.errorf(f.key, "the schema is too large, or holds itself")
	}
	if len(r.errs) > before {
		return nil
	}
	s, err := schema.Strict(document)
	if err != nil {
		at := f.key
		if fault, ok := errors.AsType[*schema.Fault](err); ok {
			at = descend(f.node, fault.Path)
		}
		r.errorf(at, "schema: %v", err)
	}
	return s
}

// json converts YAML, keeping numbers as they are written. It takes one from
// room for each value.
func (r *reader) json(n *yaml.Node, depth int, room *int) value.Value {
	*room--
	if depth > value.MaxDepth {
		*room = -1
	}
	n = unalias(n)
	switch {
	case *room < 0 || isNull(n):
		return value.Null()
	case n.Kind == yaml.MappingNode:
		object := value.New(value.KindObject)
		for _, f := range r.fields(field{node: n}) {
			object.Put(value.String(f.name), r.json(f.node, depth+1, room))
		}
		return object
	case n.Kind == yaml.SequenceNode:
		array := value.New(value.KindArray)
		for _, item := range n.Content {
			array.Append(r.json(item, depth+1, room))
		}
		return array
	case n.ShortTag() == "!!bool":
		return value.Bool(strings.EqualFold(n.Value, "true"))
	case n.ShortTag() == "!!int" || n.ShortTag() == "!!float":
		number, err := value.ParseJSON(n.Value)
		if err != nil {
			r.errorf(n, "write %s as a plain number, or in quotes if it is text", n.Value)
		}
		return number
	default:
		return value.String(n.Value)
	}
}

// descend returns the node at a path, or the nearest above it.
func descend(n *yaml.Node, path []string) *yaml.Node {
	for _, step := range path {
		children := unalias(n).Content
		for i, child := range children {
			if unalias(n).Kind == yaml.SequenceNode && strconv.Itoa(i) == step {
				n = child
				break
			}
			if unalias(n).Kind == yaml.MappingNode && i%2 == 0 && child.Value == step {
				n = children[i+1]
				break
			}
		}
	}
	return n
}
