package programs

import (
	"iter"
	"strings"
)

// Names is words with spaces between them, such as "-e --regexp".
type Names string

// All yields the words.
func (n Names) All() iter.Seq[string] { return strings.FieldsSeq(string(n)) }

func (n Names) find(holds func(listed string) bool) string {
	for listed := range n.All() {
		if holds(listed) {
			return listed
		}
	}
	return ""
}

// Has reports whether a name is among them.
func (n Names) Has(name string) bool {
	return n.find(func(listed string) bool { return listed == name }) != ""
}

// MayMean also takes a long option that is cut short, as many programs do.
func (n Names) MayMean(name string) bool {
	isLong := len(name) > len("--") && strings.HasPrefix(name, "--")
	return n.find(func(listed string) bool { return listed == name || isLong && strings.HasPrefix(listed, name) }) != ""
}

// In returns the first of the names that is a part of a text, or "".
func (n Names) In(text string) string {
	return n.find(func(listed string) bool { return strings.Contains(text, listed) })
}

// Match is Has for names in which a * at the start or the end stands for any text.
func (n Names) Match(name string) bool {
	return n.find(func(listed string) bool {
		rest, anyStart := strings.CutPrefix(listed, "*")
		rest, anyEnd := strings.CutSuffix(rest, "*")
		switch {
		case anyStart && anyEnd:
			return strings.Contains(name, rest)
		case anyStart:
			return strings.HasSuffix(name, rest)
		case anyEnd:
			return strings.HasPrefix(name, rest)
		default:
			return name == rest
		}
	}) != ""
}
