package programs

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/interlock/interlock/internal/suggest"
)

// An Error is a mistake in an entry.
type Error struct {
	Node    *yaml.Node
	Message string
}

func (e *Error) Error() string { return e.Message }

func errorAt(node *yaml.Node, format string, args ...any) error {
	return &Error{node, fmt.Sprintf(format, args...)}
}

// decode is [yaml.Node.Decode], but refuses unknown keys and values of the wrong shape, with their place.
func decode(node *yaml.Node, into any) error {
	if err := checkShape(node, reflect.TypeOf(into), "a program's entry"); err != nil {
		return err
	}
	err := node.Decode(into)
	if placed := new(Error); err != nil && !errors.As(err, &placed) {
		return errorAt(node, "%v", err)
	}
	return err
}

func checkShape(node *yaml.Node, t reflect.Type, name string) error {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return checkShape(node, t.Elem(), name)
	case kind == reflect.Slice:
		if node.Kind != yaml.SequenceNode {
			return errorAt(node, "%s must be a list", name)
		}
		for _, item := range node.Content {
			if err := checkShape(item, t.Elem(), "each entry of "+name); err != nil {
				return err
			}
		}
	case kind == reflect.Map || kind == reflect.Struct && t != reflect.TypeFor[Pattern]():
		return checkMapping(node, t, name)
	case node.Kind != yaml.ScalarNode:
		return errorAt(node, "%s must be one value: write several words with spaces between them", name)
	}
	return nil
}

func checkMapping(node *yaml.Node, t reflect.Type, name string) error {
	if node.Kind != yaml.MappingNode {
		return errorAt(node, "%s must be a mapping, such as {}", name)
	}
	for pair := range slices.Chunk(node.Content, 2) {
		inner, err := typeAt(t, pair[0])
		if err == nil {
			err = checkShape(pair[1], inner, pair[0].Value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func typeAt(t reflect.Type, key *yaml.Node) (reflect.Type, error) {
	if t.Kind() == reflect.Map {
		return t.Elem(), nil
	}
	types := map[string]reflect.Type{}
	for _, field := range reflect.VisibleFields(t) {
		if !field.Anonymous {
			types[field.Tag.Get("yaml")] = field.Type
		}
	}
	if types[key.Value] == nil {
		return nil, errorAt(key, "unknown key %q (did you mean %q?)", key.Value, suggest.Nearest(key.Value, slices.Collect(maps.Keys(types))))
	}
	return types[key.Value], nil
}
