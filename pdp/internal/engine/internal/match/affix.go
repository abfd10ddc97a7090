// Package match holds the indexes that the compiler builds for constant lists
// and patterns, so that a test costs the same however long the list is.
package match

import "strings"

// Affixes is a set of prefixes, or of suffixes, in a radix tree.
type Affixes struct {
	root   branch
	suffix bool
}

type branch struct {
	text     string // what the branch consumes
	complete bool   // an affix ends here
	next     []byte // the first byte that each child consumes
	children []*branch
}

// Prefixes indexes texts as prefixes.
func Prefixes(texts []string) *Affixes { return build(texts, false) }

// Suffixes indexes texts as suffixes.
func Suffixes(texts []string) *Affixes { return build(texts, true) }

func build(texts []string, suffix bool) *Affixes {
	a := &Affixes{suffix: suffix}
	a.grow(&a.root, texts)
	return a
}

// grow makes b the tree of texts.
func (a *Affixes) grow(b *branch, texts []string) {
	if len(texts) == 0 {
		return
	}
	shared := len(texts[0])
	for _, text := range texts[1:] {
		n := 0
		for n < min(shared, len(text)) && a.at(text, n) == a.at(texts[0], n) {
			n++
		}
		shared = n
	}
	b.text, _ = a.cut(texts[0], shared)

	groups := map[byte][]string{}
	for _, text := range texts {
		_, rest := a.cut(text, shared)
		if rest == "" {
			// Whatever matches a longer affix matches this one too.
			b.complete, b.next = true, nil
			return
		}
		first := a.at(rest, 0)
		if groups[first] == nil {
			b.next = append(b.next, first)
		}
		groups[first] = append(groups[first], rest)
	}
	for _, first := range b.next {
		child := new(branch)
		a.grow(child, groups[first])
		b.children = append(b.children, child)
	}
}

// at returns the i-th byte of s, counted from the end that is matched.
func (a *Affixes) at(s string, i int) byte {
	if a.suffix {
		return s[len(s)-1-i]
	}
	return s[i]
}

// cut splits n bytes off the end of s that is matched.
func (a *Affixes) cut(s string, n int) (affix, rest string) {
	if a.suffix {
		return s[len(s)-n:], s[:len(s)-n]
	}
	return s[:n], s[n:]
}

// Match reports whether s has any of the affixes.
func (a *Affixes) Match(s string) bool {
	for b := &a.root; ; {
		var found bool
		if a.suffix {
			s, found = strings.CutSuffix(s, b.text)
		} else {
			s, found = strings.CutPrefix(s, b.text)
		}
		if !found || b.complete || s == "" {
			return found && b.complete
		}
		first, i := a.at(s, 0), 0
		for i < len(b.next) && b.next[i] != first {
			i++
		}
		if i == len(b.next) {
			return false
		}
		b = b.children[i]
	}
}
