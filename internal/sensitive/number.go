package sensitive

import "strings"

const (
	minDigits = 7  // in any number that is looked for
	maxDigits = 19 // likewise
)

// A numeral is groups of digits that could be read as one number. A match is its
// first few groups.
type numeral struct {
	digits [maxDigits]byte
	groups [maxDigits]group
	count  int // of groups
	// before and after are the separators, if any, that lead to further digits.
	before, after byte
}

type group struct {
	start, end int
	total      int  // the digits up to its end
	separator  byte // what comes before it: one of " -.(", or 0 for the first
}

func (g group) size() int { return g.end - g.start }

// number looks at the digits that start at i, and returns where to go on.
func (d *detector) number(i int) int {
	end := span(d.s, i+1, digit)
	if size := end - i; size > maxDigits || size < minDigits && !d.mayGoOn(i, end) {
		return end
	}
	n := &d.numeral
	d.readNumeral(n, i, end)
	if n.total() < minDigits {
		return n.groups[n.count-1].end
	}
	before := len(d.found)
	if d.ids && d.cnID(n) || d.phones && d.international(n) || d.cards && d.card(n) || d.phones && d.national(n) {
		d.numberEnd = d.found[before].end
		return d.numberEnd
	}
	return end
}

// mayGoOn rules out most short groups as the start of a longer number.
func (d *detector) mayGoOn(start, end int) bool {
	if c := d.at(end); c != ' ' && c != '-' && c != '.' && c != ')' && c != '(' {
		return false
	}
	// Inside a row of numbers, only the usual groupings are looked for.
	size, before := end-start, d.separatorBefore(start)
	return before == 0 || before == ' ' && (size == 3 || size == 4 || size == 6 || d.s[start:end] == "86" || d.at(end) != ' ')
}

// separatorBefore returns what joins a group to digits that are not yet matched.
func (d *detector) separatorBefore(start int) byte {
	if c := d.at(start - 1); (c == ' ' || c == '-' || c == '.') && d.is(start-2, digit) && start-1 != d.numberEnd {
		return c
	}
	return 0
}

func (d *detector) readNumeral(n *numeral, start, end int) {
	n.count, n.before, n.after = 0, d.separatorBefore(start), 0
	var separator byte
	for total := 0; total+end-start <= maxDigits; {
		total += copy(n.digits[total:], d.s[start:end])
		n.groups[n.count] = group{start, end, total, separator}
		n.count++
		if separator, start = d.separatorAt(end); separator == 0 {
			return
		}
		end = span(d.s[:min(len(d.s), start+maxDigits+1)], start, digit)
	}
	n.after = separator
}

// separatorAt reads what people put between groups, and returns where the next
// group starts.
func (d *detector) separatorAt(i int) (separator byte, next int) {
	if c := d.at(i); (c == ' ' || c == '-' || c == '.') && d.is(i+1, digit) {
		return c, i + 1
	}
	if c := d.at(i); c != ' ' && c != '(' && c != ')' && c != '-' {
		return 0, i
	}
	for _, form := range [...]string{" (0) ", " (0)", "(0)", ") ", " (", ")-", "-(", ")", "(", " - ", "  "} {
		if strings.HasPrefix(d.s[i:], form) && d.is(i+len(form), digit) {
			switch form {
			case " - ":
				return '-', i + len(form)
			case "  ":
				return ' ', i + len(form)
			}
			return '(', i + len(form)
		}
	}
	return 0, i
}

func (n *numeral) total() int { return n.groups[n.count-1].total }

// take returns the first groups that have so many digits together, or nil.
func (n *numeral) take(digits int) []group {
	for i := range n.count {
		if n.groups[i].total == digits {
			return n.groups[:i+1]
		}
	}
	return nil
}

// alone reports whether the first groups are set off from any digits around them
// by something else than is between them.
func (n *numeral) alone(groups []group) bool {
	after := n.after
	if len(groups) < n.count {
		after = n.groups[len(groups)].separator
	}
	return len(groups) == 1 || n.before != groups[1].separator && after != groups[len(groups)-1].separator
}

func sized(groups []group, sizes ...int) bool {
	for i := range min(len(groups), len(sizes)) {
		if groups[i].size() != sizes[i] {
			return false
		}
	}
	return len(groups) == len(sizes)
}

// separatedBy reports whether all the separators are among some.
func separatedBy(groups []group, separators string) bool {
	for _, g := range groups[1:] {
		if strings.IndexByte(separators, g.separator) < 0 {
			return false
		}
	}
	return true
}

// standsOut reports whether a span is a number of its own, and no part of a
// decimal, a hash, a file name or an identifier. A label excuses what touches it.
func (d *detector) standsOut(start, end int, labelled bool) bool {
	before, after := d.at(start-1), d.at(end)
	switch {
	case before == '.' && d.is(start-2, digit), after == '.' && d.is(end+1, digit), d.isNumber && (start > 0 || end < len(d.s)):
		return false
	case (before == '+' || before == '-') && d.at(start-2)|0x20 == 'e' && d.is(start-3, digit):
		return false
	case labelled:
		return true
	case d.is(start-1, letter), d.is(end, letter), before == '_' && d.is(start-2, alnum), after == '_' && d.is(end+1, alnum):
		return false
	case before == '-' && d.is(start-2, alnum) && start-1 != d.numberEnd && !d.isName(spanBack(d.s, start-1, alnum)):
		return false
	case after == '-' && d.is(end+1, alnum) && !d.isName(end+1):
		return span(d.s, end+1, digit)-(end+1) == end-start // two of a kind
	case after == '.':
		extension := span(d.s, end+1, lower|digit) - (end + 1)
		return extension < 2 || extension > 4
	}
	return true
}

// isName tells the Alice in Alice-13812345678 from the ORD or img of an identifier.
func (d *detector) isName(start int) bool {
	end := span(d.s, start+1, lower)
	return d.is(start, upper) && end > start+1 && !d.is(end, alnum)
}

// addNumber masks all but the first few digits and the last four.
func (d *detector) addNumber(kind string, start, end int, digits []byte, shown int) bool {
	hidden := len(digits) - shown - 4
	if kind == Phone {
		hidden = len(stars)
	}
	mask := append(make([]byte, 0, maxDigits), digits[:shown]...)
	for range hidden {
		mask = append(mask, '*')
	}
	d.found = append(d.found, edit{start, end, string(append(mask, digits[len(digits)-4:]...)), kind})
	return true
}
