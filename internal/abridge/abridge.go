// Package abridge shortens texts and JSON for people to read. An ellipsis marks each cut.
package abridge

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

const (
	mark = "…"
	// least is the room in which a member still says something.
	least = 24
	// maxDepth bounds how often a text is read. A value below it is cut as one text.
	maxDepth = 16
)

// lenient reads the arguments of calls that were refused as invalid, too.
var lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// Text keeps the first bytes of a text, and then the mark if there were more.
func Text(text string, most int) string {
	if len(text) <= most {
		return text
	}
	return strings.ToValidUTF8(text[:most], "") + mark
}

// JSON returns a text that fits as it is, and any other as JSON of about most bytes. The members of
// an object or array share its room, so that a long one costs no short one its place. If there are too
// many, an object keeps its shortest and an array its first. What is not JSON is cut as a [Text].
func JSON(text string, most int) string {
	if len(text) <= most {
		return text
	}
	if value := jsontext.Value(text); value.Compact(lenient...) == nil {
		return string(appendValue(nil, value, most, maxDepth))
	}
	return Text(text, most)
}

func appendValue(out []byte, value jsontext.Value, room, depth int) []byte {
	switch kind := value.Kind(); {
	case len(value) <= room:
		return append(out, value...)
	case kind == '"':
		return appendString(out, value, room)
	case depth > 0 && (kind == '{' || kind == '['):
		return appendMembers(out, value, room, depth-1)
	default: // a number that is cut must not pass for one
		quoted, _ := jsontext.AppendQuote(nil, value[:max(room, 0)]) // half a character is replaced, and then cut off
		return appendString(out, quoted, room)
	}
}

// appendString cuts a quoted string between two characters.
func appendString(out []byte, quoted jsontext.Value, room int) []byte {
	const end = mark + `"`
	for n := max(1, min(room-len(end), len(quoted)-1)); ; n-- {
		if cut := slices.Concat(quoted[:n], jsontext.Value(end)); n == 1 || cut.IsValid() {
			return append(out, cut...)
		}
	}
}

type member struct {
	place       int
	name, value jsontext.Value // an array's have no name
	room        int            // with its comma
}

func (m member) size() int {
	if m.name == nil {
		return len(m.value) + len(",")
	}
	return len(m.name) + len(m.value) + len(":,")
}

func bySize(a, b member) int  { return cmp.Or(cmp.Compare(a.size(), b.size()), byPlace(a, b)) }
func byPlace(a, b member) int { return cmp.Compare(a.place, b.place) }

func appendMembers(out []byte, value jsontext.Value, room, depth int) []byte {
	more := `"` + mark + `"`
	if value.Kind() == '{' {
		more += ":" + more
	}
	members, count := membersOf(value, max(room, 1))
	if len(fitting(members, room-1)) < count {
		room -= len(more) + 1
	}
	members = fitting(members, room-1)
	share(members, room-1)
	out = append(out, value[0])
	for _, m := range members {
		start := len(out)
		if m.name != nil {
			out = append(appendValue(out, m.name, max(m.room/2, m.room-len(m.value)-len(":,")), 0), ':')
		}
		out = append(appendValue(out, m.value, m.room-(len(out)-start)-len(","), depth), ',')
	}
	if len(members) < count {
		out = append(out, more+","...)
	}
	return append(out[:len(out)-1], value[len(value)-1])
}

// membersOf counts the members of a valid, compact value, and returns at least the best n, the best first.
func membersOf(value jsontext.Value, n int) (best []member, count int) {
	order := byPlace
	if value.Kind() == '{' {
		order = bySize
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value), lenient...)
	_, _ = decoder.ReadToken() // it is valid
	next := func() jsontext.Value {
		read, _ := decoder.ReadValue()
		end := int(decoder.InputOffset())
		return value[end-len(read) : end] // what was read lasts only until the next call
	}
	for ; decoder.InputOffset() < int64(len(value)-1); count++ {
		m := member{place: count}
		if value.Kind() == '{' {
			m.name = next()
		}
		m.value = next()
		if best = append(best, m); len(best) == 2*n {
			slices.SortFunc(best, order)
			best = best[:n]
		}
	}
	slices.SortFunc(best, order)
	return best, count
}

// fitting returns as many of the first members as can each have the least room.
func fitting(members []member, room int) []member {
	for i, m := range members {
		room -= min(m.size(), least+min(len(m.name), least))
		if room < 0 {
			return members[:i]
		}
	}
	return members
}

// share gives the short members all that they need, and the others equal parts of the rest. It leaves them in their places.
func share(members []member, room int) {
	slices.SortFunc(members, bySize)
	for i := range members {
		members[i].room = min(members[i].size(), room/(len(members)-i))
		room -= members[i].room
	}
	slices.SortFunc(members, byPlace)
}
