package sensitive

import "strings"

// inserted reports whether a name is among the columns of an INSERT or a COPY, and looks at its values.
func (d *detector) inserted(n name, i int) bool {
	if c := d.at(i); c != ',' && c != ')' || i < d.columnsEnd {
		return false
	}
	line := d.lineAt(i)
	size := strings.IndexByte(d.s[i:min(line.end, i+longestHeading)], ')')
	if size < 0 {
		d.columnsEnd = min(line.end, i+longestHeading)
		return false
	}
	d.columnsEnd = i + size
	after := span(d.s, d.columnsEnd+1, space)
	word := d.s[after:span(d.s, after, letter)]
	isCopy := strings.HasPrefix(d.s[after:], "FROM stdin;")
	if !isCopy && !strings.EqualFold(word, "values") {
		return false
	}
	opening := strings.LastIndexByte(d.s[max(line.start, n.start-longestHeading):n.start], '(')
	headings := d.split(nil, extent{max(line.start, n.start-longestHeading) + opening + 1, d.columnsEnd}, ",")
	if isCopy {
		d.columns(line, headings, "\t")
	} else {
		d.tuples(after+len(word), headings)
	}
	return true
}

// tuples looks at the strings in the lists that follow VALUES.
func (d *detector) tuples(i int, headings []extent) {
	for depth, column := 0, 0; i < len(d.s); i++ {
		switch c := d.s[i]; {
		case c == '\'':
			size := strings.IndexByte(d.s[i+1:], '\'')
			if size < 0 {
				return
			}
			if depth == 1 && column < len(headings) && isSecret(keyNaming(strings.Trim(d.textOf(headings[column]), "`")), inQuotes, d.s[i+1:i+1+size]) {
				d.found = append(d.found, edit{i + 1, i + 1 + size, SecretMask, Secret})
			}
			i += size + 1
		case c == '(':
			depth++
			if depth == 1 {
				column = 0
			}
		case c == ')':
			depth--
		case c == ',' && depth == 1:
			column++
		case c == ';', depth <= 0 && c != ',' && !d.is(i, space):
			return
		}
		d.columnsEnd = i
	}
}
