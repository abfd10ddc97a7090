package sensitive

import (
	"slices"
	"strings"
)

// A table's headings name its cells, as keys do in JSON.

// A cell is one in a column of numbers.
type cell struct {
	extent
	label label
}

// gap is the separator in a table whose columns are aligned with blanks.
const gap = "  "

var separators = [...]string{"|", "│", "\t", ",", ";", gap}

// longestHeading is the most bytes in a table's first line.
const longestHeading = 2048

// heading reports whether a word is in the first line of a table, and then looks at its columns.
func (d *detector) heading(start, end int) bool {
	if end <= d.tableEnd {
		return false
	}
	line := d.lineAt(start)
	d.tableEnd = line.end
	if line.end-line.start > longestHeading || line.end == len(d.s) || d.is(spanBack(d.s, line.end, space)-1, bracket) && d.at(line.end-1) != ')' {
		return false
	}
	separator := d.separatorBeside(line, end)
	headings := d.split(make([]extent, 0, 16), line, separator)
	if !d.areHeadings(line, headings, separator) {
		return false
	}
	d.columns(line, headings, separator)
	return true
}

// separatorBeside returns the one that ends a cell, or else the one before it.
func (d *detector) separatorBeside(line extent, i int) string {
	candidates := separators[:]
	if text := d.textOf(line); strings.Contains(text, "|") || strings.Contains(text, "│") {
		candidates = separators[:len(separators)-1] // blanks only pad its cells
	}
	for _, step := range [...]int{1, -1} {
		for at := i + min(step, 0); line.start <= at && at < line.end; at += step {
			if d.is(at, token) {
				continue
			}
			for _, separator := range candidates {
				if d.s[at] == separator[0] && strings.HasPrefix(d.s[at:], separator) {
					return separator
				}
			}
		}
	}
	return separators[0]
}

// split appends a line's cells, without their blanks and quotes.
func (d *detector) split(cells []extent, line extent, separator string) []extent {
	s := d.s[:spanBack(d.s, line.end, space&^blank)]
	for start := line.start; start <= len(s); {
		for start < len(s) && s[start] == ' ' {
			start++
		}
		end := start
		if strings.HasPrefix(s[start:], `"`) {
			end += 1 + strings.IndexByte(s[start+1:], '"')
		}
		size := strings.Index(s[end:], separator)
		if size < 0 {
			size = len(s) - end
		}
		end += size
		last := max(start, spanBack(s, end, blank))
		if last-start >= 2 && s[start] == '"' && s[last-1] == '"' {
			start, last = start+1, last-1
		}
		cells, start = append(cells, extent{start, last}), end+len(separator)
	}
	return cells
}

// isRule knows the lines that are drawn around a table's heading.
func (d *detector) isRule(line extent) bool {
	text := d.textOf(line)
	start := max(strings.Index(text, "---"), strings.Index(text, "───")) // it may have a margin
	return start >= 0 && classesOf(text[start:])&alnum == 0
}

// isCode reports whether a line with separators is more likely a statement or a sentence than a row.
func (d *detector) isCode(line extent, separator string) bool {
	text := strings.TrimSpace(d.textOf(line))
	call := strings.IndexByte(text, '(')
	return strings.ContainsAny(text, "={}[]'") || strings.Contains(text, "\t\t") || call > 0 && text[call-1] != ' ' || strings.HasSuffix(text, ",") || strings.HasSuffix(text, ";") ||
		(separator == "," || separator == ";") && strings.Contains(text, separator+" ")
}

func (d *detector) areHeadings(line extent, cells []extent, separator string) bool {
	names := 0
	for _, c := range cells {
		if c.end-spanBack(d.s, c.end, letter|high) >= 2 && c.start < c.end && strings.Count(strings.TrimLeft(d.textOf(c), "0123456789\t "), " ") <= 3 {
			names++
		}
	}
	next := d.lineAfter(line)
	isRuled := d.isRule(next)
	if !isRuled && (names < 2 || d.isCode(line, separator) || separator == gap && classesOf(d.textOf(line))&lower != 0) {
		return false
	}
	// A cell that the next line repeats is a log's prefix.
	if first := d.textOf(cells[0]); !isRuled && d.is(cells[0].start, letter) && strings.HasPrefix(d.s[next.start:], first+" ") {
		return false
	}
	before := d.lineBefore(line)
	if d.isRule(before) {
		before = d.lineBefore(before)
	}
	return before.end-before.start > longestHeading || before.start == before.end || len(cells) == 1 || len(d.split(make([]extent, 0, 16), before, separator)) != len(cells)
}

// columns looks at the rows below a heading, for as long as they have as many cells.
func (d *detector) columns(heading extent, headings []extent, separator string) {
	namings, labels := make([]naming, len(headings)), make([]label, len(headings))
	for i, h := range headings {
		namings[i], labels[i] = namingOf(d.textOf(h)), labelOfKey(d.textOf(h))
	}
	how := inQuotes
	if len(headings) == 1 { // it may be the title of some prose
		how = inCode
	}
	var cells []extent
	for line := d.lineAfter(heading); line.start < len(d.s); line = d.lineAfter(line) {
		if d.textOf(line) == d.textOf(heading) { // as at the top of each page
			d.tableEnd = line.end
			continue
		}
		if d.isRule(line) {
			continue
		}
		if cells = d.split(cells[:0], line, separator); len(cells) != len(headings) || line.end-line.start < 2 {
			return
		}
		d.tableEnd, d.rowsEnd = line.end, line.end
		cells[0].start = min(cells[0].end, max(cells[0].start, d.margin(heading.start, spanBack(d.s, headings[0].end, token|high), line.start)))
		for i, c := range cells {
			if d.secrets && isSecret(namings[i], how, d.textOf(c)) {
				d.found = append(d.found, edit{c.start, c.end, SecretMask, Secret})
			} else if labels[i].isSensitive() && (d.phones || d.cards) {
				d.cells = append(d.cells, cell{c, labels[i]})
			}
		}
	}
}

// cellLabel returns that of the column which a position is in. Positions must come in order.
func (d *detector) cellLabel(i int) label {
	for len(d.cells) > 0 && d.cells[0].end <= i {
		d.cells = d.cells[1:]
	}
	if len(d.cells) > 0 && d.cells[0].start <= i {
		return d.cells[0].label
	}
	return noLabel
}

// nextCell reports whether a separator follows a name at i, and looks at the cell after it.
func (d *detector) nextCell(n name, i int) bool {
	at := slices.IndexFunc(separators[:4], func(separator string) bool { return strings.HasPrefix(d.s[i:], separator) })
	if at < 0 {
		return false
	}
	line, separator := d.lineAt(i), separators[at]
	if line.end-line.start > longValue || d.isCode(line, separator) {
		return true
	}
	if next := d.split(make([]extent, 0, 16), extent{i + len(separator), line.end}, separator)[0]; isSecret(n.naming, inCode, d.textOf(next)) && classesOf(d.textOf(next))&(space|bracket|quote) == 0 {
		d.secret(next.start, next.end)
	}
	return true
}
