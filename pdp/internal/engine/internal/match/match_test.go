package match

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func join(r *rand.Rand, most int, parts ...string) string {
	var b strings.Builder
	for range r.IntN(most + 1) {
		b.WriteString(parts[r.IntN(len(parts))])
	}
	return b.String()
}

func TestAffixesAgreeWithALoop(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 3000 {
		list := make([]string, r.IntN(8))
		for i := range list {
			list[i] = join(r, 6, "a", "b", "/", "é", "ab")
		}
		prefixes, suffixes := Prefixes(list), Suffixes(list)
		for range 10 {
			s := join(r, 7, "a", "b", "/", "é")
			if got, want := prefixes.Match(s), slices.ContainsFunc(list, func(p string) bool { return strings.HasPrefix(s, p) }); got != want {
				t.Fatalf("prefixes %q on %q: got %v", list, s, got)
			}
			if got, want := suffixes.Match(s), slices.ContainsFunc(list, func(p string) bool { return strings.HasSuffix(s, p) }); got != want {
				t.Fatalf("suffixes %q on %q: got %v", list, s, got)
			}
		}
	}
}

func TestPatternAgreesWithRegexp(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	valid := 0
	for range 20000 {
		expression := join(r, 7, "a", "b", "K", ".", "*", "+", "?", "|", "^", "$", "(a|b)", "(^a|$)", "[^a]",
			`\b`, `\b`, `\B`, `\A`, " ", "ab", "(?i)", "(?s)", "(?m)", "{2}", "é", "[^é]", `\pL`, "s", `\z`, `\n`, "(", ")")
		want, wantErr := regexp.Compile(expression)
		got, err := NewPattern(expression, 2048)
		if (err == nil) != (wantErr == nil) {
			t.Fatalf("%q: got error %v, want %v", expression, err, wantErr)
		}
		if err != nil {
			continue
		}
		valid++
		for range 12 {
			s := join(r, 6, "a", "a", "b", "b", "ab", "k", "A", "\n", " ", "é", "ü", "\u212a", "ſ", "\xff", "\x00")
			if got.Match(s) != want.MatchString(s) {
				t.Fatalf("%q on %q: got %v", expression, s, got.Match(s))
			}
		}
	}
	if valid < 5000 {
		t.Fatalf("only %d of the patterns were valid", valid)
	}
}

func TestPatternStaysRightWhenItsAutomatonIsFull(t *testing.T) {
	const expression = `a[ab]{13}$` // needs 2^14 states
	const maxStates = 2048
	got, err := NewPattern(expression, maxStates)
	if err != nil {
		t.Fatal(err)
	}
	want := regexp.MustCompile(expression)
	r := rand.New(rand.NewPCG(3, 3))
	for range 2000 {
		if s := join(r, 40, "a", "b"); got.Match(s) != want.MatchString(s) {
			t.Fatalf("on %q: got %v", s, got.Match(s))
		}
	}
	if len(got.states) != maxStates {
		t.Fatalf("%d states, want the limit of %d", len(got.states), maxStates)
	}
}
