package sensitive

import (
	"slices"
	"sync"
)

// maxLayers is how deep JSON in a string, or in a blob, is opened. Below that it is
// scanned as text.
const maxLayers = 4

// A walker is one scan.
type walker struct {
	*Scanner
	detector detector
	patterns []Pattern // those that are wanted
	isResult bool
	content  content
	known    func() []*Values // nil once it has given the values
	values   []*Values
	inspects bool

	path   []step
	layer  int
	exempt bool

	findings []Finding
	index    map[string]int // by field, kind and strength
	reported int

	// These spare a list of records the same work and allocations for each.
	keys       int
	recentKeys *[256]*key       // once there have been many
	counts     [maxLayers][]int // of the findings, in case a layer is not JSON after all
	name       []byte
	edits      []edit
}

// A step leads to a member of an object, or to the elements of an array.
type step struct {
	key     string
	inArray bool
	isFirst bool // of the elements
}

// walkers holds zero ones. A walker is larger than most texts, such as the reason of each denial.
var walkers = sync.Pool{New: func() any { return new(walker) }}

func (s *Scanner) walker() *walker {
	w := walkers.Get().(*walker)
	w.Scanner, w.inspects = s, s.Inspect != nil
	d := &w.detector
	d.emails, d.phones, d.cards, d.ids, d.secrets = s.wants(Email), s.wants(Phone), s.wants(Card), s.wants(CNID), s.wants(Secret)
	if w.detector.secrets {
		w.known = s.Known
	}
	for _, p := range s.Patterns {
		if s.wants(p.Name) {
			w.patterns = append(w.patterns, p)
		}
	}
	return w
}

// text returns the edits to a text, which may be JSON, that is under a key.
func (w *walker) text(text string, key *key) []edit {
	if w.layer < maxLayers && looksLikeJSON(text) {
		before := w.counts[w.layer][:0]
		for _, f := range w.findings {
			before = append(before, f.Count)
		}
		w.counts[w.layer] = before
		w.layer++
		edits, err := w.document(text, true)
		w.layer--
		if err == nil {
			return edits
		}
		w.retract(before)
	}
	return w.plain(text, key)
}

func (w *walker) plain(text string, key *key) []edit {
	if w.inspects {
		for _, f := range w.Inspect(text) {
			w.report(f)
		}
	}
	if w.exempt {
		return nil
	}
	view, isPlain := text, isWithout(text, mayFold|wrap)
	if !isPlain {
		view = reading(folded).read(text)
	}
	edits := w.keep(w.withKnown(w.detector.detect(view, key, false), view, isPlain))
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
	if len(edits) > 1 {
		edits = merge(edits)
	}
	if view != text {
		reading(folded).locate(text, edits)
		edits = merge(append(edits, asWritten...))
	}
	return edits
}

// number returns the edits to a number in JSON. Its mask is a string, so that it cannot pass for data.
func (w *walker) number(text string, key *key) []edit {
	if w.exempt {
		return nil
	}
	var edits []edit
	// A password may be shorter than any other, and only a resident's number overrules its label.
	if len(text) >= minDigits-1 && (key.numberLabel != otherLabel || len(text) == residentDigits) {
		edits = w.keep(w.detector.detect(text, key, true))
	}
	for _, p := range w.patterns {
		if matches := p.find(text); len(matches) > 0 {
			w.report(Finding{Kind: p.Name, Count: len(matches)})
			if slices.Contains(w.Mask, p.Name) {
				edits = []edit{{0, len(text), placeholder(p.Name), p.Name}}
			}
		}
	}
	if len(edits) > 0 {
		edits = append(edits[:0], edit{0, len(text), `"` + apply(text, edits) + `"`, edits[0].kind})
	}
	return edits
}

// keep reports matches, and returns those that are to be masked. They are valid
// until the next call.
func (w *walker) keep(matches []edit) []edit {
	edits := w.edits[:0]
	for start := 0; start < len(matches); {
		kind, end := matches[start].kind, start+1
		for end < len(matches) && matches[end].kind == kind {
			end++
		}
		w.report(Finding{Kind: kind, Count: end - start})
		edits, start = w.appendMasked(edits, kind, matches[start:end]), end
	}
	w.edits = edits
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
