package match

import (
	"encoding/binary"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unicode/utf8"
)

// maxStates bounds a Pattern's memory. Text that needs a state beyond it is
// left to package regexp.
const maxStates = 2048

// A Pattern is a regular expression that reads text with at most one table
// look-up a rune. It builds its automaton as texts need it. It leaves to package
// regexp the patterns with word or line boundaries, and the texts in which it
// matters which rune beyond ASCII stands somewhere.
type Pattern struct {
	exact     *regexp.Regexp
	program   *syntax.Prog
	literal   string
	isLiteral bool   // the pattern matches literal, anywhere, and nothing else
	start     *state // nil if the automaton cannot express the pattern

	mu     sync.Mutex
	states map[string]*state
	full   atomic.Bool
}

// other is the letter that stands for every rune beyond ASCII.
const other = utf8.RuneSelf

// A state is the set of places that a match can have reached.
type state struct {
	settled    bool // more text cannot change the answer
	matches    bool // the answer, if the text ends here
	particular bool // runes beyond ASCII do not all lead to one state
	exit       byte // unless 0, all other text leads back here
	places     []uint32
	next       [other + 1]atomic.Pointer[state]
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
	// In the text, an invalid byte counts as the replacement character.
	p.literal = string(tree.Rune)
	p.isLiteral = tree.Op == syntax.OpLiteral && tree.Flags&syntax.FoldCase == 0 && !strings.ContainsRune(p.literal, utf8.RuneError)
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
	if p.isLiteral {
		return strings.Contains(s, p.literal)
	}
	at := p.start
	if at == nil || s == "" {
		return p.exact.MatchString(s)
	}
	for i := 0; i < len(s) && !at.settled; {
		if at.exit != 0 {
			skip := strings.IndexByte(s[i:], at.exit)
			if skip < 0 {
				break
			}
			i += skip
		}
		letter, size := s[i], 1
		if letter >= other {
			_, size = utf8.DecodeRuneInString(s[i:])
			letter = other
		}
		next := at.next[letter].Load()
		if next == nil {
			if next = p.extend(at, letter); next == nil {
				return p.exact.MatchString(s)
			}
		}
		at, i = next, i+size
	}
	return at.matches
}

// extend works out where a letter leads from a state. It returns nil if that
// depends on more than the letter, or if the automaton has no room left.
func (p *Pattern) extend(from *state, letter byte) *state {
	if p.full.Load() || letter == other && from.particular {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	next := p.state(p.after(from.places, letter))
	from.next[letter].Store(next)
	p.full.Store(len(p.states) >= maxStates)
	return next
}

// after returns the places that a letter leads to.
func (p *Pattern) after(places []uint32, letter byte) []uint32 {
	reached := []uint32{uint32(p.program.Start)} // a match may begin anywhere
	for _, place := range places {
		if p.takes(place, letter) {
			reached = append(reached, p.program.Inst[place].Out)
		}
	}
	return p.follow(reached, 0)
}

func (p *Pattern) takes(place uint32, letter byte) bool {
	inst := &p.program.Inst[place]
	return inst.Op != syntax.InstEmptyWidth && inst.Op != syntax.InstMatch && inst.MatchRune(rune(letter))
}

// particular reports whether a place takes some runes beyond ASCII but not all.
func (p *Pattern) particular(place uint32) bool {
	inst := &p.program.Inst[place]
	if len(inst.Rune) == 1 { // k and s have such runes among their cases
		return inst.Rune[0] >= other || syntax.Flags(inst.Arg)&syntax.FoldCase != 0 && strings.ContainsRune("KS", inst.Rune[0]&^0x20)
	}
	for bounds := range slices.Chunk(inst.Rune, 2) {
		if bounds[1] >= other && (bounds[0] > other || bounds[1] < utf8.MaxRune) {
			return true
		}
	}
	return false
}

// exit returns the only byte that leads out of a state, or 0.
func (p *Pattern) exit(s *state) (exit byte) {
	if s.particular {
		return 0
	}
	for letter := range byte(other) {
		if slices.ContainsFunc(s.places, func(place uint32) bool { return p.takes(place, letter) != p.takes(place, other) }) {
			if exit != 0 || letter == 0 {
				return 0
			}
			exit = letter
		}
	}
	if !slices.Equal(p.after(s.places, other), s.places) {
		return 0
	}
	return exit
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
		s.particular = slices.ContainsFunc(places, p.particular)
		s.exit = p.exit(s)
		p.states[string(key)] = s
	}
	return s
}
