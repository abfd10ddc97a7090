package facts

import (
	"cmp"

	"github.com/interlock/interlock/pdp/internal/naming"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/value"
)

// A suspect is an argument with no role that seems to be a path or a command.
type suspect struct {
	name  string
	kind  naming.Kind
	value value.Value // a string, or a collection with some
	// beside is the object that has it.
	beside value.Value
	// isDescribed says that the schema says so too.
	isDescribed bool
}

// find appends the suspects in a collection, at any depth.
func (n *argTree) find(found []suspect, v value.Value) []suspect {
	keys := v.Keys()
	for i, inner := range v.Values() {
		if !inner.IsString() && !inner.IsCollection() {
			continue
		}
		if keys == nil {
			if inner.IsCollection() {
				found = n.child(policy.Each).find(found, inner)
			}
			continue
		}
		name := keys[i].Str()
		own := n.child(name)
		if own != nil && own.hasRole || inner.Kind() == value.KindArray && own.child(policy.Each) != nil && own.child(policy.Each).hasRole {
			continue
		}
		if kind := own.kindOf(name); kind != naming.Other {
			found = append(found, suspect{name, kind, inner, v, own.described() == kind})
		}
		if inner.IsCollection() {
			found = own.find(found, inner)
		}
	}
	return found
}

// kindOf prefers the schema's word to a name that says little.
func (n *argTree) kindOf(name string) naming.Kind {
	known := nameOf(name)
	switch kind := known.kind; kind {
	case naming.Other:
		return cmp.Or(n.described(), known.loose)
	case naming.End:
		return cmp.Or(n.described(), kind)
	default:
		return kind
	}
}

// described returns what the schema says of a value, or of its elements.
func (n *argTree) described() naming.Kind {
	switch {
	case n == nil:
		return naming.Other
	case n.kind == naming.Other && n.element != nil:
		return n.element.kind
	default:
		return n.kind
	}
}
