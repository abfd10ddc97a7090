package compiler

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"

	"github.com/interlock/interlock/pdp/internal/value"
)

// sprintf takes a format with one plain directive for each argument.
func (m *machine) sprintf(format, args value.Value) value.Value {
	if !format.IsString() || args.Kind() != value.KindArray {
		return unsure
	}
	rest, left, out := format.Str(), args.Values(), m.buffer
	for {
		start := strings.IndexByte(rest, '%')
		if start < 0 {
			break
		}
		directive := directiveAt(rest[start:])
		out, rest = append(out, rest[:start]...), rest[start+len(directive):]
		if directive == "%%" {
			out = append(out, '%')
			continue
		}
		if directive == "" || len(left) == 0 || len(out) > maxNativeText {
			return unsure
		}
		var sure bool
		if out, sure = appendArgument(out, directive, left[0]); !sure {
			return unsure
		}
		left = left[1:]
	}
	if len(left) > 0 {
		return unsure
	}
	return m.text(append(out, rest...))
}

// directiveAt returns one such as %v, %02d or %.2f, or else "".
func directiveAt(format string) string {
	end := 1 + min(2, leadingDigits(format[1:]))
	if strings.HasPrefix(format[end:], ".") {
		end += 1 + min(2, leadingDigits(format[end+1:]))
	}
	if end == len(format) || (format[end] < 'a' || format[end] > 'z') && format[:end+1] != "%%" {
		return ""
	}
	return format[:end+1]
}

// appendArgument gives package fmt what OPA does: an int64, a float64, or else a string.
func appendArgument(out []byte, directive string, arg value.Value) (_ []byte, sure bool) {
	isPlain := directive == "%v" || directive == "%s"
	switch {
	case arg.IsString() && isPlain:
		return append(out, arg.Str()...), true
	case arg.IsString() && directive == "%q":
		return value.AppendQuoted(out, arg.Str()), true
	case arg.IsString():
		return fmt.Appendf(out, directive, arg.Str()), true
	case arg.Kind() == value.KindInt && (directive == "%v" || directive == "%d"):
		return arg.AppendJSON(out), true
	case arg.Kind() == value.KindInt:
		return fmt.Appendf(out, directive, arg.Int()), true
	case arg.IsFractional():
		number := arg.Float()
		return fmt.Appendf(out, directive, number), !math.IsInf(number, 0)
	case arg.IsNumber() || !isPlain:
		return out, false
	default:
		return arg.AppendRego(out), true
	}
}

// template joins the parts of a template string. An expression comes as the set of its values.
func (m *machine) template(parts value.Value) value.Value {
	if parts.Kind() != value.KindArray {
		return unsure
	}
	out := m.buffer
	for _, part := range parts.Values() {
		if part.Kind() == value.KindSet && part.Len() == 1 {
			part = part.Values()[0]
		} else if part.IsCollection() {
			return unsure
		}
		if part.IsString() {
			out = append(out, part.Str()...)
		} else {
			out = part.AppendRego(out)
		}
	}
	return m.text(out)
}

func (m *machine) marshal(v value.Value) value.Value {
	if !m.isPlain(v) {
		return unsure
	}
	return m.text(v.AppendSorted(m.buffer))
}

// isPlain reports whether encoding/json writes v as we do: its objects have string keys,
// and its texts are short and lack the characters that are escaped for HTML.
func (m *machine) isPlain(v value.Value) bool {
	m.clock.tick()
	switch v.Kind() {
	case value.KindString:
		isEscaped := func(r rune) bool { return r < ' ' || r > '~' || r == '<' || r == '>' || r == '&' }
		return len(v.Str()) <= maxNativeText && !strings.ContainsFunc(v.Str(), isEscaped)
	case value.KindDecimal: // to_number lets through spellings that JSON lacks
		return json.Valid(v.AppendJSON(m.buffer))
	default:
		return !slices.ContainsFunc(v.Keys(), func(key value.Value) bool { return !key.IsString() || !m.isPlain(key) }) &&
			!slices.ContainsFunc(v.Values(), func(inner value.Value) bool { return !m.isPlain(inner) })
	}
}

// unmarshal is unsure of all that our stricter parser refuses.
func (m *machine) unmarshal(text string) value.Value {
	document, _ := m.arena.ParseJSON(text)
	return document
}

func (m *machine) isJSON(text string) value.Value {
	return value.Bool(len(text) <= maxNativeText && m.unmarshal(text).Defined() || json.Valid([]byte(text)))
}

func (m *machine) decodeBase64(text string) value.Value {
	out, err := base64.StdEncoding.AppendDecode(m.buffer, []byte(text))
	if err != nil {
		return unsure
	}
	return m.text(out)
}

func (m *machine) encodeBase64(text string) value.Value {
	return m.text(base64.StdEncoding.AppendEncode(m.buffer, []byte(text)))
}

func escapeQuery(_ *machine, text string) value.Value { return value.String(url.QueryEscape(text)) }

func unescapeQuery(_ *machine, text string) value.Value {
	plain, err := url.QueryUnescape(text)
	if err != nil {
		return unsure
	}
	return value.String(plain)
}

func (m *machine) sha256(text string) value.Value {
	sum := sha256.Sum256([]byte(text))
	return m.text(hex.AppendEncode(m.buffer, sum[:]))
}
