package policy

import (
	"fmt"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// An automaton matches whole names against a regular expression, many times faster than
// package regexp, by building a table as names come. It is not safe for concurrent use.
type automaton struct {
	program *syntax.Prog
	start   *automatonState
	states  map[string]*automatonState
}

type automatonState struct {
	at      []uint32 // instructions
	matches bool
	next    [utf8.RuneSelf]*automatonState
}

// newAutomaton takes a valid expression with no anchors.
func newAutomaton(expression string) *automaton {
	parsed, _ := syntax.Parse(expression, syntax.Perl|syntax.DotNL)
	program, _ := syntax.Compile(parsed.Simplify()) // it never fails
	a := &automaton{program: program, states: map[string]*automatonState{}}
	a.start = a.state([]uint32{uint32(program.Start)}) //nolint:gosec // an index
	return a
}

// state follows the instructions that take no input.
func (a *automaton) state(todo []uint32) *automatonState {
	s, seen := new(automatonState), make([]bool, len(a.program.Inst))
	for ; len(todo) > 0; todo = todo[1:] {
		if seen[todo[0]] {
			continue
		}
		seen[todo[0]] = true
		switch inst := &a.program.Inst[todo[0]]; inst.Op {
		case syntax.InstAlt, syntax.InstAltMatch:
			todo = append(todo, inst.Out, inst.Arg)
		case syntax.InstNop, syntax.InstCapture, syntax.InstEmptyWidth:
			todo = append(todo, inst.Out)
		case syntax.InstMatch:
			s.matches = true
		case syntax.InstFail:
		default:
			s.at = append(s.at, todo[0])
		}
	}
	slices.Sort(s.at)
	key := fmt.Sprint(s.matches, s.at)
	if a.states[key] == nil {
		a.states[key] = s
	}
	return a.states[key]
}

// match is not sure of a name that is not ASCII, or once its table is large.
func (a *automaton) match(name string) (matches, isSure bool) {
	const maxStates = 2000
	s := a.start
	for _, b := range []byte(name) {
		if b >= utf8.RuneSelf || s.next[b] == nil && len(a.states) > maxStates {
			return false, false
		}
		if s.next[b] == nil {
			var after []uint32
			for _, at := range s.at {
				if inst := &a.program.Inst[at]; inst.MatchRune(rune(b)) {
					after = append(after, inst.Out)
				}
			}
			s.next[b] = a.state(after)
		}
		s = s.next[b]
	}
	return s.matches, true
}
