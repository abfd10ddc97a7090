package sensitive

import (
	"hash/maphash"
	"slices"
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"
)

// email looks at both sides of an @.
func (d *detector) email(at int) {
	start := mailboxStart(d.s[:at])
	if start == at {
		return
	}
	mailbox, domain := d.s[start:at], domainAt(d.s[at+1:])
	end := at + 1 + len(domain)
	isLogin := d.at(end) == ':' && (mailbox == "git" || d.at(end+1) == '/' || d.at(end+1) == '~') // as scp takes
	if domain == "" || isLogin {
		return
	}
	shown := ""
	if _, size := utf8.DecodeRuneInString(mailbox); utf8.RuneCountInString(mailbox) > 2 {
		shown = mailbox[:size]
	}
	d.found = append(d.found, edit{start, end, shown + stars + "@" + domain, Email})
}

func isWordRune(r rune) bool {
	return r < utf8.RuneSelf && classes[r]&alnum != 0 || r >= utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsMark(r))
}

// unspaced reports whether a letter is of a script in which the words around an
// address touch it.
func unspaced(r rune) bool {
	return r >= 0xE00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}

// mailboxStart returns where the mailbox starts that text ends with.
func mailboxStart(text string) int {
	const longestName = 4 // in an unspaced script, nothing else tells where one starts
	start := spanBack(text, len(text), alnum)
	first := start
	for count, isName := len(text)-start, false; start > 0; count++ {
		r, size := utf8.DecodeLastRuneInString(text[:start])
		isName = isName || count == 0 && unspaced(r)
		isWord := isWordRune(r) || r == '_'
		if unspaced(r) != isName || isName && count == longestName || !isWord && !strings.ContainsRune(".+-'%", r) {
			break
		}
		if r == '\'' && (count == 0 || start < 2 || classes[text[start-2]]&letter == 0) {
			break // a quote, and not as in o'brien
		}
		start -= size
		if isWord {
			first = start
		}
	}
	return first
}

// domainAt returns the longest domain that text starts with, if any.
func domainAt(text string) string {
	const maxLabels = 8
	ends := make([]int, 0, maxLabels)
	for start := 0; len(ends) < maxLabels; {
		end := start + labelLength(text[start:])
		if end == start {
			break
		}
		ends = append(ends, end)
		if !strings.HasPrefix(text[end:], ".") {
			break
		}
		start = end + 1
	}
	if len(ends) < 2 || isVersionOrScale(text[:ends[0]], text[ends[0]+1:ends[1]]) {
		return ""
	}
	for i := len(ends) - 1; i > 0; i-- {
		start := ends[i-1] + 1
		last, _, _ := strings.Cut(text[start:ends[i]], "-")
		candidates := []string{text[start:ends[i]], strings.TrimRight(last, "0123456789")}
		if first, size := utf8.DecodeRuneInString(last); unspaced(first) {
			candidates = append(candidates, last[:min(3*size, len(last))], last[:min(2*size, len(last))])
		}
		candidates = slices.Compact(candidates)
		for _, top := range candidates {
			if isTopLevel(top) {
				return text[:start+len(top)]
			}
		}
		// No file has an extension in another script, so it need not be listed.
		if top := candidates[len(candidates)-1]; len(top) >= 4 && top[0] >= utf8.RuneSelf && text[start-2] >= utf8.RuneSelf {
			return text[:start+len(top)]
		}
	}
	return ""
}

func labelLength(text string) int {
	if end := span(text, 0, alnum); end == len(text) || text[end] < utf8.RuneSelf && text[end] != '-' {
		return end
	}
	first, _ := utf8.DecodeRuneInString(text)
	for i, r := range text {
		if !isWordRune(r) && r != '-' || unspaced(r) != unspaced(first) {
			return i
		}
	}
	return len(text)
}

// isVersionOrScale knows the first labels of lib@v1.2.zip and logo@2x.ai.
func isVersionOrScale(first, second string) bool {
	first = strings.TrimPrefix(first, "v")
	rest := first[span(first, 0, digit):]
	return rest != first && (rest == "x" || rest == "" && classes[second[0]]&digit != 0)
}

// privateTops are the top-level names in use that no registry has.
var privateTops = []string{"corp", "example", "home", "internal", "intranet", "invalid", "lan", "local", "localdomain", "localhost", "private", "test"}

// isTopLevel tells an address from a file name or a member of an object.
func isTopLevel(label string) bool {
	if len(label) < 2 || len(label) > 63 || classes[label[len(label)-1]]&digit != 0 && !strings.HasPrefix(label, "xn--") {
		return false
	}
	if label = strings.ToLower(label); label == "com" || slices.Contains(privateTops, label) {
		return true
	}
	slot := &recentTops[maphash.String(topSeed, label)%uint64(len(recentTops))]
	known := slot.Load()
	if known == nil || known.label != label {
		known = &topName{strings.Clone(label), isRegistered(label)}
		slot.Store(known)
	}
	return known.isRegistered
}

// recentTops spares the slow look-up for the few names that a text repeats.
var (
	recentTops [256]atomic.Pointer[topName]
	topSeed    = maphash.MakeSeed()
)

type topName struct {
	label        string
	isRegistered bool
}

func isRegistered(label string) bool {
	label, err := idna.Punycode.ToASCII(label)
	// Some countries register nothing but names below co and the like.
	suffix, listed := publicsuffix.PublicSuffix("co." + label)
	return err == nil && (listed || suffix != label)
}
