package facts

import (
	"cmp"
	"strings"

	"github.com/interlock/interlock/pdp/internal/naming"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/value"
)

// An argTree is what a tool's roles and schemas say of one value in its arguments, and of
// those inside it. A nil tree says nothing.
type argTree struct {
	exact   map[string]*argTree
	folded  map[string]string // to the exact spelling
	element *argTree
	kind    naming.Kind // by its schema
	hasRole bool
}

func fold(key string) string {
	for i := range len(key) {
		if key[i] >= 0x80 {
			return strings.ToLower(strings.ToUpper(key))
		}
	}
	return strings.ToLower(key)
}

func newArgTree(args []policy.Arg) *argTree {
	root := new(argTree)
	for _, arg := range args {
		at := root
		for _, step := range arg.Steps {
			at = at.step(step)
		}
		at.hasRole = true
	}
	return root
}

func (n *argTree) step(key string) *argTree {
	if key == policy.Each {
		if n.element == nil {
			n.element = new(argTree)
		}
		return n.element
	}
	if n.exact == nil {
		n.exact, n.folded = map[string]*argTree{}, map[string]string{}
	}
	if n.exact[key] == nil {
		n.exact[key], n.folded[fold(key)] = new(argTree), key
	}
	return n.exact[key]
}

func (n *argTree) child(key string) *argTree {
	switch {
	case n == nil:
		return nil
	case key == policy.Each:
		return n.element
	default:
		return n.exact[key]
	}
}

// addSchema also reads the descriptions, which is slow, if withKinds is set.
func (n *argTree) addSchema(schema value.Value, withKinds bool) {
	if withKinds {
		n.kind = cmp.Or(naming.OfSchema(schema), n.kind)
	}
	properties := schema.Field("properties")
	for i, key := range properties.Keys() {
		n.step(key.Str()).addSchema(properties.Values()[i], withKinds)
	}
	if items := schema.Field("items"); items.Defined() {
		n.step(policy.Each).addSchema(items, withKinds)
	}
	for _, keyword := range []string{"anyOf", "oneOf", "allOf"} {
		for _, option := range schema.Field(keyword).Values() {
			n.addSchema(option, withKinds)
		}
	}
}

// misspelt returns a key in v that differs from a known one only in case. Some servers match
// keys without regard to case, so it could reach the tool without having been checked.
func (n *argTree) misspelt(v value.Value) (key, want string) {
	if v.Kind() == value.KindArray && n.element != nil {
		for _, element := range v.Values() {
			if key, want = n.element.misspelt(element); key != "" {
				return key, want
			}
		}
	}
	if n.exact == nil {
		return "", ""
	}
	for i, k := range v.Keys() {
		if inner := n.exact[k.Str()]; inner != nil {
			if key, want = inner.misspelt(v.Values()[i]); key != "" {
				return key, want
			}
			continue
		}
		if want, ok := n.folded[fold(k.Str())]; ok {
			return k.Str(), want
		}
	}
	return "", ""
}
