// Package rpc is what the proxy's layers pass to each other: JSON-RPC messages that
// keep the text in which they were written.
package rpc

import (
	"context"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/interlock/interlock/internal/large"
	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A Conn leads toward a server. What comes back goes to the function that it was
// opened with. Both may be called from any goroutine.
type Conn interface {
	Send(Message)
	// Close lets what is under way finish until ctx ends, and then ends it.
	Close(ctx context.Context)
}

// An Opener returns a Conn. It does not call deliver before it has returned, unless
// from another goroutine.
type Opener func(deliver func(Message)) Conn

// The error codes of JSON-RPC and of MCP.
const (
	CodeParse          = -32700
	CodeInvalidRequest = -32600
	CodeNoMethod       = -32601
	CodeInvalidParams  = -32602
	CodeInternal       = -32603
	CodeHeaders        = -32020
	CodeCapability     = -32021
	CodeRevision       = -32022
)

// A Message is one request, notification or response.
type Message struct {
	rawjson.Object
	Text   rawjson.Value
	ID     rawjson.Value // nil unless it is a string or a number
	Method string
	// Params and its Meta are empty unless they are objects.
	Params, Meta rawjson.Object

	// About is the ID of the client's request that a server's message belongs to, if
	// that is known.
	About rawjson.Value
	// Streamed says that a response came as an event, and not as a body of JSON.
	Streamed bool
	// MayHaveRun marks an error that stands in for the answer to a request that the server may have taken.
	MayHaveRun bool
	// Header holds the Mcp-Param headers of a modern request. It is nil for one that
	// did not come over HTTP.
	Header http.Header
	// Trace is the trace context in HTTP headers, or nil.
	Trace *pb.TraceContext
	// Sender, if set, gives a guard the principal and the context of the HTTP request that has brought the message.
	Sender pep.Option
	// Wanted, if set, ends when the client withdraws its request. Whoever writes to the
	// server looks at it last, and drops a request that is no longer wanted.
	Wanted context.Context
}

// IsWithdrawn reports whether the message must not be written.
func (m Message) IsWithdrawn() bool { return m.Wanted != nil && m.Wanted.Err() != nil }

// Parse returns an empty message beside an error.
func Parse(text []byte) (Message, error) {
	object, err := rawjson.ParseObject(text)
	return Message{}.from(object, text), err
}

func (m Message) from(object rawjson.Object, text rawjson.Value) Message {
	m = Message{Object: object, Text: text, ID: Identifier(object.Get("id")), About: m.About, Streamed: m.Streamed, MayHaveRun: m.MayHaveRun, Header: m.Header, Trace: m.Trace, Sender: m.Sender, Wanted: m.Wanted}
	if m.Method, _ = rawjson.Text(object.Get("method")); m.Method != "" {
		m.Params = object.Inner("params")
		m.Meta = m.Params.Inner("_meta")
	}
	return m
}

// Identifier returns v if it can be an ID or a progress token, and otherwise nil.
func Identifier(v rawjson.Value) rawjson.Value {
	if v.Kind() == '"' || v.Kind() == '0' {
		return v
	}
	return nil
}

// WithMembers returns a message with other members, that came in the same way.
func (m Message) WithMembers(members rawjson.Object) Message { return m.from(members, members.JSON()) }

// Replace changes members, by their position. It lets go of the old text before it
// builds the new one.
func (m *Message) Replace(values map[int]rawjson.Value) {
	members, size := m.Detach(values), len(m.Text)
	*m = m.from(nil, nil)
	large.Sweep(size)
	*m = m.WithMembers(members)
}

// Set returns a copy in which the member at a path has a new value.
func (m Message) Set(value rawjson.Value, path ...string) Message {
	return m.WithMembers(set(m.Object, value, path))
}

func set(object rawjson.Object, value rawjson.Value, path []string) rawjson.Object {
	if len(path) > 1 {
		value = set(object.Inner(path[0]), value, path[1:]).JSON()
	}
	return object.With(path[0], value)
}

// At returns the member at a path, or nil.
func (m Message) At(path ...string) rawjson.Value {
	object := m.Object
	for _, name := range path[:len(path)-1] {
		object = object.Inner(name)
	}
	return object.Get(path[len(path)-1])
}

// IsResponse is true of an error with no ID too. Peers take a null or empty method for none.
func (m Message) IsResponse() bool {
	method := m.Get("method")
	return (method == nil || string(method) == "null" || string(method) == `""`) && (m.Get("result") != nil || m.Get("error") != nil)
}

// IsRequest reports whether the message needs a response.
func (m Message) IsRequest() bool { return m.Method != "" && m.ID != nil }

// Failed reports whether the message is an error response.
func (m Message) Failed() bool { return m.Get("error").Kind() != 0 && m.Get("error").Kind() != 'n' }

// Code returns the code of an error response, or 0.
func (m Message) Code() int {
	code, _ := strconv.Atoi(string(m.At("error", "code")))
	return code
}

// Key is the same for the ways in which a peer may write an ID back.
func Key(id rawjson.Value) string {
	if id.Kind() == '0' && !strings.ContainsAny(string(id), ".eE") {
		return string(id)
	}
	return RoundedKey(id)
}

// RoundedKey also allows for a peer that holds every number as a double.
func RoundedKey(id rawjson.Value) string {
	if id.Kind() == '0' {
		number, _ := strconv.ParseFloat(string(id), 64) // one out of range is infinite
		return strconv.FormatFloat(number, 'f', -1, 64)
	}
	return `"` + String(id)
}

// String returns the text of a JSON string, and "" for any other value.
func String(v rawjson.Value) string {
	text, _ := rawjson.Text(v)
	return text
}

// Newf returns one of the proxy's own messages. The arguments must be JSON.
func Newf(members string, args ...any) Message {
	m, _ := Parse(fmt.Appendf(nil, `{"jsonrpc":"2.0",`+members+"}", args...))
	return m
}

// Success returns a response.
func Success(id, result rawjson.Value) Message { return Newf(`"id":%s,"result":%s`, id, result) }

// Failure returns an error response. The ID may be nil.
func Failure(id rawjson.Value, code int, text string) Message {
	if id == nil {
		id = rawjson.Value("null")
	}
	return Newf(`"id":%s,"error":{"code":%d,"message":%s}`, id, code, rawjson.Quote(text))
}

// Find returns the key under which a map has an ID that a peer wrote back.
func Find[V any](byKey map[string]V, id rawjson.Value) (key string, found bool) {
	if _, found = byKey[Key(id)]; found || id.Kind() != '0' || len(id) < len("9007199254740992") {
		return Key(id), found
	}
	for key := range byKey {
		if key[0] != '"' && RoundedKey(rawjson.Value(key)) == RoundedKey(id) {
			return key, true
		}
	}
	return "", false
}

// Dropped stands in for a response that goes no further. It keeps nothing of that in memory.
func Dropped(id rawjson.Value, cause error) Message {
	return Failure(id, CodeInternal, "The server answered, but Interlock did not forward it: "+cause.Error())
}
