package value

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func decoded(t *testing.T, text string) (v any) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&v); err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return v
}

var samples = []string{
	`{"a":[1,-0,1.50,1e3,9007199254740993,null,true],"b":"\u00e9\ud83d\ude00\n"}`, `{"a":1,"\u0061":2}`, `"\ud800"`, `[1e1001]`, `{} x`, `{[]:1}`,
	`{"a":1,"b":1,"c":1,"d":1,"e":1,"f":1,"g":1,"h":1,"i":1,"j":1,"k":1,"l":1,"m":1,"n":1,"a":1}`,
	` [ {"longer than a word": "é, and \"more\" \\ \/\b\f\r\t" , "":[ ] } , -12.5E-3 , 0 , false , { } , 9223372036854775808 ] `,
}

func FuzzParseJSON(f *testing.F) {
	for _, seed := range samples {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) { checkParse(t, nil, text) })
}

// TestParseJSONOnEdits puts each of some bytes at each place of the samples, and cuts them there.
func TestParseJSONOnEdits(t *testing.T) {
	arena := new(Arena)
	for _, sample := range samples {
		for at := range len(sample) {
			checkParse(t, arena, sample[:at])
			for _, edit := range append(strings.Split("\x00\x1f\x7f\x80\xff \n\"\\,:[]{}-+.e01au", ""), "") {
				checkParse(t, arena, sample[:at]+edit+sample[at:])
				checkParse(t, arena, sample[:at]+edit+sample[at+1:])
				arena.Reset()
			}
		}
	}
}

// TestLargeDocumentsShareKeys also holds that a key added to one object reaches no other.
func TestLargeDocumentsShareKeys(t *testing.T) {
	text := "[" + strings.Repeat(`{"a":1,"b":2},{"a":3,"c":4},`, 1000) + "{}]"
	checkParse(t, nil, text)
	rows, _ := ParseJSON(text)
	first, third := rows.Values()[0], rows.Values()[2]
	first.Put(String("x"), Int(5))
	third.Put(String("y"), Int(6))
	if got := string(Array(rows.Values()[:5]...).AppendJSON(nil)); got != `[{"a":1,"b":2,"x":5},{"a":3,"c":4},{"a":1,"b":2,"y":6},{"a":3,"c":4},{"a":1,"b":2}]` {
		t.Error(got)
	}
}

// checkParse holds that, within the limits, just the texts of I-JSON (RFC 7493) are
// taken, and that they are written back with the same values and digits.
func checkParse(t *testing.T, arena *Arena, text string) {
	t.Helper()
	v, err := arena.ParseJSON(text)
	if errors.Is(err, ErrTooDeep) || err != nil && strings.HasSuffix(err.Error(), " digits") {
		return
	}
	if valid := jsontext.Value(text).IsValid(); valid != (err == nil) {
		t.Fatalf("%q: valid is %v, and the error %v", text, valid, err)
	}
	if err != nil {
		return
	}
	for _, written := range [][]byte{v.AppendJSON(nil), v.AppendSorted(nil)} {
		if !reflect.DeepEqual(decoded(t, string(written)), decoded(t, text)) {
			t.Fatalf("it was written as %q", written)
		}
	}
}
