package sensitive_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/interlock/interlock/internal/sensitive"
)

func addExamples(f *testing.F, form func(string) string) {
	f.Helper()
	for _, cases := range maskings() {
		for _, c := range cases {
			f.Add(form(c.text))
		}
	}
	for _, shape := range shapes {
		f.Add(form(fill.Replace(shape)))
	}
	for _, text := range ordinary {
		f.Add(form(text))
	}
}

func FuzzText(f *testing.F) {
	addExamples(f, func(text string) string { return text })
	f.Fuzz(checkText)
}

func checkText(t *testing.T, text string) {
	t.Helper()
	defer func() {
		if cause := recover(); cause != nil {
			t.Fatalf("%q: %v\n%s", text, cause, debug.Stack())
		}
	}()
	scan := all.Text(text)
	if len(scan.Findings) == 0 && scan.Masked != text {
		t.Errorf("changed to %q with no finding", scan.Masked)
	}
	if utf8.ValidString(text) && !utf8.ValidString(scan.Masked) {
		t.Errorf("a mask split a character: %q", scan.Masked)
	}
	if all.Overwritten([]byte(text), text) != "" {
		t.Error("a file cannot be written back as it is")
	}
	// No text can hide what follows it on a line of its own.
	if planted := all.Text(text + " .\n; planted@example.com ; tel 13812345678 ;").Masked; strings.HasSuffix(planted, "13812345678 ;") ||
		strings.Contains(planted[max(0, len(planted)-44):], "planted@") {
		t.Errorf("a planted value is left in %q", planted)
	}
}

var splices = flag.Int("splices", 20_000, "how many texts TestSplices makes")

// TestSplices joins pieces of the examples, so that the detectors meet each other's half matches.
func TestSplices(t *testing.T) {
	texts := slices.Concat(nearMisses, ordinary, slices.Repeat([]string{"\n", "\n ", " \r\n", "\t", `"`, "|", ","}, 20))
	for _, shape := range shapes {
		texts = append(texts, fill.Replace(shape))
	}
	for _, kind := range sensitive.Kinds() {
		for _, c := range maskings()[kind] {
			texts = append(texts, c.text)
		}
	}
	chance := rand.New(rand.NewPCG(3, 4))
	for range *splices {
		var text string
		for range 1 + chance.IntN(4) {
			piece := texts[chance.IntN(len(texts))]
			piece = piece[chance.IntN(2)*chance.IntN(len(piece)+1):]
			text += piece[:len(piece)-chance.IntN(2)*chance.IntN(len(piece)+1)]
		}
		checkText(t, text)
		if t.Failed() {
			t.Fatalf("in %q", text)
		}
	}
}

func FuzzResult(f *testing.F) {
	addExamples(f, func(text string) string {
		return fmt.Sprintf(`{%s:[%[1]s,13812345678],"data":"YUBleGFtcGxlLmNvbQ==","text":%s}`, quote(text), quote("["+quote(text)+"]"))
	})
	scanner := &sensitive.Scanner{
		Mask: append(sensitive.Kinds(), "own"), Exempt: [][]string{{"a", "b"}},
		Patterns: []sensitive.Pattern{{Name: "own", Regexp: regexp.MustCompile(`Z.{3}|7777`)}},
	}
	f.Fuzz(func(t *testing.T, document string) {
		scan, err := scanner.Result(document)
		if valid := json.Valid([]byte(strings.TrimPrefix(document, "\uFEFF"))); valid != (err == nil) {
			t.Fatalf("valid is %v, but the error is %v", valid, err)
		}
		if err == nil && outline(scan.Masked) != outline(document) {
			t.Errorf("the structure changed: %s", scan.Masked)
		}
	})
}

// outline returns the brackets of a document, and a dot for each thing between them.
func outline(document string) string {
	decoder := json.NewDecoder(strings.NewReader(strings.TrimPrefix(document, "\uFEFF")))
	decoder.UseNumber()
	var out strings.Builder
	for {
		token, err := decoder.Token()
		if err != nil {
			return out.String() + err.Error()
		}
		if bracket, ok := token.(json.Delim); ok {
			out.WriteString(bracket.String())
		} else {
			out.WriteString(".")
		}
	}
}
