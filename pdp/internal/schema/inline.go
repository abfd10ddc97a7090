package schema

import (
	"strings"

	"github.com/interlock/interlock/pdp/internal/value"
)

// Inline returns a schema in which each $ref to a part of it has that part under allOf. It is
// for finding the names in a schema, so it stops at a loop's second turn, and at a size.
func Inline(document value.Value) value.Value {
	const mostParts = 10_000
	in := inliner{document: document, open: map[string]int{}, room: mostParts}
	return in.inline(document)
}

type inliner struct {
	document value.Value
	open     map[string]int // how many times each reference is being followed
	room     int
}

func (in *inliner) inline(v value.Value) value.Value {
	if !v.IsCollection() {
		return v
	}
	if len(in.open) > 0 {
		in.room--
	}
	copied := value.New(v.Kind())
	for i, inner := range v.Values() {
		if v.Kind() == value.KindArray {
			copied.Append(in.inline(inner))
		} else if key := v.Keys()[i]; !key.Is("$defs") && !key.Is("definitions") || v != in.document {
			copied.Put(key, in.inline(inner))
		}
	}
	ref := v.Field("$ref").Str()
	if !strings.HasPrefix(ref, "#") || in.open[ref] == 2 || in.room <= 0 {
		return copied
	}
	in.open[ref]++
	target := in.inline(in.lookUp(ref))
	in.open[ref]--
	if in.open[ref] == 0 {
		delete(in.open, ref)
	}
	if !target.Defined() {
		return copied
	}
	return value.Object("allOf", value.Array(copied, target))
}

func (in *inliner) lookUp(ref string) value.Value {
	at, unescape := in.document, strings.NewReplacer("~1", "/", "~0", "~")
	for _, step := range strings.Split(ref, "/")[1:] {
		at = at.Field(unescape.Replace(step))
	}
	return at
}
