package sensitive

import "strings"

const armour = "-----"

// privateKey masks the body of a key in PEM or OpenPGP armour. Either of its
// lines may be missing, as in the head or the tail of a file.
func (d *detector) privateKey(i int) {
	rest := d.s[i+len(armour):]
	isBegin := strings.HasPrefix(rest, "BEGIN ")
	if !isBegin && !strings.HasPrefix(rest, "END ") {
		return
	}
	title, _, closed := strings.Cut(rest[:min(len(rest), 48)], armour)
	if !closed || !strings.Contains(title, "PRIVATE KEY") {
		return
	}
	if !isBegin {
		end := spanBack(d.s, i, space|joiner)
		if start := max(d.keyLinesBefore(end), d.secretEnd); end-start >= minToken {
			d.secret(start, end)
		}
		return
	}
	start := span(d.s, i+len(title)+2*len(armour), space)
	size := strings.Index(d.s[start:], armour)
	if size >= 0 && strings.HasPrefix(strings.TrimLeft(d.s[start+size:], "-"), "END ") {
		if first, last := keyBody(d.s[start : start+size]); first < last {
			d.secret(start+first, start+last)
		}
	} else if end := d.keyLinesAfter(start); end-start >= minToken {
		d.secret(start, end)
	}
}

// keyBody returns the span of the base64 between two armour lines. Line numbers,
// a diff's marks or a program's quotes may be among it, if it has a full line.
func keyBody(text string) (first, last int) {
	const fullLine = 40
	plain := true
	first = len(text)
	for start := 0; start < len(text); start++ {
		end := span(text, start, alnum|base64ed)
		if end-start >= fullLine {
			first = min(first, start)
		}
		// The last line is short, but has whole groups of four, or a diff's plus too.
		if size := end - start; size >= fullLine || size >= 4 && first < start {
			last = end
		}
		plain = plain && (end == len(text) || classes[text[end]]&space != 0)
		start = end
	}
	if body := strings.TrimSpace(text); plain && len(body) >= 8 && (first < last || !strings.Contains(body, " ")) {
		return 0, len(body)
	}
	return first, last
}

// keyLinesAfter returns the end of the lines of base64 that start at i.
func (d *detector) keyLinesAfter(i int) (end int) {
	for end = i; ; {
		start := span(d.s, end, space)
		next := span(d.s, start, alnum|base64ed)
		if next-start < 16 {
			return end
		}
		end = next
	}
}

// keyLinesBefore returns the start of the lines of base64 that end at i. Only the
// last may be short.
func (d *detector) keyLinesBefore(i int) (start int) {
	for start = spanBack(d.s, i, alnum|base64ed); ; {
		end := spanBack(d.s, start, space)
		previous := spanBack(d.s, end, alnum|base64ed)
		if end-previous < 40 {
			return start
		}
		start = previous
	}
}
