package value

import (
	"fmt"
	"strconv"

	"github.com/open-policy-agent/opa/v1/ast"
)

// Term returns v in OPA's representation, or nil if v is undefined. The result
// may be shared, so it must not be changed, and v is no longer under
// construction.
func (v Value) Term() *ast.Term {
	switch v.kind {
	case KindUndefined:
		return nil
	case KindNull:
		return ast.InternedNullTerm
	case KindBool:
		return ast.InternedTerm(v.n != 0)
	case KindInt, KindDecimal:
		return ast.NewTerm(ast.Number(v.digits()))
	case KindString:
		return ast.StringTerm(v.text())
	default:
		c := v.items()
		term := c.term.Load()
		if term == nil {
			term = v.collectionTerm()
			c.term.Store(term)
		}
		return term
	}
}

func (v Value) collectionTerm() *ast.Term {
	terms := make([]*ast.Term, v.Len())
	for i, element := range v.Values() {
		terms[i] = element.Term()
	}
	switch v.kind {
	case KindArray:
		return ast.ArrayTerm(terms...)
	case KindSet:
		return ast.SetTerm(terms...)
	default:
		pairs := make([][2]*ast.Term, len(terms))
		for i, key := range v.Keys() {
			pairs[i] = ast.Item(key.Term(), terms[i])
		}
		return ast.ObjectTerm(pairs...)
	}
}

// FromTerm returns the value of a term that OPA has evaluated. It panics on
// one that still holds a variable or a reference.
func FromTerm(term *ast.Term) Value {
	switch t := term.Value.(type) {
	case ast.Null:
		return Null()
	case ast.Boolean:
		return Bool(bool(t))
	case ast.Number:
		return Number(string(t))
	case ast.String:
		return String(string(t))
	case *ast.Array:
		elements := make([]Value, t.Len())
		for i := range elements {
			elements[i] = FromTerm(t.Elem(i))
		}
		return Array(elements...)
	case ast.Object:
		object := New(KindObject)
		t.Foreach(func(key, val *ast.Term) { object.Put(FromTerm(key), FromTerm(val)) })
		return object
	case ast.Set:
		set := New(KindSet)
		t.Foreach(func(member *ast.Term) { set.Put(FromTerm(member), Value{}) })
		return set
	default:
		panic(fmt.Sprintf("value: %s is not a value", ast.ValueName(t)))
	}
}

// String returns v as Rego source.
func (v Value) String() string {
	if !v.Defined() {
		return "undefined"
	}
	return string(v.AppendRego(nil))
}

// AppendRego appends a defined value as Rego source, as OPA writes it.
func (v Value) AppendRego(out []byte) []byte {
	switch {
	case v.kind == KindString:
		return AppendQuoted(out, v.text())
	case !v.IsCollection():
		return v.AppendJSON(out)
	case v.kind == KindSet && v.Len() == 0:
		return append(out, "set()"...)
	}
	brackets := "{}"
	if v.kind == KindArray {
		brackets = "[]"
	}
	out = append(out, brackets[0])
	for i := range v.Len() {
		if i > 0 {
			out = append(out, ", "...)
		}
		key, val := v.Entry(i)
		if v.kind == KindObject {
			out = append(key.AppendRego(out), ": "...)
		}
		out = val.AppendRego(out)
	}
	return append(out, brackets[1])
}

// AppendQuoted is [strconv.AppendQuote], and quicker for a text that needs no escape.
func AppendQuoted(out []byte, text string) []byte {
	for i := range len(text) {
		if c := text[i]; c < ' ' || c > '~' || c == '"' || c == '\\' {
			return strconv.AppendQuote(out, text)
		}
	}
	return append(append(append(out, '"'), text...), '"')
}
