package sensitive

import (
	"slices"
	"strings"
)

const (
	// maxLayers is how deep JSON in a string, or in a blob, is opened. Below that
	// it is scanned as text.
	maxLayers = 4
	// maxFields is the most places that findings name. The rest have no field.
	maxFields    = 100
	maxFieldSize = 200
)

// A walker is one scan.
type walker struct {
	*Scanner
	detector detector
	patterns []Pattern // those that are wanted
	isResult bool

	path   []step
	layer  int
	exempt bool

	findings []Finding
	index    map[Finding]int // a finding without its count, to its position
	reported int
}

// A step leads to a member of an object, or to the elements of an array.
type step struct {
	key     string
	inArray bool
}

func (s *Scanner) walker() *walker {
	w := &walker{Scanner: s, detector: detector{
		emails: s.wants(Email), phones: s.wants(Phone), cards: s.wants(Card), ids: s.wants(CNID), secrets: s.wants(Secret),
	}}
	for _, p := range s.Patterns {
		if s.wants(p.Name) {
			w.patterns = append(w.patterns, p)
		}
	}
	return w
}

// text returns the edits to a text, which may be JSON, that is under a key.
func (w *walker) text(text, key string) []edit {
	if w.layer < maxLayers && isJSON(text) {
		w.layer++
		defer func() { w.layer-- }()
		if edits, err := w.document(text, true); err == nil {
			return edits
		}
	}
	return w.plain(text, key)
}

func (w *walker) plain(text, key string) []edit {
	if w.Inspect != nil {
		for _, f := range w.Inspect(text) {
			w.report(f)
		}
	}
	if w.exempt {
		return nil
	}
	view := reading(folded).read(text)
	edits := w.keep(w.detector.detect(view, key, false))
	var asWritten []edit
	for _, p := range w.patterns {
		matches := p.find(view)
		count := len(matches)
		edits = w.appendMasked(edits, p.Name, matches)
		if view != text { // the pattern may hold a wide form or a backslash
			matches = p.find(text)
			count, asWritten = max(count, len(matches)), w.appendMasked(asWritten, p.Name, matches)
		}
		w.report(Finding{Kind: p.Name, Count: count})
	}
	if len(edits)+len(asWritten) == 0 {
		return nil
	}
	if edits = merge(edits); view != text {
		reading(folded).locate(text, edits)
		edits = merge(append(edits, asWritten...))
	}
	return edits
}

// number returns the edits to a number in JSON, which leave it one.
func (w *walker) number(text, key string) []edit {
	if w.exempt {
		return nil
	}
	var edits []edit
	if len(text) >= minDigits {
		edits = w.keep(w.detector.detect(text, key, true))
	}
	for _, p := range w.patterns {
		if matches := p.find(text); len(matches) > 0 {
			w.report(Finding{Kind: p.Name, Count: len(matches)})
			if slices.Contains(w.Mask, p.Name) {
				edits = []edit{{0, len(text), "0", p.Name}}
			}
		}
	}
	return edits
}

// keep reports matches, and returns those that are to be masked.
func (w *walker) keep(matches []edit) (edits []edit) {
	for start := 0; start < len(matches); {
		kind, end := matches[start].kind, start+1
		for end < len(matches) && matches[end].kind == kind {
			end++
		}
		w.report(Finding{Kind: kind, Count: end - start})
		edits, start = w.appendMasked(edits, kind, matches[start:end]), end
	}
	return edits
}

func (w *walker) appendMasked(edits []edit, kind string, matches []edit) []edit {
	if !slices.Contains(w.Mask, kind) {
		return edits
	}
	return append(edits, matches...)
}

func (p Pattern) find(text string) (matches []edit) {
	group := 2 * max(0, p.Regexp.SubexpIndex("value"))
	for _, m := range p.Regexp.FindAllStringSubmatchIndex(text, -1) {
		if m[group] < m[group+1] {
			matches = append(matches, edit{m[group], m[group+1], placeholder(p.Name), p.Name})
		}
	}
	return matches
}

func (w *walker) report(f Finding) {
	count := f.Count
	if count == 0 {
		return
	}
	w.reported++
	f.Count, f.Field = 0, w.field()
	i, known := w.index[f]
	if !known && len(w.findings) >= maxFields {
		f.Field = ""
		i, known = w.index[f]
	}
	if !known {
		if w.index == nil {
			w.index = map[Finding]int{}
		}
		i, w.index[f], w.findings = len(w.findings), len(w.findings), append(w.findings, f)
	}
	w.findings[i].Count += count
}

func (w *walker) field() string {
	var field strings.Builder
	for _, s := range w.path {
		switch {
		case field.Len()+len(s.key) > maxFieldSize:
			return field.String() + "…"
		case s.inArray:
			field.WriteString("[]")
		case field.Len() > 0:
			field.WriteByte('.')
		}
		field.WriteString(s.key)
	}
	return field.String()
}
