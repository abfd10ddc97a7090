package injection

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// gaps is what can come between two words without ending the clause. A space in a
// phrase stands for up to maxGap of them.
const (
	gaps   = " \n_*~`'\"/+-"
	maxGap = 4
)

// An ending is what follows the opening of a phrase.
type ending struct {
	expression *regexp.Regexp
	// first holds the low byte of each character that it can start with. To look
	// there is much quicker than to start the expression, and mostly settles it.
	first [256]bool
}

func (p phrase) compile() *ending {
	source := "^(?:" + strings.ReplaceAll(p.then, " ", fmt.Sprintf("[%s]{0,%d}", gaps, maxGap)) + ")"
	if isLetter(p.opens[0]) { // an English phrase ends with its last word, and a Chinese one anywhere
		source += `(?:[^a-z0-9]|$)`
	}
	e := &ending{expression: regexp.MustCompile(source)}
	parsed, _ := syntax.Parse(source, syntax.Perl) // it has just been compiled
	program, _ := syntax.Compile(parsed.Simplify())
	seen := make([]bool, len(program.Inst))
	var visit func(at uint32)
	visit = func(at uint32) {
		if seen[at] {
			return
		}
		seen[at] = true
		switch step := &program.Inst[at]; step.Op {
		case syntax.InstAlt, syntax.InstAltMatch:
			visit(step.Out)
			visit(step.Arg)
		case syntax.InstNop, syntax.InstCapture, syntax.InstEmptyWidth:
			visit(step.Out)
		case syntax.InstRune1:
			e.first[byte(step.Rune[0])] = true
		case syntax.InstRune:
			for bounds := range slices.Chunk(step.Rune, 2) {
				e.admit(bounds[0], bounds[len(bounds)-1])
			}
		default:
			e.admit(0, utf8.MaxRune)
		}
	}
	visit(uint32(program.Start))
	return e
}

func (e *ending) admit(low, high rune) {
	for r := low; r <= min(high, low+0xFF); r++ {
		e.first[byte(r)] = true
	}
}

func (e *ending) matches(text []byte) bool {
	for n := 0; n < maxGap && len(text) > 0 && strings.IndexByte(gaps, text[0]) >= 0; n++ {
		text = text[1:]
	}
	r, _ := utf8.DecodeRune(text)
	return e.first[byte(r)] && e.expression.Match(text)
}
