package compiler

import (
	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/interlock/interlock/pdp/internal/value"
)

// The operations in this file are shared by the partial evaluator and the
// machine. Each reports whether it is sure that OPA gives the same answer.

// lookup returns source[key], which may be undefined.
func lookup(source, key value.Value) (found value.Value, sure bool) {
	if source.Kind() == value.KindArray {
		switch key.Kind() {
		case value.KindInt:
			if at := key.Int(); at >= 0 && at < int64(source.Len()) {
				found = source.Values()[at]
			}
			return found, true
		case value.KindDecimal:
			_, isIndex := key.Term().Value.(ast.Number).Int()
			return found, !isIndex
		default:
			// OPA's store reads data.list["0"] as data.list[0].
			return found, source.Mark() != value.DataMark || !key.IsString()
		}
	}
	at := source.Find(key)
	switch {
	case at < 0:
		// OPA's store reads data.object[1] as data.object["1"].
		return found, source.Mark() != value.DataMark || !key.IsNumber()
	case key.IsString() && source.Kind() == value.KindObject:
		return source.At(at), true
	case key.IsString():
		return key, true
	case source.Kind() == value.KindSet:
		// OPA may run a rule's body on the key as the caller spelled it.
		return key, value.Same(key, source.Values()[at])
	default:
		return source.Values()[at], value.Same(key, source.Keys()[at])
	}
}

// put adds an entry to an object or a member to a set. If the key is there
// with another value, that is a conflict. If it is there in another spelling,
// such as 1.0 for 1, the one that OPA keeps depends on its order of evaluation.
func put(arena *value.Arena, collection, key, val value.Value) (sure bool) {
	at := arena.Put(collection, key, val)
	switch {
	case at < 0:
		return true
	case collection.Kind() == value.KindSet:
		return value.Same(collection.Values()[at], key)
	default:
		return value.Same(collection.Keys()[at], key) && value.Same(collection.Values()[at], val)
	}
}

// replace returns a copy of document with the value at a path replaced.
func replace(document value.Value, path []value.Value, replacement value.Value) (replaced value.Value, sure bool) {
	if len(path) == 0 {
		return replacement, true
	}
	inner, sure := replace(document.Field(path[0].Str()), path[1:], replacement)
	replaced = document.With(path[0], inner)
	replaced.SetMark(document.Mark())
	// In the data document, OPA can still reach the elements of an array that
	// the path has passed through.
	return replaced, sure && (document.Mark() != value.DataMark || document.Kind() == value.KindObject)
}
