package match

import (
	"encoding/binary"
	"regexp"
	"regexp/syntax"
	"slices"
	"sync"
	"sync/atomic"
	"unicode/utf8"
)

// maxStates bounds a Pattern's memory. Text that needs a state beyond it is
// left to package regexp.
const maxStates = 2048

// A Pattern is a regular expression that reads ASCII text with one table
// look-up a byte. It builds its automaton as texts need it, and leaves other
// texts and patterns with word or line boundaries to package regexp.
type Pattern struct {
	exact   *regexp.Regexp
	program *syntax.Prog
	start   *state // nil if the automaton cannot express the pattern

	mu     sync.Mutex
	states map[string]*state
	full   atomic.Bool
}

// A state is the set of places that a match can have reached.
type state struct {
	next    [utf8.RuneSelf]atomic.Pointer[state]
	places  []uint32
	settled bool // more text cannot change the answer
	matches bool // the answer, if the text ends here
}

// NewPattern compiles a regular expression in the syntax of package regexp.
func NewPattern(expression string) (*Pattern, error) {
	exact, err := regexp.Compile(expression)
	if err != nil {
		return nil, err
	}
	tree, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil, err
	}
	p := &Pattern{exact: exact, program: program, states: map[string]*state{}}
	if !slices.ContainsFunc(program.Inst, needsNeighbours) {
		p.start = p.state(p.follow([]uint32{uint32(program.Start)}, syntax.EmptyBeginText))
	}
	return p, nil
}

func needsNeighbours(inst syntax.Inst) bool {
	return inst.Op == syntax.InstEmptyWidth && syntax.EmptyOp(inst.Arg)&^(syntax.EmptyBeginText|syntax.EmptyEndText) != 0
}

// Match reports whether s holds a match.
func (p *Pattern) Match(s string) bool {
	at := p.start
	if at == nil || s == "" {
		return p.exact.MatchString(s)
	}
	for i := 0; i < len(s); i++ {
		if s[i] >= utf8.RuneSelf {
			return p.exact.MatchString(s)
		}
		next := at.next[s[i]].Load()
		if next == at {
			continue // as for most bytes: the next look-up need not wait for this one
		}
		if at.settled {
			break
		}
		if next == nil {
			if next = p.extend(at, s[i]); next == nil {
				return p.exact.MatchString(s)
			}
		}
		at = next
	}
	return at.matches
}

// extend works out where b leads from a state. It returns nil if the automaton
// has no room left.
func (p *Pattern) extend(from *state, b byte) *state {
	if p.full.Load() {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	reached := []uint32{uint32(p.program.Start)} // a match may begin anywhere
	for _, place := range from.places {
		inst := &p.program.Inst[place]
		if inst.Op != syntax.InstEmptyWidth && inst.Op != syntax.InstMatch && inst.MatchRune(rune(b)) {
			reached = append(reached, inst.Out)
		}
	}
	next := p.state(p.follow(reached, 0))
	from.next[b].Store(next)
	p.full.Store(len(p.states) >= maxStates)
	return next
}

// follow returns the places that wait for text, for its end, or have matched,
// after every move from the given places that consumes nothing.
func (p *Pattern) follow(from []uint32, holds syntax.EmptyOp) []uint32 {
	var places []uint32
	seen := map[uint32]bool{}
	for todo := slices.Clone(from); len(todo) > 0; todo = todo[1:] {
		place := todo[0]
		if seen[place] {
			continue
		}
		seen[place] = true
		switch inst := &p.program.Inst[place]; inst.Op {
		case syntax.InstAlt, syntax.InstAltMatch:
			todo = append(todo, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			todo = append(todo, inst.Out)
		case syntax.InstEmptyWidth:
			if missing := syntax.EmptyOp(inst.Arg) &^ holds; missing == 0 {
				todo = append(todo, inst.Out)
			} else if missing == syntax.EmptyEndText {
				places = append(places, place)
			}
		case syntax.InstFail:
		default:
			places = append(places, place)
		}
	}
	slices.Sort(places)
	return places
}

func (p *Pattern) state(places []uint32) *state {
	var key []byte
	for _, place := range places {
		key = binary.AppendUvarint(key, uint64(place))
	}
	s := p.states[string(key)]
	if s == nil {
		matched := func(place uint32) bool { return p.program.Inst[place].Op == syntax.InstMatch }
		s = &state{
			places:  places,
			settled: len(places) == 0 || slices.ContainsFunc(places, matched),
			matches: slices.ContainsFunc(p.follow(places, syntax.EmptyEndText), matched),
		}
		p.states[string(key)] = s
	}
	return s
}
