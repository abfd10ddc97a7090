package sensitive

import (
	"slices"
	"strings"
)

// Every mask has one of these marks.
const (
	stars           = "****"
	placeholderMark = "[masked:"
	// SecretMask stands for a secret.
	SecretMask = placeholderMark + Secret + "]"
)

// MaskPattern is a regular expression that matches a text with any mask.
const MaskPattern = `\*{4}|\[masked:`

// placeholder is the mask that shows nothing of its value.
func placeholder(kind string) string { return placeholderMark + kind + "]" }

func isPlaceholder(mask string) bool { return strings.HasPrefix(mask, placeholderMark) }

// HasMask reports whether a text has something that s could have made as a mask.
// For a text with no mark, it costs two searches for a substring.
func (s *Scanner) HasMask(text string) (found bool) {
	s.eachMask(text, func(_, _ string) { found = true })
	return found
}

// PlainMask returns the kind of the first mask in a text, or "".
func (s *Scanner) PlainMask(text string) (kind string) {
	s.eachMask(text, func(_, k string) {
		if kind == "" {
			kind = k
		}
	})
	return kind
}

// Overwritten returns the kind of a value in a file that would be lost to its own
// mask if the text were written to that file, or "".
func (s *Scanner) Overwritten(file []byte, text string) (kind string) {
	old, _, isText := decodeText(file)
	if !isText {
		return ""
	}
	// A mask that the file has already, or a value that the text keeps, is no loss.
	added, lost := map[string]int{}, map[string]int{}
	s.eachMask(text, func(key, _ string) { added[key]++ })
	s.eachMask(old, func(key, _ string) { added[key]-- })
	for _, e := range s.walker().text(text, noKey) {
		if e.mask != text[e.start:e.end] {
			s.eachMask(e.mask, func(key, _ string) { lost[key]-- })
		}
	}
	for _, e := range s.walker().text(old, noKey) {
		s.eachMask(e.mask, func(key, _ string) {
			lost[key]++
			if lost[key] > 0 && added[key] > 0 && e.mask != old[e.start:e.end] {
				kind = e.kind
			}
		})
	}
	return kind
}

// eachMask visits what is shaped like a mask. The key is the same wherever that
// mask stands.
func (s *Scanner) eachMask(text string, visit func(key, kind string)) {
	masks := func(kind string) bool { return slices.Contains(s.Mask, kind) }
	eachMark(text, placeholderMark, func(at int) int {
		const longestKind = 160
		start := at + len(placeholderMark)
		if kind, _, closed := strings.Cut(text[start:min(len(text), start+longestKind+1)], "]"); closed && masks(kind) {
			visit(placeholder(kind), kind)
		}
		return start
	})
	if masks(Phone) || masks(Card) || masks(CNID) || masks(Email) {
		eachMark(text, stars, func(at int) int {
			end := len(text) - len(strings.TrimLeft(text[at:], "*"))
			if key, kind := starredMask(text, at, end); masks(kind) {
				visit(key, kind)
			}
			return end
		})
	}
}

// eachMark visits each place of a mark. The visit says where to go on.
func eachMark(text, mark string, visit func(at int) (next int)) {
	for from := 0; ; {
		i := strings.Index(text[from:], mark)
		if i < 0 {
			return
		}
		from = visit(from + i)
	}
}

// starredMask reads the mask, if any, around a row of stars.
func starredMask(text string, start, end int) (key, kind string) {
	if strings.HasPrefix(text[end:], "@") {
		if domain := domainAt(text[end+1:]); domain != "" {
			return stars + "@" + domain, Email
		}
	}
	shown := start - spanBack(text, start, digit)
	if last := span(text, end, digit); shown == 0 || last != end+4 && (last != end+3 || !strings.HasPrefix(text[last:], "X")) {
		return "", ""
	}
	key = text[start-min(shown, 3) : end+4]
	switch {
	case end-start == len(stars):
		return key, Phone
	case shown == 3:
		return key, CNID
	default:
		return key, Card
	}
}
