// Package yamlfault finds the line of a YAML text that a person must mend. The parser names the
// line on which the enclosing block starts, and notices a wrong indent only at some later line.
package yamlfault

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A fault is a mistake at a line, which counts from 1.
type fault struct {
	line    int
	message string
}

func (f *fault) in(file string) error {
	if f == nil {
		return nil
	}
	return fmt.Errorf("%s:%d: %s", file, f.line, f.message)
}

// Explain returns the error for a file that a parser has refused with a cause. Its lines must end in LF.
func Explain(file, text string, cause error) error {
	lines := strings.SplitAfter(text, "\n")
	first := parse(lines)
	if first.problem == "" {
		return fmt.Errorf("%s: %w", file, cause)
	}
	noticed := noticedAt(lines, first)
	line, advice := hintNear(lines, noticed)
	if advice == "" {
		line, advice = bestRepair(lines, first, noticed)
	}
	return (&fault{cmp.Or(line, noticed), strings.TrimSuffix(first.problem+": "+advice, ": ")}).in(file)
}

// InList refuses a file that has parsed, if an entry of a list is indented too far. That is no
// error to YAML, which makes one text of it and the entry before.
func InList(file, text string, root *yaml.Node) error {
	return joinedEntry(strings.SplitAfter(text, "\n"), []*yaml.Node{root}).in(file)
}

// An attempt is how far the parser has come.
type attempt struct {
	// problem is empty if the text parses. Otherwise read is how many lines the parser had taken.
	problem string
	read    int
}

var place = regexp.MustCompile(`^yaml: (line \d+: )?`)

func parse(lines []string) attempt {
	in := &lineReader{lines: lines}
	for decoder := yaml.NewDecoder(in); ; {
		switch err := decoder.Decode(new(yaml.Node)); {
		case errors.Is(err, io.EOF):
			return attempt{}
		case err != nil:
			return attempt{problem: place.ReplaceAllString(err.Error(), ""), read: in.read}
		}
	}
}

// A lineReader hands out one line at a time, and so knows how far its reader has come.
type lineReader struct {
	lines []string
	read  int
	rest  string
}

func (r *lineReader) Read(into []byte) (int, error) {
	for r.rest == "" {
		if r.read == len(r.lines) {
			return 0, io.EOF
		}
		r.rest = r.lines[r.read]
		r.read++
	}
	n := copy(into, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}

// noticedAt returns the first line from which on the text has the problem, wherever it is cut.
func noticedAt(lines []string, whole attempt) int {
	has := func(n int) bool { return parse(lines[:n]).problem == whole.problem }
	line := max(whole.read, 1)
	for step := 1; step > 0; {
		if line > step && has(line-step) {
			line -= step
			step *= 2
		} else {
			step /= 2
		}
	}
	return line
}

// hints names the usual causes of syntax errors, which the parser does not.
var hints = []struct {
	sign *regexp.Regexp
	text string
}{
	{regexp.MustCompile(`(^\s*(- )?|[\[,:]\s*)\*[*./]`), "a value that starts with * needs quotes"},
	{regexp.MustCompile("^```"), "remove the ``` lines"},
	{regexp.MustCompile(`^\s*//`), "a comment starts with #, not //"},
	{regexp.MustCompile(`\x{a0}`), "the line holds a no-break space, which is not a space to YAML"},
	{regexp.MustCompile(`^ *\t+[\w-]`), "indent with spaces, not tabs"},
}

// hintNear returns the nearest suspect with one of the usual causes.
func hintNear(lines []string, noticed int) (line int, hint string) {
	for _, line := range suspects(lines, noticed, 3) {
		for _, one := range hints {
			if one.sign.MatchString(lines[line-1]) {
				return line, one.text
			}
		}
	}
	return 0, ""
}

// suspects returns a line and some before it, the nearest first. None is blank or a comment.
func suspects(lines []string, noticed, most int) (found []int) {
	for line := noticed; line > 0 && len(found) < most; line-- {
		if hasContent(lines[line-1]) {
			found = append(found, line)
		}
	}
	return found
}

func hasContent(line string) bool {
	line = strings.TrimSpace(line)
	return line != "" && line[0] != '#'
}

func joinedEntry(lines []string, nodes []*yaml.Node) *fault {
	for _, node := range nodes {
		for _, entry := range node.Content {
			if node.Kind != yaml.SequenceNode || node.Style == yaml.FlowStyle || entry.Style != 0 || !strings.Contains(entry.Value, " - ") {
				continue
			}
			if next := entry.Line; next < len(lines) && isEntry(lines[next]) && indentOf(lines[next]) >= node.Column {
				return misalignedEntry(lines, node, entry.Line)
			}
		}
		if found := joinedEntry(lines, node.Content); found != nil {
			return found
		}
	}
	return nil
}

func isEntry(line string) bool { return strings.HasPrefix(strings.TrimLeft(line, " "), "- ") }

// misalignedEntry blames the list's first entry if that is the one which is out of step with the third, or else with the file.
func misalignedEntry(lines []string, list *yaml.Node, line int) *fault {
	const advice = "two entries of the list would be read as one: indent this line by %d spaces"
	own, next := indentOf(lines[line-1]), indentOf(lines[line])
	used := indentsOf(lines)
	isFirstOdd := used[own] < used[next]
	if line+1 < len(lines) && isEntry(lines[line+1]) {
		isFirstOdd = indentOf(lines[line+1]) == next
	}
	if line == list.Line && isFirstOdd {
		return &fault{line, fmt.Sprintf(advice, next)}
	}
	return &fault{line + 1, fmt.Sprintf(advice, own)}
}
