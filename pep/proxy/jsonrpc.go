package proxy

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/interlock/interlock/internal/lines"
	"github.com/interlock/interlock/internal/rawjson"
)

// JSON-RPC's error codes.
const (
	codeParse          = -32700
	codeInvalidRequest = -32600
	codeInvalidParams  = -32602
	codeInternal       = -32603
)

// A message is one JSON-RPC request, notification or response.
type message struct {
	rawjson.Object
	text   rawjson.Value
	id     rawjson.Value // nil unless it is a string or a number
	method string
}

func parse(text []byte) (message, error) {
	object, err := rawjson.ParseObject(text)
	m := message{Object: object, text: text}
	if id := object.Get("id"); id.Kind() == '"' || id.Kind() == '0' {
		m.id = id
	}
	m.method, _ = rawjson.Text(object.Get("method"))
	return m, err
}

func (m message) isResponse() bool {
	return m.Get("method") == nil && (m.Get("result") != nil || m.Get("error") != nil)
}

// check refuses a message that a server could read as something else than the
// proxy does.
func (m message) check() error {
	if err := m.Unambiguous("jsonrpc", "id", "method", "params"); err != nil || m.isResponse() {
		return err
	}
	if m.method == "" {
		return errors.New("the method is missing or not a string")
	}
	for _, guarded := range []string{methodCall, methodList} {
		if m.method != guarded && rawjson.Loose(m.method) == rawjson.Loose(guarded) {
			return fmt.Errorf("the method %.40q must be spelled %q", m.method, guarded)
		}
	}
	return nil
}

// key is the same for the ways in which a peer may write an ID back.
func key(id rawjson.Value) string {
	if id.Kind() == '0' && !strings.ContainsAny(string(id), ".eE") {
		return string(id)
	}
	return roundedKey(id)
}

// roundedKey also allows for a peer that holds every number as a double.
func roundedKey(id rawjson.Value) string {
	if number, err := strconv.ParseFloat(string(id), 64); err == nil {
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	text, _ := rawjson.Text(id)
	return `"` + text
}

func success(id, result rawjson.Value) rawjson.Value {
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"result":%s}`, id, result)
}

func failure(id rawjson.Value, code int, text string) rawjson.Value {
	if id == nil {
		id = rawjson.Value("null")
	}
	return fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%s}}`, id, code, rawjson.Quote(text))
}

const (
	scalar = `(?:"(?:[^"\\]|\\.)*"|[-+.\w]+)`
	member = `\s*` + scalar + `\s*:\s*` + scalar + `\s*`
)

// The scalar members at the two ends of an object.
var (
	leading  = regexp.MustCompile(`^\s*\{((?:` + member + `,)*)`)
	trailing = regexp.MustCompile(`((?:,` + member + `)+)\}\s*$`)
)

// outline returns what can be known of a message that was too long to keep. Its
// ID and method come before or after its one large member.
func outline(long *lines.TooLongError) message {
	text := []byte{'{'}
	if found := leading.FindSubmatch(long.Head); found != nil {
		text = append(text, found[1]...)
	}
	text = append(text, `"":0`...)
	if found := trailing.FindSubmatch(long.Tail); found != nil {
		text = append(text, found[1]...)
	}
	m, _ := parse(append(text, '}')) // empty if the line was not JSON
	return m
}
