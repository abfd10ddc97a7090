package sql

import (
	"fmt"
	"strings"
)

// maxNesting bounds the height of a statement's tree, which parsers follow by
// recursion. In C, too deep a tree would end the process.
const maxNesting = 1000

var errTooDeep = fmt.Errorf("it nests or chains more than %d deep", maxNesting)

// A token is a place in the text. Comments are not tokens.
type token struct{ start, end int }

// A level is the inside of brackets, or of CASE.
type level struct {
	isCase  bool
	between bool // the next AND belongs to BETWEEN
	chained int  // joins and set operations, which nest across commas
	run     int  // tokens since the last separator
	inner   int  // the height of the tallest brackets in the run
	tallest int  // of the runs so far
}

func (l *level) height() int { return 1 + l.chained + max(l.tallest, l.run+l.inner) }

func (l *level) separate() { l.tallest, l.run, l.inner = max(l.tallest, l.run+l.inner), 0, 0 }

// checkSize overestimates the height without building the tree. Lists are
// flat, but each operator in a run such as 1+1+1 can add a level.
func checkSize(text string, tokens []token) error {
	open := []level{{}}
	closeLevel := func() (wasCase bool) {
		closed, outer := open[len(open)-1], &open[len(open)-2]
		outer.inner, open = max(outer.inner, closed.height()), open[:len(open)-1]
		return closed.isCase
	}
	previous := ""
	for _, t := range tokens {
		top, word := &open[len(open)-1], strings.ToLower(text[t.start:min(t.end, t.start+len("intersect")+1)])
		if (previous == "." || previous == "as") && isWordByte(word[0]) && word != "case" {
			word = "name" // any keyword can be one here
		}
		previous = word
		switch {
		case word == "(" || word == "[" || word == "case":
			top.run++
			open = append(open, level{isCase: word == "case"})
		case word == ")" || word == "]":
			for wasCase := true; wasCase && len(open) > 1; {
				wasCase = closeLevel()
			}
		case word == "end" && top.isCase:
			closeLevel()
		case word == "union" || word == "intersect" || word == "except" || word == "join":
			top.chained++
			top.separate()
		case word == ";" && len(open) == 1:
			*top = level{}
		case word == "," || word == "or" || word == "when" || word == "and" && !top.between:
			top.separate()
		default:
			top.between = word == "between" || top.between && word != "and"
			top.run++
		}
		if len(open) > maxNesting || open[len(open)-1].height() > maxNesting {
			return errTooDeep
		}
	}
	if len(tokens) > maxTokens {
		return fmt.Errorf("it has more than %d words, values and marks", maxTokens)
	}
	return nil
}

func isWordByte(b byte) bool {
	return 'a' <= b|0x20 && b|0x20 <= 'z' || '0' <= b && b <= '9' || b == '_' || b == '$' || b >= 0x80
}
