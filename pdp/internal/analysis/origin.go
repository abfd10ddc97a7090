package analysis

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/pdp/internal/value"
)

// Any is the step to every element of an array, a set or an object.
const Any = "\x01"

// A path is a row of steps, each with a NUL after it, so that paths compare with ==.
type path string

func pathOf(steps ...string) (p path) {
	for _, step := range steps {
		p += path(step + "\x00")
	}
	return p
}

func (p path) cut() (first string, rest path) {
	first, after, _ := strings.Cut(string(p), "\x00")
	return first, path(after)
}

func (p path) steps() []string { return strings.Split(strings.TrimSuffix(string(p), "\x00"), "\x00") }

// An origin says where a value, or a part of it, may come from.
type origin struct {
	// part is the path in the value. It is empty for the whole.
	part path
	// from is the path in the input or in the constant. With neither, nothing is known.
	from     path
	isInput  bool
	constant *value.Value
	// isKey says that it is a key of what is at from.
	isKey bool
}

// origins is all that a value may be or hold.
type origins []origin

var (
	unknown   = origins{{}}
	callInput = origins{{isInput: true}}
	toolName  = origin{isInput: true, from: pathOf("tool")}
)

func (o origin) isKnown() bool { return o.isInput || o.constant != nil }

func (all origins) distinct() (kept origins) {
	seen := map[origin]bool{}
	for _, o := range all {
		if !seen[o] {
			seen[o] = true
			kept = append(kept, o)
		}
	}
	return kept
}

// at returns what is one step inside the value.
func (all origins) at(step string) (inner origins) {
	for _, o := range all {
		switch {
		case o.part != "":
			first, rest := o.part.cut()
			if first != step && first != Any && step != Any {
				continue
			}
			o.part = rest
		case o.isKnown() && !o.isKey:
			o.from += pathOf(step)
		default:
			o = origin{}
		}
		inner = append(inner, o)
	}
	return inner
}

// inside returns a value that has this one at a path.
func (all origins) inside(steps ...string) origins {
	outer := slices.Clone(all)
	for i := range outer {
		outer[i].part = pathOf(steps...) + outer[i].part
	}
	return outer
}

// keys returns what the value's keys may be. Those of a set are its elements.
func (all origins) keys() (keys origins) {
	for _, o := range all {
		if o.part != "" || o.isKey {
			keys = append(keys, origins{o}.at(Any)...)
			o = origin{}
		}
		o.isKey = o.isKnown()
		keys = append(keys, o)
	}
	return keys
}

// texts returns the constant strings that the value may be, and whether it can be no other string.
func (all origins) texts() (texts []string, complete bool) {
	complete = true
	for _, o := range all {
		switch {
		case o.part != "":
		case o.constant == nil:
			complete = false
		default:
			texts = appendTexts(texts, *o.constant, o.from, o.isKey)
		}
	}
	return texts, complete
}

func appendTexts(texts []string, v value.Value, from path, isKey bool) []string {
	step, rest := from.cut()
	next := v.Values()
	switch {
	case from == "" && !isKey:
		if v.IsString() {
			texts = append(texts, v.Str())
		}
		return texts
	case from == "" && v.Kind() == value.KindArray:
		return texts
	case from == "":
		isKey = false
		if v.Kind() == value.KindObject {
			next = v.Keys()
		}
	case step != Any && v.Kind() == value.KindObject:
		next = []value.Value{v.Field(step)}
	}
	for _, inner := range next {
		texts = appendTexts(texts, inner, rest, isKey)
	}
	return texts
}
