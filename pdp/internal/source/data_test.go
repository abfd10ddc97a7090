package source

import (
	"strings"
	"testing"
)

// TestReadData has files for our parser, and for OPA's.
func TestReadData(t *testing.T) {
	for _, c := range []struct{ top, inFolder, want string }{
		{`{"b": [1.50, "é"], "a": {"x": 1}}`, `{"y": null}`, `{"a":{"x":1,"y":null},"b":[1.50,"é"]}`},
		{`{"b": 1, "b": 2}`, "y: [true]", `{"a":{"y":[true]},"b":2}`},
		{`{"b": 1e2000}`, `"text"`, `{"a":"text","b":1e2000}`},
		{`{"a": {"x": 1}}`, `{"x": 1}`, "another data file"},
		{`{"a": 1}`, `{}`, "another data file"},
		{`[]`, `{}`, "must be an object"},
		{`{}`, `null`, "is empty"},
	} {
		files := Files{data: []File{{Relative: "data.json", Text: c.top}, {Relative: "a/data.json", Text: c.inFolder}}}
		data, err := files.readData()
		got := string(data.AppendSorted(nil))
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s and %s: got %s, want %s", c.top, c.inFolder, got, c.want)
		}
	}
}
