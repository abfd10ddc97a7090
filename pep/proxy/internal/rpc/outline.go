package rpc

import (
	"regexp"
	"sync"
)

const (
	quoted = `"(?:[^"\\]|\\.)*"`
	member = `\s*` + quoted + `\s*:\s*(?:` + quoted + `|[-+.\w]+)\s*`
	// outlined is how much of each end of a message is looked at.
	outlined = 4 << 10
)

var ends = sync.OnceValues(func() (head, tail *regexp.Regexp) {
	return regexp.MustCompile(`^\s*\{((?:` + member + `,)*\s*` + quoted + `)\s*:`), regexp.MustCompile(`((?:,` + member + `)+)\}\s*$`)
})

// Outline returns what can be known of a message that is too long, too deep or not
// JSON, so that nobody waits for it. Its ID and method are among the scalar members
// before or after its one large member, whose value becomes [].
func Outline(head, tail []byte) Message {
	before, after := ends()
	text := []byte(`{"":0`)
	if found := before.FindSubmatch(head[:min(len(head), outlined)]); found != nil {
		text = append(append([]byte{'{'}, found[1]...), ":[]"...)
	}
	if found := after.FindSubmatch(tail[max(0, len(tail)-outlined):]); found != nil {
		text = append(text, found[1]...)
	}
	m, _ := Parse(append(text, '}')) // empty if even that is not JSON
	return m
}
