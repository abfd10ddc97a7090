package value

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// Limits on a document from outside.
const (
	// MaxDepth is the deepest nesting of arrays and objects.
	MaxDepth = 128
	// MaxValues is the most values, at all depths together.
	MaxValues = 1_000_000
	// maxDigits bounds a number's length and its exponent, since OPA's
	// arithmetic expands both.
	maxDigits = 1000
)

// The errors for a document past the limits.
var (
	ErrTooDeep = fmt.Errorf("nested more than %d deep", MaxDepth)
	ErrTooMany = fmt.Errorf("more than %d values", MaxValues)
)

type parser struct {
	source  string
	buffer  bytes.Buffer
	decoder jsontext.Decoder
	count   int
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

// ParseJSON reads one JSON document. It keeps numbers as written and keys in
// order, and refuses what readers disagree on: duplicate keys and invalid
// Unicode. The result shares memory with text.
func ParseJSON(text string) (Value, error) {
	p := parsers.Get().(*parser)
	if len(text) < 64<<10 {
		defer parsers.Put(p)
	}
	p.source, p.count = text, 0
	p.buffer.Reset()
	p.buffer.WriteString(text)
	// Put finds duplicate keys, so the decoder need not track them as well.
	p.decoder.Reset(&p.buffer, jsontext.AllowDuplicateNames(true))

	v, err := p.value()
	if errors.Is(err, io.EOF) {
		return Value{}, io.ErrUnexpectedEOF
	}
	if err != nil {
		return Value{}, err
	}
	if end := p.decoder.InputOffset(); strings.TrimLeft(text[end:], " \t\r\n") != "" {
		return Value{}, fmt.Errorf("unexpected text after byte %d", end)
	}
	return v, nil
}

func (p *parser) value() (Value, error) {
	p.count++
	if p.count > MaxValues {
		return Value{}, ErrTooMany
	}
	switch p.decoder.PeekKind() {
	case '{':
		return p.collection(KindObject, '}')
	case '[':
		return p.collection(KindArray, ']')
	default:
		return p.scalar()
	}
}

func (p *parser) scalar() (Value, error) {
	raw, err := p.decoder.ReadValue()
	if err != nil {
		return Value{}, err
	}
	end := int(p.decoder.InputOffset())
	text := p.source[end-len(raw) : end]
	switch text[0] {
	case '"':
		if strings.IndexByte(text, '\\') < 0 {
			return String(text[1 : len(text)-1]), nil
		}
		unquoted, err := jsontext.AppendUnquote(nil, text)
		return String(string(unquoted)), err
	case 'n':
		return Null(), nil
	case 't', 'f':
		return Bool(text[0] == 't'), nil
	default:
		if !modest(text) {
			return Value{}, fmt.Errorf("the number at %q has over %d digits", p.decoder.StackPointer(), maxDigits)
		}
		return Number(text), nil
	}
}

func modest(number string) bool {
	if e := strings.IndexAny(number, "eE"); e >= 0 {
		exponent, err := strconv.Atoi(number[e+1:])
		if err != nil || exponent > maxDigits || exponent < -maxDigits {
			return false
		}
	}
	return len(number) <= maxDigits
}

func (p *parser) collection(kind Kind, closing jsontext.Kind) (Value, error) {
	if p.decoder.StackDepth() == MaxDepth {
		return Value{}, ErrTooDeep
	}
	if _, err := p.decoder.ReadToken(); err != nil {
		return Value{}, err
	}
	var v Value
	if kind == KindObject && p.decoder.PeekKind() != closing {
		whole := new(withRoom[[6]Value]) // most objects have few keys
		whole.keys, whole.vals = whole.room[:0:3], whole.room[3:3]
		v = whole.as(kind)
	} else {
		v = New(kind)
	}
	for p.decoder.PeekKind() != closing {
		var key Value
		var err error
		if kind == KindObject {
			if key, err = p.scalar(); err != nil {
				return Value{}, err
			}
		}
		element, err := p.value()
		switch {
		case err != nil:
			return Value{}, err
		case kind == KindArray:
			v.Append(element)
		case v.Put(key, element) >= 0:
			return Value{}, fmt.Errorf("duplicate key at %.200q", p.decoder.StackPointer())
		}
	}
	_, err := p.decoder.ReadToken()
	return v, err
}

// AppendJSON appends v as JSON. A set becomes an array. Objects must have
// string keys.
func (v Value) AppendJSON(out []byte) []byte { return v.appendJSON(out, false) }

// AppendSorted is like AppendJSON, but sorts the keys of each object.
func (v Value) AppendSorted(out []byte) []byte { return v.appendJSON(out, true) }

func (v Value) appendJSON(out []byte, sorted bool) []byte {
	switch v.kind {
	case KindUndefined, KindNull:
		return append(out, "null"...)
	case KindBool:
		return strconv.AppendBool(out, v.n != 0)
	case KindInt, KindDecimal:
		return append(out, v.digits()...)
	case KindString:
		// The only error is invalid UTF-8, which is written as U+FFFD.
		out, _ = jsontext.AppendQuote(slices.Grow(out, int(v.n)+2), v.text())
		return out
	default:
		brackets := "[]"
		if v.kind == KindObject {
			brackets = "{}"
		}
		out = append(out, brackets[0])
		for i, element := range v.Values() {
			if i > 0 {
				out = append(out, ',')
			}
			if v.kind == KindObject {
				key := v.Keys()[i]
				if sorted {
					key, element = v.Entry(i)
				}
				out = append(key.AppendJSON(out), ':')
			}
			out = element.appendJSON(out, sorted)
		}
		return append(out, brackets[1])
	}
}
