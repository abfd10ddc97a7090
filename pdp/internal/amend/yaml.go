package amend

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// settings is the text of a policy's settings, as YAML or JSON. Changing it only inserts or
// replaces a few characters, so comments and layout stay.
type settings struct {
	text string
	// isJSON keeps what is added to JSON's syntax.
	isJSON bool
}

const byteOrderMark = "\ufeff"

// set returns the text with a value under a path of keys. For a list, the value is added to the one that is there.
func (s settings) set(path []string, value any) (settings, error) {
	body, hasMark := strings.CutPrefix(s.text, byteOrderMark)
	if strings.ContainsAny(strings.ReplaceAll(body, "\r\n", ""), "\r\u0085\u2028\u2029") { // YAML counts them as lines
		return s, errors.New("it has line breaks other than LF and CRLF: save it with one of those")
	}
	var root yaml.Node
	var want, got map[string]any
	if err := errors.Join(yaml.Unmarshal([]byte(body), &root), yaml.Unmarshal([]byte(body), &want)); err != nil {
		return s, err
	}
	s.text = body
	if len(root.Content) == 0 {
		s.text = s.insertLine(len(body), s.pair(path, value))
	} else {
		s.text = s.setIn(root.Content[0], path, value, true)
	}
	if yaml.Unmarshal([]byte(s.text), &got) != nil || !reflect.DeepEqual(got, merged(want, path, value)) {
		return s, fmt.Errorf("%s is written in a way that cannot be added to, such as with an anchor: edit it by hand", path[0])
	}
	if hasMark {
		s.text = byteOrderMark + s.text
	}
	return s, nil
}

// merged is what set means, for decoded settings.
func merged(old any, path []string, value any) any {
	if len(path) == 0 {
		if added, isList := value.([]any); isList {
			list, _ := old.([]any)
			return slices.Concat(list, added)
		}
		return value
	}
	table, _ := old.(map[string]any)
	if table == nil {
		table = map[string]any{}
	}
	table[path[0]] = merged(table[path[0]], path[1:], value)
	return table
}

func (s settings) setIn(mapping *yaml.Node, path []string, value any, isRoot bool) string {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if len(pair) == 2 && pair[0].Value == path[0] {
			return s.setAt(pair[0], pair[1], path[1:], value)
		}
	}
	if mapping.Style&yaml.FlowStyle != 0 {
		return s.addInFlow(mapping, s.pair(path, value))
	}
	line := strings.Repeat(" ", mapping.Column-1) + s.pair(path, value)
	if isRoot {
		return s.insertLine(len(s.text), line)
	}
	return s.insertLine(s.blockEnd(mapping), line)
}

func (s settings) setAt(key, old *yaml.Node, path []string, value any) string {
	added, isList := value.([]any)
	switch at := s.offset(old); {
	case old.Kind == yaml.MappingNode && len(path) > 0:
		return s.setIn(old, path, value, false)
	case old.Kind == yaml.SequenceNode && isList && old.Style&yaml.FlowStyle != 0:
		return s.addInFlow(old, s.flow(added[0]))
	case old.Kind == yaml.SequenceNode && isList:
		return s.insertLine(s.blockEnd(old), strings.Repeat(" ", old.Column-1)+"- "+s.flow(added[0]))
	case old.Tag == "!!null" && old.Value == "":
		at = s.offset(key) + len(keyAndColon.FindString(s.text[s.offset(key):]))
		return s.text[:at] + " " + s.flow(merged(nil, path, value)) + s.text[at:]
	default:
		return s.text[:at] + s.flow(merged(nil, path, value)) + s.text[at+len(oneWord.FindString(s.text[at:])):]
	}
}

const quoted = `"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'`

var (
	keyAndColon = regexp.MustCompile(`^(?:` + quoted + `|[^:]*)\s*:`)
	oneWord     = regexp.MustCompile(`^(?:` + quoted + `|[\w~]+)`)
	flowToken   = regexp.MustCompile(`#[^\r\n]*|` + quoted + `|[^\s\[\]{},:]+|\S`)
	isPlain     = regexp.MustCompile(`^[A-Za-z/][\w./-]*(?: [\w./-]+)*$`)
)

// addInFlow adds an item before the bracket that closes a list or a mapping. It gets a line of its own if that bracket has one.
func (s settings) addInFlow(n *yaml.Node, item string) string {
	start := s.offset(n)
	var last, closing []int
	depth := 0
	for _, token := range flowToken.FindAllStringIndex(s.text[start:], -1) {
		token = []int{start + token[0], start + token[1]}
		switch s.text[token[0]] {
		case '#':
			continue
		case '[', '{':
			depth++
		case ']', '}':
			depth--
		}
		if depth == 0 {
			closing = token
			break
		}
		last = token
	}
	if last == nil || closing == nil {
		return s.text
	}
	head, gap, tail := s.text[:last[1]], s.text[last[1]:closing[0]], s.text[closing[0]:]
	if len(n.Content) == 0 {
		return head + item + gap + tail
	}
	hasComma := strings.HasSuffix(head, ",")
	if !hasComma {
		head += ","
	} else {
		item += ","
	}
	lineBreak := strings.LastIndexByte(gap, '\n')
	if lineBreak < 0 {
		return head + " " + item + gap + tail
	}
	lastItem := n.Content[len(n.Content)-1]
	if n.Kind == yaml.MappingNode {
		lastItem = n.Content[len(n.Content)-2]
	}
	return head + gap[:lineBreak+1] + indentOf(s.lines()[lastItem.Line-1]) + item + s.newline() + gap[lineBreak+1:] + tail
}

// blockEnd returns the place after the last line of a list or a mapping that goes by indentation.
func (s settings) blockEnd(n *yaml.Node) int {
	lines := s.lines()
	last := n.Line
	for i := n.Line; i < len(lines); i++ {
		content, depth := strings.TrimSpace(lines[i]), len(indentOf(lines[i]))
		if content == "" || content[0] == '#' {
			continue
		}
		if depth < n.Column-1 || depth == n.Column-1 && n.Kind == yaml.SequenceNode && content[0] != '-' {
			break
		}
		last = i + 1
	}
	return len(strings.Join(lines[:last], ""))
}

func (s settings) insertLine(at int, line string) string {
	if at > 0 && s.text[at-1] != '\n' {
		return s.text + s.newline() + line
	}
	return s.text[:at] + line + s.newline() + s.text[at:]
}

func (s settings) lines() []string { return strings.SplitAfter(s.text, "\n") }

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

func (s settings) newline() string {
	if strings.Contains(s.text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// offset returns where a node starts. Its column counts characters.
func (s settings) offset(n *yaml.Node) int {
	lines := s.lines()
	at := len(strings.Join(lines[:min(n.Line-1, len(lines))], ""))
	for range n.Column - 1 {
		_, size := utf8.DecodeRuneInString(s.text[at:])
		at += size
	}
	return at
}

func (s settings) pair(path []string, value any) string {
	return s.flow(path[0]) + ": " + s.flow(merged(nil, path[1:], value))
}

// flow writes a string, or a list or a mapping with one item, on one line.
func (s settings) flow(value any) string {
	switch value := value.(type) {
	case []any:
		return "[" + s.flow(value[0]) + "]"
	case map[string]any:
		for key, inner := range value {
			return "{" + s.pair([]string{key}, inner) + "}"
		}
	case string:
		var read any
		if !s.isJSON && isPlain.MatchString(value) && yaml.Unmarshal([]byte(value), &read) == nil && read == value {
			return value
		}
	}
	return compactJSON(value)
}

func compactJSON(value any) string {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // callers pass plain data
	return strings.TrimSuffix(text.String(), "\n")
}
