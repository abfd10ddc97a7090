package value

import (
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// AppendJSON appends v as JSON. A set becomes an array. Objects must have
// string keys.
func (v Value) AppendJSON(out []byte) []byte { return v.appendJSON(out, false) }

// AppendSorted is like AppendJSON, but sorts the keys of each object, and the members of each set.
func (v Value) AppendSorted(out []byte) []byte { return v.appendJSON(out, true) }

func (v Value) appendJSON(out []byte, sorted bool) []byte {
	switch v.kind {
	case KindUndefined, KindNull:
		return append(out, "null"...)
	case KindBool:
		return strconv.AppendBool(out, v.n != 0)
	case KindInt, KindDecimal:
		return v.appendDigits(out)
	case KindString:
		if end, seen := plainEnd(v.text(), 0); end == int(v.n) && seen&highBits == 0 {
			return append(append(append(slices.Grow(out, end+2), '"'), v.text()...), '"')
		}
		// The only error is invalid UTF-8, which is written as U+FFFD.
		out, _ = jsontext.AppendQuote(slices.Grow(out, int(v.n)+2), v.text())
		return out
	default:
		brackets := "[]"
		if v.kind == KindObject {
			brackets = "{}"
		}
		out = append(out, brackets[0])
		for i := range v.Len() {
			if i > 0 {
				out = append(out, ',')
			}
			key, element := v.Added(i)
			if sorted {
				key, element = v.Entry(i)
			}
			if v.kind == KindObject {
				out = append(key.AppendJSON(out), ':')
			}
			out = element.appendJSON(out, sorted)
		}
		return append(out, brackets[1])
	}
}
