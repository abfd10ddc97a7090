// Package rawjson opens one level of a JSON document and leaves the rest as it
// was written, so that numbers, order and unknown fields survive an edit.
package rawjson

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock/interlock/internal/large"
)

// A Value is the text of a JSON value. It is nil for one that is absent.
type Value = jsontext.Value

// An Object is the members of a JSON object, in order, duplicates included.
type Object []Member

// A Member is a name and its value.
type Member struct {
	Name  string
	Value Value
	key   Value // the name as written
}

// ErrKind is the error for valid JSON of another kind than was asked for.
var ErrKind = errors.New("wrong kind of JSON value")

// ParseObject checks that text is one JSON object. The result shares its memory.
func ParseObject(text []byte) (Object, error) {
	values, err := split(text, '{', '}')
	object := make(Object, 0, len(values)/2)
	for pair := range slices.Chunk(values, 2) {
		name, _ := Text(pair[0])
		object = append(object, Member{name, pair[1], pair[0]})
	}
	return object, err
}

// ParseArray checks that text is one JSON array. The result shares its memory.
func ParseArray(text []byte) ([]Value, error) { return split(text, '[', ']') }

var (
	// Whoever reads a value decides whether duplicates and bad Unicode matter.
	lenient  = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}
	decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}
	noText   = new(bytes.Buffer)
)

func split(text []byte, opening, closing jsontext.Kind) ([]Value, error) {
	if Value(text).Kind() != opening && Value(text).IsValid(lenient...) {
		return nil, ErrKind
	}
	decoder := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(decoder)
	defer decoder.Reset(noText) // or the pool would keep the text
	decoder.Reset(bytes.NewBuffer(text), lenient...)
	if token, err := decoder.ReadToken(); err != nil || token.Kind() != opening {
		return nil, errors.New("it is not JSON")
	}
	var values []Value
	for decoder.PeekKind() != closing {
		value, err := decoder.ReadValue()
		if err != nil {
			return nil, err
		}
		end := int(decoder.InputOffset())
		values = append(slices.Grow(values, 8), text[end-len(value):end:end])
	}
	if _, err := decoder.ReadToken(); err != nil {
		return nil, err
	}
	end := decoder.InputOffset()
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("unexpected text after byte %d", end)
	}
	return values, nil
}

// Text returns the text of a JSON string, and whether v is one with valid Unicode.
func Text(v Value) (string, bool) {
	if v.Kind() != '"' {
		return "", false
	}
	text, err := jsontext.AppendUnquote(nil, v)
	return large.String(text), err == nil
}

// Quote returns text as a JSON string.
func Quote(text string) Value {
	quoted, _ := jsontext.AppendQuote(nil, text) // invalid UTF-8 becomes U+FFFD
	return quoted
}

// Get returns the last value under a name, which is the one most readers keep.
func (o Object) Get(name string) Value {
	for _, member := range slices.Backward(o) {
		if member.Name == name {
			return member.Value
		}
	}
	return nil
}

// Inner returns the object under a name. It is empty if there is none.
func (o Object) Inner(name string) (inner Object) {
	if value := o.Get(name); value.Kind() == '{' {
		inner, _ = ParseObject(value)
	}
	return inner
}

// With returns a copy of the object in which a name has a new value.
func (o Object) With(name string, value Value) Object {
	if o.Get(name) == nil {
		return append(slices.Clip(o), Member{name, value, Quote(name)})
	}
	edited := slices.Clone(o)
	for i := range edited {
		if edited[i].Name == name {
			edited[i].Value = value
		}
	}
	return edited
}

// Detach returns a copy that shares no memory with the text that the object was read
// from. Where values has one, by position, it replaces the member's own.
func (o Object) Detach(values map[int]Value) Object {
	detached := make(Object, len(o))
	for i, member := range o {
		detached[i] = Member{member.Name, values[i], member.key.Clone()}
		if values[i] == nil {
			detached[i].Value = member.Value.Clone()
		}
	}
	return detached
}

// JSON returns the object's text.
func (o Object) JSON() Value {
	size := len("{}")
	for _, member := range o {
		size += len(member.key) + len(member.Value) + len(":,")
	}
	text := append(make([]byte, 0, size), '{')
	for i, member := range o {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(append(append(text, member.key...), ':'), member.Value...)
	}
	return append(text, '}')
}

// Array returns the text of an array.
func Array(elements []Value) Value {
	text := []byte{'['}
	for i, element := range elements {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(text, element...)
	}
	return append(text, ']')
}

// Unambiguous returns an error if two readers could disagree on the value of
// one of the names: it occurs twice, or in another spelling.
func (o Object) Unambiguous(names ...string) error {
	seen := make([]bool, len(names))
	for _, member := range o {
		i := slices.Index(names, member.Name)
		if i < 0 {
			loose := Loose(member.Name)
			i = slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, loose) })
		}
		switch {
		case i < 0:
		case member.Name != names[i]:
			return fmt.Errorf("the key %.40q must be spelled %q", member.Name, names[i])
		case seen[i]:
			return fmt.Errorf("the key %q occurs twice", member.Name)
		default:
			seen[i] = true
		}
	}
	return nil
}

// Loose returns a name as the most lenient readers see it: up to a NUL, in lower
// case, and with only its letters and digits.
func Loose(name string) string {
	name, _, _ = strings.Cut(name, "\x00")
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, name)
}
