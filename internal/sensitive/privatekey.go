package sensitive

import "strings"

const (
	armour   = "-----"
	fullLine = 40 // the fewest bytes of base64 in any line of a key but the last
)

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
		if lines := d.keyLines(i, -1); lines.end-max(lines.start, d.secretEnd) >= minToken {
			d.secret(max(lines.start, d.secretEnd), lines.end)
		}
		return
	}
	start := span(d.s, i+len(title)+2*len(armour), space)
	size := strings.Index(d.s[start:], armour)
	if size >= 0 && strings.HasPrefix(strings.TrimLeft(d.s[start+size:], "-"), "END ") {
		if first, last := keyBody(d.s[start : start+size]); first < last {
			d.secret(start+first, start+last)
		}
	} else if lines := d.keyLines(start, 1); lines.end > lines.start {
		d.secret(lines.start, lines.end)
	}
}

// keyBody returns the span of the base64 between two armour lines. Line numbers,
// a diff's marks or a program's quotes may be among it, if it has a full line.
func keyBody(text string) (first, last int) {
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

// keyLines returns the lines of base64 that lead from an armour line, forward or backward.
// Any of them may have a prefix, such as its number. Only the last in the text may be short.
func (d *detector) keyLines(from, step int) (lines extent) {
	const longestPrefix, longestHeaders = 120, 240
	lines = extent{len(d.s), 0}
	room, breaks := longestHeaders, 5
	if step < 0 {
		from, breaks = from-1, 2
	}
	for i := from; 0 <= i && i < len(d.s) && room > 0 && breaks >= 0 && !strings.HasPrefix(d.s[i:], armour+"B") && i >= d.secretEnd; i += step {
		room--
		if d.s[i] == '\n' {
			breaks--
		}
		if !d.is(i, alnum|base64ed) {
			continue
		}
		run := extent{spanBack(d.s, i, alnum|base64ed), span(d.s, i, alnum|base64ed)}
		isFull := run.end-run.start >= fullLine && (lines.end > 0 || classesOf(d.textOf(run))&alnum == alnum)
		endsLine := run.end == len(d.s) || d.is(run.end, space&^blank)
		switch {
		case isFull:
			lines = extent{min(lines.start, run.start), max(lines.end, run.end)}
			room, breaks = longestPrefix, 1
		case step < 0 && endsLine && lines.end == 0:
			lines.end = run.end
		case step > 0 && endsLine && run.end-run.start >= 16 && classesOf(d.textOf(run))&alnum == alnum:
			return extent{min(lines.start, run.start), run.end}
		default:
			room -= run.end - run.start - 1
		}
		i = run.end - 1
		if step < 0 {
			i = run.start
		}
	}
	return lines
}
