package sensitive

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/interlock/interlock/internal/large"
)

// An edit puts a mask in place of a span of bytes.
type edit struct {
	start, end int
	mask, kind string
}

// apply takes edits that are in order and apart.
func apply(text string, edits []edit) string {
	if len(edits) == 0 {
		return text
	}
	large.Sweep(len(text)) // the readings of it that were scanned
	size, done := len(text), 0
	for _, e := range edits {
		size += len(e.mask) - (e.end - e.start)
	}
	var out strings.Builder
	out.Grow(size)
	for _, e := range edits {
		out.WriteString(text[done:e.start])
		out.WriteString(e.mask)
		done = e.end
	}
	out.WriteString(text[done:])
	return out.String()
}

// merge puts edits in order and joins those that overlap. Other masks show a part
// of their value, so a placeholder takes their place.
func merge(edits []edit) []edit {
	slices.SortFunc(edits, func(a, b edit) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	merged := edits[:0]
	for _, e := range edits {
		if len(merged) == 0 || e.start >= merged[len(merged)-1].end {
			merged = append(merged, e)
			continue
		}
		last := &merged[len(merged)-1]
		last.end = max(last.end, e.end)
		if isPlaceholder(e.mask) && !isPlaceholder(last.mask) {
			last.mask, last.kind = e.mask, e.kind
		}
	}
	return merged
}

// A reading finds the first character, from a position on, that stands for
// another: r, or nothing if r is dropped. After the last, at is len(text).
type reading func(text string, from int) (at, size int, r rune)

const dropped = -1

// read returns text as it is read. It copies only if something changes.
func (next reading) read(text string) string {
	at, size, r := next(text, 0)
	if at == len(text) {
		return text
	}
	var out strings.Builder
	out.Grow(len(text))
	done := 0
	for ; at < len(text); at, size, r = next(text, done) {
		out.WriteString(text[done:at])
		if r >= utf8.RuneSelf {
			out.WriteRune(r)
		} else if r != dropped {
			out.WriteByte(byte(r))
		}
		done = at + size
	}
	out.WriteString(text[done:])
	return out.String()
}

// locate moves edits, in order and apart, from read(text) to the same characters
// of text. Reading again costs less than keeping a map for the rare text that
// needs one.
func (next reading) locate(text string, edits []edit) {
	if len(edits) == 0 {
		return
	}
	at, size, r := next(text, 0)
	shift := 0
	move := func(offset int, isStart bool) int {
		for at < len(text) && (at < offset+shift || at == offset+shift && isStart && r == dropped) {
			shift += size - max(utf8.RuneLen(r), 0)
			at, size, r = next(text, at+size)
		}
		return offset + shift
	}
	for i := range edits {
		edits[i].start = move(edits[i].start, true)
		edits[i].end = move(edits[i].end, false)
	}
}
