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

// A Pattern is a regular expression that reads text with at most one table
// look-up a rune. It builds its automaton as texts need it. It leaves to package
// regexp the texts in which it matters which rune beyond ASCII stands somewhere.
type Pattern struct {
	exact     *regexp.Regexp
	program   *syntax.Prog
	literal   string // every match holds it
	isLiteral bool   // the pattern matches literal, anywhere, and nothing else
	// looksBack says that the pattern has word or line boundaries.
	looksBack bool
	start     *state
	maxStates int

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
	before     rune // stands for the last rune, where the pattern looks back
	places     []uint32
	next       [other + 1]atomic.Pointer[state]
}

// NewPattern compiles a regular expression in the syntax of package regexp. A state
// takes 1 KB, and a text that needs more than maxStates is left to that package.
func NewPattern(expression string, maxStates int) (*Pattern, error) {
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
	p := &Pattern{exact: exact, program: program, states: map[string]*state{}, maxStates: maxStates}
	p.literal = required(tree)
	p.isLiteral = tree.Op == syntax.OpLiteral && p.literal != ""
	p.looksBack = slices.ContainsFunc(program.Inst, needsNeighbours)
	p.start = p.state(p.follow([]uint32{uint32(program.Start)}, syntax.EmptyBeginText, undecided), -1)
	if program.StartCond()&syntax.EmptyBeginText != 0 || p.start.exit != 0 && !p.isLiteral { // the automaton is as quick
		p.literal = ""
	}
	return p, nil
}

// Regexp returns the pattern as package regexp has it.
func (p *Pattern) Regexp() *regexp.Regexp { return p.exact }

// Size returns the number of instructions in the pattern, to which a state's memory is in proportion.
func (p *Pattern) Size() int { return len(p.program.Inst) }

// required returns a text that every match holds, which may be empty.
func required(tree *syntax.Regexp) (longest string) {
	switch tree.Op {
	case syntax.OpLiteral:
		// In the text, an invalid byte counts as the replacement character.
		if text := string(tree.Rune); tree.Flags&syntax.FoldCase == 0 && !strings.ContainsRune(text, utf8.RuneError) {
			return text
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, part := range tree.Sub {
			if text := required(part); len(text) > len(longest) {
				longest = text
			}
		}
	default:
	}
	return longest
}

// undecided holds the conditions on which a place waits for the next rune, or the end.
const undecided = ^syntax.EmptyBeginText

func needsNeighbours(inst syntax.Inst) bool {
	return inst.Op == syntax.InstEmptyWidth && syntax.EmptyOp(inst.Arg)&^(syntax.EmptyBeginText|syntax.EmptyEndText) != 0
}

// Match reports whether s holds a match.
func (p *Pattern) Match(s string) bool {
	if p.literal != "" {
		if found := strings.Contains(s, p.literal); !found || p.isLiteral {
			return found
		}
	}
	if s == "" {
		return p.exact.MatchString(s)
	}
	at := p.start
	for i := 0; i < len(s) && !at.settled; {
		if at.exit != 0 {
			if i = skipTo(s, i, at.exit); i == len(s) {
				break
			}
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

// skipTo returns the position of the next c, or the length. One that is near costs no call.
func skipTo(s string, from int, c byte) int {
	const near = 16
	end := min(from+near, len(s))
	for i := from; i < end; i++ {
		if s[i] == c {
			return i
		}
	}
	if end < len(s) {
		if at := strings.IndexByte(s[end:], c); at >= 0 {
			return end + at
		}
	}
	return len(s)
}

// extend works out where a letter leads from a state. It returns nil if that
// depends on more than the letter, or if the automaton has no room left.
func (p *Pattern) extend(from *state, letter byte) *state {
	if p.full.Load() || letter == other && from.particular {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	next := p.state(p.after(from, letter), rune(letter))
	from.next[letter].Store(next)
	p.full.Store(len(p.states) >= p.maxStates)
	return next
}

// after returns the places that a letter leads to.
func (p *Pattern) after(from *state, letter byte) []uint32 {
	reached := []uint32{uint32(p.program.Start)} // a match may begin anywhere
	for _, place := range p.follow(from.places, syntax.EmptyOpContext(from.before, rune(letter)), 0) {
		if p.isMatch(place) {
			return []uint32{place}
		}
		if p.takes(place, letter) {
			reached = append(reached, p.program.Inst[place].Out)
		}
	}
	return p.follow(reached, 0, undecided)
}

func (p *Pattern) isMatch(place uint32) bool { return p.program.Inst[place].Op == syntax.InstMatch }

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
	if s.particular || p.looksBack {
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
	if !slices.Equal(p.after(s, other), s.places) {
		return 0
	}
	return exit
}

// follow returns the places that wait for text or for a condition that may yet hold, or
// have matched, after every move from the given places that consumes nothing.
func (p *Pattern) follow(from []uint32, holds, mayHold syntax.EmptyOp) []uint32 {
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
			} else if missing&^mayHold == 0 {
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

func (p *Pattern) state(places []uint32, before rune) *state {
	switch {
	case !p.looksBack:
		before = ' '
	case syntax.IsWordChar(before):
		before = 'a'
	case before != '\n' && before != -1:
		before = ' '
	}
	key := []byte{byte(before)}
	for _, place := range places {
		key = binary.AppendUvarint(key, uint64(place))
	}
	s := p.states[string(key)]
	if s == nil {
		s = &state{
			places:  places,
			before:  before,
			settled: len(places) == 0 || slices.ContainsFunc(places, p.isMatch),
			matches: slices.ContainsFunc(p.follow(places, syntax.EmptyOpContext(before, -1), 0), p.isMatch),
		}
		s.particular = slices.ContainsFunc(p.follow(places, ^syntax.EmptyOp(0), 0), p.particular)
		s.exit = p.exit(s)
		p.states[string(key)] = s
	}
	return s
}
