package yamlfault

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
)

const (
	// maxSuspects is how many lines are tried, and maxRepaired how many bytes may be parsed for that in all.
	maxSuspects = 8
	maxRepaired = 4 << 20
	maxIndents  = 6
)

// A repair is another text for one line.
type repair struct {
	line         int
	text, advice string
	// reach is how far the parser comes with it, and oddity how little the text then keeps to one indent for each level.
	reach, oddity int
}

// bestRepair returns the line whose change brings the parser furthest, and that change. It returns no advice if none helps.
func bestRepair(lines []string, first attempt, noticed int) (line int, advice string) {
	var helpful []repair
	size, budget := len(strings.Join(lines, "")), maxRepaired
	for _, r := range repairsNear(lines, noticed) {
		if budget -= size; budget < 0 {
			break
		}
		repaired := slices.Clone(lines)
		repaired[r.line-1] = r.text
		after := parse(repaired)
		r.reach, r.oddity = after.read, oddity(repaired)
		if after.problem == "" {
			r.reach = math.MaxInt
		}
		if r.reach > first.read && (after.problem == "" || noticedAt(repaired, after) > noticed+1) {
			helpful = append(helpful, r)
		}
	}
	if helpful == nil {
		return 0, ""
	}
	best := slices.MinFunc(helpful, byMerit)
	// Of two neighbours that do not fit each other, only their meaning says which is wrong.
	if at := slices.IndexFunc(helpful, func(r repair) bool { return r.line != best.line && byMerit(r, best) == 0 }); at >= 0 {
		return best.line, fmt.Sprintf("%s. If it is right, check line %d", best.advice, helpful[at].line)
	}
	return best.line, best.advice
}

func byMerit(a, b repair) int {
	return cmp.Or(cmp.Compare(b.reach, a.reach), cmp.Compare(a.oddity, b.oddity))
}

// repairsNear returns them in the order in which they win a tie.
func repairsNear(lines []string, noticed int) (repairs []repair) {
	tried, used := withParents(lines, suspects(lines, noticed, maxSuspects)), indentsOf(lines)
	if first := slices.IndexFunc(lines, hasContent); first >= 0 && indentOf(lines[first]) > 0 { // all that follows it is then out of place
		tried = append(tried, first+1)
		used[0] = len(lines)
	}
	indents := slices.SortedFunc(maps.Keys(used), func(a, b int) int { return cmp.Or(used[b]-used[a], a-b) })
	indents = indents[:min(len(indents), maxIndents)]
	for _, line := range tried {
		repairs = append(repairs, punctuations(line, lines[line-1])...)
	}
	for _, line := range tried {
		text := lines[line-1]
		distance := func(indent int) int { return max(indent-indentOf(text), indentOf(text)-indent) }
		slices.SortFunc(indents, func(a, b int) int { return cmp.Or(distance(a)-distance(b), b-a) })
		for _, indent := range indents {
			advice := fmt.Sprintf("check this line's indent, which is %d and would fit at %d", indentOf(text), indent)
			repairs = append(repairs, repair{line: line, text: strings.Repeat(" ", indent) + strings.TrimLeft(text, " "), advice: advice})
		}
	}
	return repairs
}

// withParents adds the lines that open the blocks around the last of some.
func withParents(lines []string, some []int) []int {
	if some == nil {
		return nil
	}
	last := some[len(some)-1]
	indent := indentOf(lines[last-1])
	for line := last - 1; line > 0; line-- {
		if text := lines[line-1]; hasContent(text) && indentOf(text) < indent {
			some = append(some, line)
			indent = indentOf(text)
		}
	}
	return some
}

var (
	comment    = regexp.MustCompile(`\s+#.*|\s+$`)
	keyNoSpace = regexp.MustCompile(`^(\s*[\w./*-]+:)(\S)`)
	keyNoColon = regexp.MustCompile(`^(\s*\w[\w./*-]*)(\s+[^:\s]|$)`)
)

// punctuations returns the repairs of what is left out of a line.
func punctuations(line int, text string) (repairs []repair) {
	text = comment.ReplaceAllString(text, "")
	add := func(applies bool, repaired, advice string) {
		if applies {
			repairs = append(repairs, repair{line: line, text: repaired + "\n", advice: advice})
		}
	}
	add(keyNoSpace.MatchString(text), keyNoSpace.ReplaceAllString(text, "$1 $2"), "a space must follow the colon")
	add(keyNoColon.MatchString(text), keyNoColon.ReplaceAllString(text, "$1:$2"), "a colon must follow the key")
	for _, pair := range []string{"[]", "{}"} {
		add(strings.Count(text, pair[:1]) > strings.Count(text, pair[1:]), text+pair[1:], "the "+pair[:1]+" on this line is not closed")
	}
	for _, quote := range []string{`"`, "'"} {
		add(strings.Count(text, quote)%2 == 1, strings.ReplaceAll(text, quote, "x"), "a "+quote+" on this line is not closed")
	}
	return repairs
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// indentsOf counts the lines with each indent.
func indentsOf(lines []string) map[int]int {
	used := map[int]int{}
	for _, line := range lines {
		if hasContent(line) {
			used[indentOf(line)]++
		}
	}
	return used
}

// oddity counts the lines that go deeper by another step than most do, the keys that have no value, and a first line with an indent.
func oddity(lines []string) (count int) {
	const usualStep = 2
	steps, before := map[int]int{usualStep: 1}, ""
	for _, line := range lines {
		if !hasContent(line) {
			continue
		}
		step := indentOf(line) - indentOf(before)
		opens := strings.HasSuffix(comment.ReplaceAllString(before, ""), ":")
		switch {
		case before != "" && step > 0 || step == 0 && opens && isEntry(line):
			steps[step]++
			count++
		case opens || step > 0:
			count++
		}
		before = line
	}
	return count - slices.Max(slices.Collect(maps.Values(steps)))
}
