package jsonedit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/interlock/interlock/internal/bom"
)

// ParseOptional takes a blank text for an empty object.
func ParseOptional(text []byte) (*Document, error) {
	if len(bytes.TrimSpace(bom.TrimBytes(text))) == 0 {
		text = append(slices.Clip(text), "{}\n"...)
	}
	d, err := Parse(text)
	if err == nil && d.Root.Value.Kind() != '{' {
		return nil, fmt.Errorf("line %d: it must be an object", d.Line(&d.Root))
	}
	return d, err
}

// IsStandard reports whether there is no comment and no trailing comma.
func (d *Document) IsStandard() bool { return d.Root.IsStandard() }

// HasBOM reports whether the text starts with a byte order mark.
func (d *Document) HasBOM() bool { return len(d.bom) > 0 }

// Get returns the value under a path of names, or nil.
func (d *Document) Get(path ...string) *hujson.Value {
	v := &d.Root
	for _, name := range path {
		v = ObjectOf(v).Get(name)
	}
	return v
}

// Decode returns a value as encoding/json reads it, or nil for what is absent.
func Decode(v *hujson.Value) (decoded any) {
	if v != nil {
		text, _ := hujson.Standardize(hujson.Value{Value: v.Value}.Pack()) // it has been parsed
		_ = json.Unmarshal(text, &decoded)
	}
	return decoded
}

// Strings returns the elements of an array, with "" for each that is no string.
func Strings(v *hujson.Value) (texts []string) {
	for _, element := range ArrayOf(v).Elements {
		texts = append(texts, TextOf(&element))
	}
	return texts
}

// Put sets the value under a path, and makes the objects on the way.
func (d *Document) Put(path []string, value any) error {
	parent, name := path[:len(path)-1], path[len(path)-1]
	container, err := d.container(parent, '{')
	if err != nil {
		return err
	}
	o := ObjectOf(container)
	if i := o.Index(name); i >= 0 {
		o.Members[i].Value.Value = d.encode(value, separator(o.Members[i].Name.BeforeExtra))
		return nil
	}
	var lastStart, lastEnd hujson.Extra
	if len(o.Members) > 0 {
		last := o.Members[len(o.Members)-1]
		lastStart = separator(last.Name.BeforeExtra)
		lastEnd = last.Value.AfterExtra[:0:0]
	}
	start := d.makeRoom(&o.AfterExtra, lastStart, len(parent))
	o.Members = append(o.Members, hujson.ObjectMember{
		Name:  hujson.Value{BeforeExtra: start, Value: hujson.String(name)},
		Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: d.encode(value, separator(start)), AfterExtra: lastEnd},
	})
	return nil
}

// Append adds to the array under a path, and makes it and the objects on the way.
func (d *Document) Append(path []string, value any) error {
	container, err := d.container(path, '[')
	if err != nil {
		return err
	}
	a := ArrayOf(container)
	var lastStart, lastEnd hujson.Extra
	if len(a.Elements) > 0 {
		last := a.Elements[len(a.Elements)-1]
		lastStart = separator(last.BeforeExtra)
		lastEnd = last.AfterExtra[:0:0]
	}
	start := d.makeRoom(&a.AfterExtra, lastStart, len(path))
	a.Elements = append(a.Elements, hujson.Value{BeforeExtra: start, Value: d.encode(value, separator(start)), AfterExtra: lastEnd})
	return nil
}

// ReplaceElement puts a value in the place of an array's element.
func (d *Document) ReplaceElement(a *hujson.Array, i int, value any) {
	a.Elements[i].Value = d.encode(value, separator(a.Elements[i].BeforeExtra))
}

// Delete removes the member under a path, if there is one.
func (d *Document) Delete(path ...string) {
	o := ObjectOf(d.Get(path[:len(path)-1]...))
	if i := o.Index(path[len(path)-1]); i >= 0 {
		o.Remove(i)
	}
}

// RemoveElement keeps the comments in and around an array's element.
func RemoveElement(a *hujson.Array, i int) {
	o := Object{&hujson.Object{AfterExtra: a.AfterExtra}}
	for _, element := range a.Elements {
		name := hujson.Value{BeforeExtra: element.BeforeExtra, Value: hujson.String("")}
		element.BeforeExtra = nil
		o.Members = append(o.Members, hujson.ObjectMember{Name: name, Value: element})
	}
	o.Remove(i)
	*a = hujson.Array{AfterExtra: o.AfterExtra}
	for _, m := range o.Members {
		m.Value.BeforeExtra = m.Name.BeforeExtra
		a.Elements = append(a.Elements, m.Value)
	}
}

// container returns the object or the array under a path, which it makes if need be.
func (d *Document) container(path []string, kind hujson.Kind) (*hujson.Value, error) {
	if len(path) == 0 {
		return &d.Root, nil
	}
	parent, err := d.container(path[:len(path)-1], '{')
	if err != nil {
		return nil, err
	}
	o, name := ObjectOf(parent), path[len(path)-1]
	var empty any = struct{}{}
	noun := "an object"
	if kind == '[' {
		empty, noun = []any{}, "an array"
	}
	switch i := o.Index(name); {
	case i < 0:
		err = d.Put(path, empty)
	case slices.Contains(o.Names()[i+1:], name):
		err = fmt.Errorf("line %d: %s occurs twice", d.Line(o.Get(name)), strings.Join(path, "."))
	case o.Get(name).Value.Kind() != kind:
		err = fmt.Errorf("line %d: %s must be %s", d.Line(o.Get(name)), strings.Join(path, "."), noun)
	}
	return o.Get(name), err
}

// makeRoom returns what goes before a new last item of a container, given what is before
// the present one, if any. A comment at the container's end stays where it is.
func (d *Document) makeRoom(end *hujson.Extra, lastStart hujson.Extra, depth int) hujson.Extra {
	closing := hujson.Extra(d.newline() + strings.Repeat(d.indent(), depth))
	var remarks hujson.Extra
	if bytes.Contains(*end, []byte("\n")) && bytes.HasSuffix(*end, separator(*end)) {
		closing = separator(*end)
		remarks = bytes.TrimSuffix(*end, closing)
		*end = closing
	}
	switch {
	case lastStart == nil && end.IsStandard():
		*end = closing
		fallthrough
	case lastStart == nil || !remarks.IsStandard() && !bytes.Contains(lastStart, []byte("\n")):
		return slices.Concat(remarks, closing, hujson.Extra(d.indent()))
	default:
		return slices.Concat(remarks, lastStart)
	}
}

func (d *Document) newline() string {
	if bytes.Contains(d.text, []byte("\r\n")) {
		return "\r\n"
	}
	return "\n"
}

func (d *Document) indent() string {
	if members := ObjectOf(&d.Root).Members; len(members) > 0 {
		if _, indent, _ := strings.Cut(string(separator(members[0].Name.BeforeExtra)), "\n"); indent != "" {
			return indent
		}
	}
	return "  "
}

// encode lays a value out over lines if it starts on a line of its own.
func (d *Document) encode(value any, start hujson.Extra) hujson.ValueTrimmed {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if _, prefix, ownLine := strings.Cut(string(start), "\n"); ownLine {
		encoder.SetIndent(prefix, d.indent())
	}
	if err := encoder.Encode(value); err != nil {
		panic(err) // callers pass plain data
	}
	parsed, _ := hujson.Parse(bytes.ReplaceAll(text.Bytes(), []byte("\n"), []byte(d.newline())))
	return parsed.Value
}
