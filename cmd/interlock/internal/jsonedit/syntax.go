// Package jsonedit changes JSON with comments, and keeps all else as it was written.
package jsonedit

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"

	"github.com/interlock/interlock/internal/bom"
)

// A Document is JSON with comments, and with every byte between its values.
type Document struct {
	Root hujson.Value
	text []byte
	bom  []byte
}

// Parse returns errors that quote nothing of the text, which may hold secrets.
func Parse(text []byte) (*Document, error) {
	if !utf8.Valid(text) || bytes.IndexByte(text, 0) >= 0 {
		return nil, errors.New("it is not UTF-8, which clients expect: save it in that encoding")
	}
	body := bom.TrimBytes(text)
	if len(bytes.TrimSpace(body)) == 0 {
		return nil, errors.New("it is empty")
	}
	d := &Document{bom: text[:len(text)-len(body)], text: append(slices.Clip(body), '\n')} // the newline ends a last comment
	var err error
	if d.Root, err = hujson.Parse(slices.Clone(d.text)); err != nil {
		cause, _, quotes := strings.Cut(strings.TrimPrefix(err.Error(), "hujson: "), "invalid literal")
		if quotes { // what may be a secret
			cause += `this is no JSON value: a string needs double quotes, and \\ for a backslash`
		}
		return nil, errors.New(cause)
	}
	return d, nil
}

// Pack returns the text with its changes.
func (d *Document) Pack() []byte {
	return slices.Concat(d.bom, bytes.TrimSuffix(d.Root.Pack(), []byte("\n")))
}

// Line returns where a value was when it was parsed.
func (d *Document) Line(v *hujson.Value) int {
	return 1 + bytes.Count(d.text[:v.StartOffset], []byte("\n"))
}

// TextOf returns "" for what is absent or no string.
func TextOf(v *hujson.Value) string {
	if v == nil || v.Value.Kind() != '"' {
		return ""
	}
	return v.Value.(hujson.Literal).String()
}

// ArrayOf returns an empty array for what is absent or none.
func ArrayOf(v *hujson.Value) *hujson.Array {
	if v == nil || v.Value.Kind() != '[' {
		return new(hujson.Array)
	}
	return v.Value.(*hujson.Array)
}

// An Object has members by name. Of two with one name, it finds the first.
type Object struct{ *hujson.Object }

// ObjectOf returns an empty object for what is absent or none.
func ObjectOf(v *hujson.Value) Object {
	if v == nil || v.Value.Kind() != '{' {
		return Object{new(hujson.Object)}
	}
	return Object{v.Value.(*hujson.Object)}
}

// Names returns those of the members, in order.
func (o Object) Names() (names []string) {
	for _, m := range o.Members {
		names = append(names, TextOf(&m.Name))
	}
	return names
}

// Index returns -1 for a name that is absent.
func (o Object) Index(name string) int { return slices.Index(o.Names(), name) }

// Get returns nil for a name that is absent.
func (o Object) Get(name string) *hujson.Value {
	if i := o.Index(name); i >= 0 {
		return &o.Members[i].Value
	}
	return nil
}

// Rename gives the member at an index another name.
func (o Object) Rename(i int, name string) { o.Members[i].Name.Value = hujson.String(name) }

// InsertAfter lays a new member out like the one before it, if there is one.
func (o Object) InsertAfter(i int, name string, value hujson.ValueTrimmed) {
	m := hujson.ObjectMember{Name: hujson.Value{Value: hujson.String(name)}, Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: value}}
	if i >= 0 {
		m.Name.BeforeExtra = separator(o.Members[i].Name.BeforeExtra)
		m.Value.AfterExtra = o.Members[i].Value.AfterExtra[:0:0] // on the last, all but nil means a trailing comma
	}
	o.Members = slices.Insert(o.Members, i+1, m)
}

// Remove keeps the comments in and around a member.
func (o Object) Remove(i int) {
	m := o.Members[i]
	o.Members = slices.Delete(o.Members, i, i+1)
	kept := slices.Concat(comments(&m.Name), comments(&m.Value))
	switch {
	case i < len(o.Members):
		next := &o.Members[i].Name
		next.BeforeExtra = joinExtras(kept, next.BeforeExtra)
		return
	case i > 0 && m.Value.AfterExtra == nil:
		last := &o.Members[i-1].Value
		kept, last.AfterExtra = slices.Concat(last.AfterExtra, kept), nil
	case i > 0 && o.Members[i-1].Value.AfterExtra == nil:
		o.Members[i-1].Value.AfterExtra = hujson.Extra{}
	}
	o.AfterExtra = joinExtras(kept, o.AfterExtra)
	if len(o.Members) == 0 && o.AfterExtra.IsStandard() {
		o.AfterExtra = nil
	}
}

// joinExtras leaves no blank line where a value was.
func joinExtras(kept, next hujson.Extra) hujson.Extra {
	if bytes.HasPrefix(bytes.TrimPrefix(next, []byte("\r")), []byte("\n")) {
		kept = bytes.TrimRight(kept, " \t\r\n")
	}
	return slices.Concat(kept, next)
}

// Splice replaces n elements at an index with strings. It keeps their comments.
func Splice(a *hujson.Array, at, n int, texts ...string) {
	var model, kept hujson.Extra
	if len(a.Elements) > 0 {
		model = a.Elements[min(at, len(a.Elements)-1)].BeforeExtra
	}
	for i := range a.Elements[at : at+n] {
		kept = append(kept, comments(&a.Elements[at+i])...)
	}
	added := make([]hujson.Value, len(texts))
	for i, text := range texts {
		added[i] = hujson.Value{BeforeExtra: separator(model), Value: hujson.String(text)}
	}
	a.Elements = slices.Replace(a.Elements, at, at+n, added...)
	next := &a.AfterExtra
	if rest := a.Elements[at+len(added):]; len(rest) > 0 {
		if next = &rest[0].BeforeExtra; len(*next) == 0 {
			*next = separator(model)
		}
	}
	*next = slices.Concat(kept, *next)
	if at == 0 && len(model) == 0 && len(a.Elements) > 0 {
		a.Elements[0].BeforeExtra = bytes.TrimPrefix(a.Elements[0].BeforeExtra, []byte(" "))
	}
}

// separator returns the line break and indent before a value, or else a space.
func separator(before hujson.Extra) hujson.Extra {
	at := bytes.LastIndexByte(before, '\n')
	if at < 0 {
		return hujson.Extra(" ")
	}
	end := len(before) - len(bytes.TrimLeft(before[at+1:], " \t"))
	return slices.Clone(before[len(bytes.TrimSuffix(before[:at], []byte("\r"))):end])
}

// comments returns the stretches with a comment, in and around a value.
func comments(v *hujson.Value) (kept hujson.Extra) {
	for inner := range v.All() {
		for _, extra := range []hujson.Extra{inner.BeforeExtra, ArrayOf(inner).AfterExtra, ObjectOf(inner).AfterExtra, inner.AfterExtra} {
			if !extra.IsStandard() {
				kept = append(kept, extra...)
			}
		}
	}
	return kept
}
