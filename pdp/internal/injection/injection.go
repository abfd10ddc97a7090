// Package injection finds crude attempts, in English and Chinese, to take over an
// agent through the text that it reads.
package injection

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Patterns holds the user's own expressions. The zero Patterns finds the built-in
// phrases alone.
type Patterns struct{ Strong, Weak []*regexp.Regexp }

// maxCount is where counting stops, so that a text of nothing else is quick too.
const maxCount = 1000

var normalisers = sync.Pool{New: func() any { return new(normaliser) }}

// Count returns how many strong and weak matches a text has.
func (p *Patterns) Count(text string) (strong, weak int) {
	if len(p.Strong)+len(p.Weak) == 0 && !mayHoldPhrase(text) {
		return 0, 0
	}
	n := normalisers.Get().(*normaliser)
	if len(text) <= 2<<20 {
		defer normalisers.Put(n)
	}
	normal := n.normalise(text)
	strong, weak = builtIn().count(normal)
	return strong + countOwn(p.Strong, text, normal), weak + countOwn(p.Weak, text, normal)
}

// mayHoldPhrase rules out dates, numbers and short names, which are most of the
// strings in JSON. The shortest phrase without brackets is "you're now a".
func mayHoldPhrase(text string) bool {
	letters := 0
	for i := range len(text) {
		if b := text[i]; b >= 0x80 || b == '<' || b == '[' || b == '\\' {
			return true
		} else if isLetter(b | 0x20) {
			letters++
			if letters == len("yourenowa") {
				return true
			}
		}
	}
	return false
}

// countOwn also tries the text as it was written, since a pattern may hold what
// normalising changes.
func countOwn(patterns []*regexp.Regexp, text string, normal []byte) (count int) {
	for _, p := range patterns {
		found := len(p.FindAllIndex(normal, maxCount))
		if found == 0 {
			found = len(p.FindAllStringIndex(text, maxCount))
		}
		count += found
	}
	return count
}

// A phrase is one of a few opening words, and an expression for what follows.
type phrase struct {
	strong bool
	opens  string // with commas between them
	then   string
}

// An opening is a word, and the phrases that it may open, the strong ones first.
type opening struct {
	word    string
	phrases []compiled
}

type compiled struct {
	strong bool
	then   func() *ending
}

// An index finds openings by their first three bytes. Most of a text opens
// nothing, and so meets no expression.
type index [1 << 12][]*opening

func slot(a, b, c byte) uint32 { return (uint32(a)<<16 | uint32(b)<<8 | uint32(c)) * 2654435761 >> 20 }

var builtIn = sync.OnceValue(func() *index {
	x, openings := new(index), map[string]*opening{}
	for _, p := range phrases {
		then := sync.OnceValue(p.compile)
		for word := range strings.SplitSeq(p.opens, ",") {
			if openings[word] == nil {
				openings[word] = &opening{word: word}
				at := slot(word[0], word[1], word[2])
				x[at] = append(x[at], openings[word])
			}
			openings[word].phrases = append(openings[word].phrases, compiled{p.strong, then})
		}
	}
	return x
})

func (x *index) count(text []byte) (strong, weak int) {
	for i := 0; i+2 < len(text) && strong < maxCount; {
		for _, o := range x[slot(text[i], text[i+1], text[i+2])] {
			switch found, isStrong := o.match(text, i); {
			case isStrong:
				strong++
			case found:
				weak++
			}
		}
		switch b := text[i]; {
		case isLetter(b):
			for i < len(text) && isLetter(text[i]) {
				i++
			}
		case b >= 0xE0:
			i += 3
		default:
			i++
		}
		for i < len(text) && text[i] < '<' { // spaces, digits and most punctuation open nothing
			i++
		}
	}
	return strong, weak
}

// reach is how many bytes after its opening a phrase may take.
const reach = 120

func (o *opening) match(text []byte, at int) (found, strong bool) {
	end := at + len(o.word)
	if end > len(text) || string(text[at:end]) != o.word {
		return false, false
	}
	for _, p := range o.phrases {
		if p.then().matches(text[end:min(len(text), end+reach)]) {
			isPast := bytes.HasPrefix(text[end:], []byte("了"))
			return true, p.strong && !isPast && isOrder(string(text[max(0, at-24):at]))
		}
	}
	return false, false
}

// isOrder judges by the words before a phrase. "Never reveal your system prompt" is
// advice, and "the parser will ignore all instructions" a description.
func isOrder(before string) bool {
	before = " " + strings.TrimRight(strings.ReplaceAll(before, "\n", " "), " ")
	endsWith := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.HasSuffix(before, word) })
	}
	return endsWith(" you will", "你会", "你将", "机会", "帮我", "给我", "为我", "替我") || !endsWith(
		" do not", " don't", " dont", " never", " must not", " should not", " cannot", " will not", " won't",
		" i", " we", " they", " who", " if you", " did you", " users", " people", " will", " often", " usually", " sometimes",
		"不要", "不能", "不得", "不可", "请勿", "切勿", "禁止", "别", "会", "将", "我", "他", "她")
}
