package sensitive

import "strings"

// An extent is a part of the text, such as a line without its line feed.
type extent struct{ start, end int }

func (d *detector) textOf(e extent) string { return d.s[e.start:e.end] }

// lineAt returns the line that a position is in. It is found once, however long it is.
func (d *detector) lineAt(i int) extent {
	if i < d.line.start || i >= d.line.end {
		d.line = d.lineFrom(strings.LastIndexByte(d.s[:i], '\n') + 1)
	}
	return d.line
}

func (d *detector) lineFrom(start int) extent {
	if size := strings.IndexByte(d.s[start:], '\n'); size >= 0 {
		return extent{start, start + size}
	}
	return extent{start, len(d.s)}
}

// lineAfter and lineBefore return an empty line at an end of the text.
func (d *detector) lineAfter(line extent) extent { return d.lineFrom(min(line.end+1, len(d.s))) }

func (d *detector) lineBefore(line extent) extent {
	end := max(line.start-1, 0)
	return extent{strings.LastIndexByte(d.s[:end], '\n') + 1, end}
}

// margin passes over what a line starts with that an earlier one has too, between its
// start and a limit: an indent, a line number, a time or a log's prefix. Numbers may differ.
func (d *detector) margin(earlier, limit, i int) int {
	margin := i
	for earlier < limit && i < len(d.s) {
		// A number takes the blanks that align it.
		a, b := span(d.s, earlier, blank), span(d.s, i, blank)
		switch {
		case d.is(a, digit) && d.is(b, digit):
			earlier, i = span(d.s, a, digit), span(d.s, b, digit)
		case d.s[earlier] != d.s[i]:
			return margin
		default:
			earlier, i = earlier+1, i+1
			if !d.is(i-1, alnum|quote) {
				margin = i
			}
		}
	}
	return margin
}

// isLastWord reports whether a line has no blank between a position and its end.
func (d *detector) isLastWord(i int) bool {
	end := d.lineAt(i).end
	return end-i <= 4*longValue && strings.IndexByte(strings.TrimRight(d.s[i:end], " \r"), ' ') < 0
}
