// Package sensitive finds personal data and secrets in text and JSON, and masks
// them. It changes nothing but the matches, and takes time in proportion to the
// length of what it reads.
package sensitive

import (
	"regexp"
	"slices"
)

// The built-in kinds.
const (
	Email  = "email"
	Phone  = "phone"
	Card   = "card"
	CNID   = "cn_id"
	Secret = "secret"
)

// Kinds returns the built-in kinds.
func Kinds() []string { return []string{Email, Phone, Card, CNID, Secret} }

// A Pattern is a kind of the user's own. Its name goes into its mask, so it must
// need no escape in JSON. If the expression has a group named "value", only that
// is masked.
type Pattern struct {
	Name   string
	Regexp *regexp.Regexp
}

// A Scanner says what to look for. It is safe for concurrent use.
type Scanner struct {
	// Mask and Report name kinds and patterns. Both are found, and those in Mask
	// are masked too.
	Mask, Report []string
	Patterns     []Pattern
	// Known, if set, gives secrets that are found by their values. It is called at most once in a scan.
	Known func() []*Values
	// Exempt holds fields that are left alone, each as its last keys.
	Exempt [][]string
	// Inspect, if set, is shown each piece of text, exempt or not. What it returns
	// joins the findings.
	Inspect func(text string) []Finding
}

// A Finding is one kind of thing in one place. It never holds what was found.
type Finding struct {
	Kind, Strength string
	// Field is a path such as structuredContent.people[].phone, or empty.
	Field string
	Count int
}

// A Scan is the outcome of scanning.
type Scan struct {
	// Masked is what was scanned, with the masks in place.
	Masked   string
	Findings []Finding
}

// Text scans a text. If it is JSON, it stays so.
func (s *Scanner) Text(text string) Scan {
	w := s.walker()
	scan := Scan{Masked: apply(text, w.text(text, noKey)), Findings: w.findings}
	*w = walker{}
	walkers.Put(w)
	return scan
}

// Result scans a JSON document, such as the result of an MCP request.
func (s *Scanner) Result(document string) (Scan, error) { return s.ToolResult(document, nil) }

// ToolResult is Result for that of a tool. If it has MCP's content, any note on
// the findings becomes the last text there. The note must need no escape in JSON.
func (s *Scanner) ToolResult(document string, note func([]Finding) string) (Scan, error) {
	w := s.walker()
	w.isResult = true
	edits, err := w.document(document, false)
	if err != nil {
		return Scan{}, err
	}
	if note != nil {
		edits = w.content.withNote(edits, note(w.findings))
	}
	scan := Scan{Findings: w.findings} // so that the walker, and what it has read, can go
	scan.Masked = apply(document, edits)
	return scan, nil
}

func (s *Scanner) wants(kind string) bool {
	return slices.Contains(s.Mask, kind) || slices.Contains(s.Report, kind)
}

// Secrets returns a scanner that masks secrets, and whatever also does.
func Secrets(also *Scanner) *Scanner {
	return &Scanner{Mask: append([]string{Secret}, also.Mask...), Patterns: also.Patterns}
}
