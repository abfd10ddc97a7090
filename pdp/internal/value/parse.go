package value

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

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

// ParseJSON reads one JSON document. It keeps numbers as written and keys in
// order, and refuses what readers disagree on: duplicate keys and invalid
// Unicode. The result shares memory with text.
func ParseJSON(text string) (Value, error) { return (*Arena)(nil).ParseJSON(text) }

// maxArenaText is the longest document that goes into an Arena.
const maxArenaText = 16 << 10

// ParseJSON is like [ParseJSON].
func (a *Arena) ParseJSON(text string) (Value, error) {
	p := parser{arena: a, text: text, room: MaxValues}
	if a == nil || len(text) > maxArenaText {
		p.arena = &Arena{lasting: true}
	}
	return p.document()
}

// ParseData is like [ParseJSON], for a part of the data document. It takes any number of values.
func ParseData(text string) (Value, error) {
	p := parser{arena: &Arena{lasting: true}, text: text, room: len(text), mark: DataMark}
	return p.document()
}

// A parser returns undefined once it has failed. It keeps the entries of
// unfinished collections on its arena's stack.
type parser struct {
	arena   *Arena
	text    string
	at      int
	room    int // for more values
	mark    int32
	shapes  *[64][]Value // the keys of some earlier objects, for others to share
	deepest int          // of the stack
	limit   error        // the limit that it has failed at, if any
}

var errLongNumber = errors.New("too many digits")

func (p *parser) document() (Value, error) {
	if len(p.text) > maxArenaText {
		p.shapes = new([64][]Value)
	}
	v := p.value(0)
	clear(p.arena.stack[:max(p.deepest, len(p.arena.stack))])
	p.arena.stack = p.arena.stack[:0]
	if !v.Defined() {
		return v, p.failure()
	}
	end := p.at
	if p.peek(); p.at < len(p.text) {
		return Value{}, fmt.Errorf("unexpected text after byte %d", end)
	}
	return v, nil
}

// failure has jsontext find the words and the place.
func (p *parser) failure() error {
	if p.limit != nil && !errors.Is(p.limit, errLongNumber) {
		return p.limit
	}
	decoder := jsontext.NewDecoder(strings.NewReader(p.text))
	for {
		_, err := decoder.ReadToken()
		syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
		switch {
		case errors.Is(err, io.EOF):
			return io.ErrUnexpectedEOF
		case isSyntax && errors.Is(err, jsontext.ErrDuplicateName):
			return fmt.Errorf("duplicate key at %.200q", syntax.JSONPointer)
		case err != nil:
			return err
		case p.limit != nil && int(decoder.InputOffset()) >= p.at:
			return fmt.Errorf("the number at %q has over %d digits", decoder.StackPointer(), maxDigits)
		}
	}
}

// peek skips white space, and returns the next byte, or 0 at the end.
func (p *parser) peek() byte {
	for ; p.at < len(p.text); p.at++ {
		if c := p.text[p.at]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func (p *parser) skip(c byte) bool {
	found := p.peek() == c
	if found {
		p.at++
	}
	return found
}

func (p *parser) value(depth int) Value {
	p.room--
	if p.room < 0 {
		p.limit = ErrTooMany
		return Value{}
	}
	switch p.peek() {
	case '"':
		return p.string()
	case '{':
		return p.collection(KindObject, '}', depth)
	case '[':
		return p.collection(KindArray, ']', depth)
	case 't':
		return p.word("true", Bool(true))
	case 'f':
		return p.word("false", Bool(false))
	case 'n':
		return p.word("null", Null())
	default:
		return p.number()
	}
}

func (p *parser) word(word string, v Value) Value {
	if !strings.HasPrefix(p.text[p.at:], word) {
		return Value{}
	}
	p.at += len(word)
	return v
}

func (p *parser) collection(kind Kind, closing byte, depth int) Value {
	if depth == MaxDepth {
		p.limit = ErrTooDeep
		return Value{}
	}
	p.at++
	a, start := p.arena, len(p.arena.stack)
	for !p.skip(closing) {
		if len(a.stack) > start && !p.skip(',') {
			return Value{}
		}
		if kind == KindObject {
			if p.peek() != '"' {
				return Value{}
			}
			key := p.string()
			if !key.Defined() || !p.skip(':') {
				return Value{}
			}
			a.stack = append(a.stack, key)
		}
		element := p.value(depth + 1)
		if !element.Defined() {
			return Value{}
		}
		a.stack = append(a.stack, element)
	}
	c, entries := a.collection(), a.stack[start:]
	p.deepest = max(p.deepest, len(a.stack))
	a.stack = a.stack[:start]
	c.mark = p.mark
	if kind == KindArray {
		c.vals = a.copyOf(entries)
	} else if !p.fill(c, entries) {
		return Value{}
	}
	return c.as(kind)
}

// fill takes keys and values in turn, and reports whether the keys are distinct.
func (p *parser) fill(c *collection, entries []Value) bool {
	keys := entries[:len(entries)/2]
	c.vals = p.arena.room(len(keys))
	for i := range keys {
		keys[i], c.vals[i] = entries[2*i], entries[2*i+1]
	}
	c.keys = p.shared(keys)
	if len(keys) > ScanLimit {
		return c.buildIndex()
	}
	for i := 1; i < len(keys); i++ {
		if IndexOf(keys[:i], keys[i].text()) >= 0 {
			return false
		}
	}
	return true
}

// shared returns a copy of the keys, which may be an earlier object's.
func (p *parser) shared(keys []Value) []Value {
	if p.shapes == nil || len(keys) == 0 {
		return p.arena.copyOf(keys)
	}
	shape := &p.shapes[(hash(keys[0])+uint64(len(keys)))%uint64(len(p.shapes))]
	if !slices.EqualFunc(*shape, keys, Equal) {
		*shape = p.arena.copyOf(keys)
	}
	return *shape
}

func (p *parser) number() Value {
	start := p.at
	negative := p.next("-")
	first := p.at
	n, ok := p.digits()
	if !ok || p.text[first] == '0' && p.at > first+1 {
		return Value{}
	}
	whole := p.at
	if p.next(".") {
		_, ok = p.digits()
	}
	fraction := p.at
	if ok && p.next("eE") {
		p.next("+-")
		_, ok = p.digits()
	}
	switch text := p.text[start:p.at]; {
	case !ok:
		return Value{}
	case len(text) > maxDigits || p.at > fraction && !isModest(p.text[fraction+1:p.at]):
		p.limit = errLongNumber
		return Value{}
	case p.at > whole:
		return decimal(text)
	case negative || len(text) > 18:
		return Number(text)
	default:
		return Int(n)
	}
}

// next skips one of one or two bytes.
func (p *parser) next(choices string) bool {
	found := p.at < len(p.text) && (p.text[p.at] == choices[0] || p.text[p.at] == choices[len(choices)-1])
	if found {
		p.at++
	}
	return found
}

// digits skips one or more. Their value is right for up to 18.
func (p *parser) digits() (n int64, ok bool) {
	at, start := p.at, p.at
	for ; at < len(p.text) && isDigit(p.text[at]); at++ {
		n = 10*n + int64(p.text[at]-'0')
	}
	p.at = at
	return n, at > start
}

func isModest(exponent string) bool {
	n, err := strconv.Atoi(exponent)
	return err == nil && -maxDigits <= n && n <= maxDigits
}
