package sensitive

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"net/url"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/large"
)

// Values is a set of secrets that are found wherever they stand: bare, URL-encoded, in base64 or cut short.
// They are held by functions, so that printing it shows none.
type Values struct {
	secrets func() []string
	// forms is by each of the first few groups of four bytes in them, so a search can skip the rest.
	forms  func(group uint32) []encoded
	groups [1 << 10]uint64
}

// An encoded is one way in which a secret is written.
type encoded struct {
	text     string
	offset   int // of the group that it is found by
	secret   int
	isBase64 bool
	// before and after are the rest of a secret, if text is only its end or its start.
	before, after string
}

const (
	minKnown = 8
	minPart  = 10
	stride   = minKnown - 3
)

// NewValues returns nil for none. It leaves out those that are short or common.
func NewValues(secrets []string) *Values {
	secrets = slices.DeleteFunc(slices.Clone(secrets), func(secret string) bool { return !isDistinct(secret) })
	slices.Sort(secrets)
	if secrets = slices.Compact(secrets); len(secrets) == 0 {
		return nil
	}
	forms := map[uint32][]encoded{}
	v := &Values{secrets: func() []string { return secrets }, forms: func(group uint32) []encoded { return forms[group] }}
	for i, secret := range secrets {
		for _, form := range encodings(secret) {
			for form.secret = i; form.offset < stride && len(form.text) >= minKnown; form.offset++ {
				group := groupAt(form.text, form.offset)
				forms[group] = append(forms[group], form)
				v.groups[hash(group)/64] |= 1 << (hash(group) % 64)
			}
		}
	}
	return v
}

func groupAt(text string, i int) uint32 { return binary.LittleEndian.Uint32(large.Bytes(text[i:])) }

func hash(group uint32) uint32 { return group * 0x9E3779B1 >> 16 }

func encodings(secret string) (forms []encoded) {
	add := func(text string, isBase64 bool) {
		form := encoded{text: reading(unwrapped).read(reading(folded).read(text)), isBase64: isBase64}
		if !slices.Contains(forms, form) {
			forms = append(forms, form)
		}
	}
	add(secret, false)
	add(url.QueryEscape(secret), false)
	add(url.PathEscape(secret), false)
	add(quoteEscaper.Replace(secret), false)
	// In base64 a secret has one of three alignments, and shares its first and last character with its neighbours.
	for shift := range 3 {
		for _, alphabet := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
			text := alphabet.EncodeToString(append(make([]byte, shift), secret...))
			add(text[(8*shift+5)/6:8*(shift+len(secret))/6], true)
		}
	}
	if plain := forms[0].text; len(plain) > minPart {
		end := len(plain) - minPart
		forms = append(forms, encoded{text: plain[:minPart], after: plain[minPart:]}, encoded{text: plain[end:], before: plain[:end]})
	}
	return forms
}

// extent returns what a form covers, whose text is at a place. Test runners and loggers shorten long
// values, so the start or the end of a secret counts too, unless it is part of another word or could be public.
func (f encoded) extent(text string, at int) (start, end int, ok bool) {
	start, end = at, at+len(f.text)
	if f.before == "" && f.after == "" {
		return start, end, true
	}
	for i := len(f.before) - 1; i >= 0 && start > 0 && text[start-1] == f.before[i]; i-- {
		start--
	}
	for i := 0; i < len(f.after) && end < len(text) && text[end] == f.after[i]; i++ {
		end++
	}
	continues := f.before != "" && start > 0 && classes[text[start-1]]&alnum != 0 || f.after != "" && end < len(text) && classes[text[end]]&alnum != 0
	return start, end, !continues && hasGeneratedRun(text[start:end])
}

// hasGeneratedRun is false of a vendor's prefix, and of words.
func hasGeneratedRun(part string) bool {
	for i := 0; i < len(part); i++ {
		end := span(part, i, alnum)
		if run := part[i:end]; isScrambled(run) || len(run) >= minKnown && isMixed(strings.TrimRight(run, "0123456789")) {
			return true
		}
		i = end
	}
	return false
}

// isDistinct reports whether a value is unlikely to turn up by chance, as "postgres" or "my_project_dev" would.
func isDistinct(value string) bool {
	switch all := classesOf(value); {
	case len(value) < minKnown || isTemplate(value) || isVersionOrDate(value):
		return false
	case span(value, 0, digit) == len(value):
		return len(value) >= 16
	case span(value, 1, lower|joiner|blank) == len(value), span(value, 0, upper|joiner) == len(value):
		return len(value) >= 24 || len(value) >= 16 && all&(joiner|blank) == 0
	}
	word := strings.ToLower(strings.TrimRight(value, "0123456789!"))
	return !slices.Contains([]string{"password", "passw0rd", "p@ssw0rd", "changeme", "postgres", "secret", "admin", "test"}, word)
}

// unwrapped is the reading without URL escapes, and without the line breaks inside base64.
func unwrapped(text string, from int) (at, size int, r rune) {
	const line = 60
	for at = from; at < len(text); at++ {
		switch c := text[at]; {
		case classes[c]&wrap == 0:
			at = skipWithout(text, at+1, wrap) - 1
		case c == '%' && at+3 <= len(text):
			var b [1]byte
			if _, err := hex.Decode(b[:], large.Bytes(text[at+1:at+3])); err == nil {
				return at, 3, rune(b[0])
			}
		case c != '%' && at >= line && spanBack(text[at-line:], line, alnum|base64ed) == 0:
			if end := span(text, at, space); end < len(text) && classes[text[end]]&(alnum|base64ed) != 0 {
				return at, end - at, dropped
			}
		}
	}
	return len(text), 0, 0
}

// each visits the places of the values in a text as unwrapped reads it.
func (v *Values) each(text string, visit func(start, end int, form encoded)) {
	for i := 0; v != nil && i+4 <= len(text); i += stride {
		group := groupAt(text, i)
		if v.groups[hash(group)/64]>>(hash(group)%64)&1 == 0 {
			continue
		}
		for _, form := range v.forms(group) {
			at := i - form.offset
			if at < 0 || !strings.HasPrefix(text[at:], form.text) {
				continue
			}
			if start, end, ok := form.extent(text, at); ok {
				visit(start, end, form)
			}
		}
	}
}

// All returns the values.
func (v *Values) All() []string {
	if v == nil {
		return nil
	}
	return v.secrets()
}

// In returns the values that are in a text, which may be JSON.
func (v *Values) In(text string) (found []string) {
	if v == nil {
		return nil
	}
	v.each(reading(unwrapped).read(reading(folded).read(text)), func(_, _ int, form encoded) {
		if secret := v.secrets()[form.secret]; !slices.Contains(found, secret) {
			found = append(found, secret)
		}
	})
	return found
}

// withKnown adds the places of the known values in a folded text to the matches.
// IsPlain says that unwrapped would change nothing.
func (w *walker) withKnown(matches []edit, view string, isPlain bool) []edit {
	if len(view) < minKnown {
		return matches
	}
	if w.known != nil {
		w.values, w.known = w.known(), nil
	}
	if len(w.values) == 0 {
		return matches
	}
	var found []edit
	text := view
	if !isPlain {
		text = reading(unwrapped).read(view)
	}
	for _, values := range w.values {
		done := 0
		values.each(text, func(start, end int, form encoded) {
			if form.isBase64 && end > done { // what is left of it would still decode, to other data
				start = spanBack(text, start, token|base64ed)
				start += strings.LastIndexByte(text[start:end], '=') + 1
				end = span(text, end, token|base64ed)
				done = end
			}
			found = append(found, edit{start, end, SecretMask, Secret})
		})
	}
	if len(found) == 0 {
		return matches
	}
	found = merge(found)
	reading(unwrapped).locate(view, found)
	// A secret that is found in both ways counts once.
	others := slices.DeleteFunc(slices.Clone(matches), func(e edit) bool { return e.kind == Secret })
	return append(others, merge(append(found, slices.DeleteFunc(matches, func(e edit) bool { return e.kind != Secret })...))...)
}
