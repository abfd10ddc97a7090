package amend

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/interlock/interlock/pdp/internal/audit"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A Suggestion is an edit, and the recorded calls that pass with it and not without.
type Suggestion struct {
	Proposal
	Passes []audit.Entry
}

// A candidate is an edit, and the stopped calls that it may help.
type candidate struct {
	Proposal
	calls []audit.Entry
	// passes is known once the candidate has been tried. Until then, each of its calls may pass.
	passes  []audit.Entry
	isTried bool
}

func (c *candidate) bestCase() int {
	if c.isTried {
		return len(c.passes)
	}
	return len(c.calls)
}

// maxTries bounds how many drafts are loaded.
const maxTries = 300

// Suggest returns how many of the calls the policy asks about, and up to so many edits that
// would each pass the most of those, given the ones before. Edits with a caution come last, and
// are not counted on by the others.
func (p *Policy) Suggest(ctx context.Context, calls []audit.Entry, most int) (asks int, suggestions []Suggestion, err error) {
	verdicts, err := p.decide(ctx, nil, calls...)
	if err != nil {
		return 0, nil, err
	}
	verdicts = slices.DeleteFunc(verdicts, func(v verdict) bool { return v.decision.Effect != pb.EffectAsk })
	candidates := candidatesFor(verdicts)
	var taken []Proposal
	for tries := 0; len(candidates) > 0 && len(suggestions) < most; {
		best := slices.MaxFunc(candidates, func(a, b *candidate) int { return cmp.Compare(a.bestCase(), b.bestCase()) })
		if best.bestCase() == 0 {
			break
		}
		if !best.isTried {
			best.isTried = true
			tries++
			if tries > maxTries {
				continue
			}
			if best.passes, err = p.passing(ctx, append(slices.Clip(taken), best.Proposal), best.calls); err != nil {
				return 0, nil, err
			}
			continue
		}
		suggestions = append(suggestions, Suggestion{best.Proposal, best.passes})
		if best.Caution == "" {
			taken = append(taken, best.Proposal)
		}
		candidates = slices.DeleteFunc(candidates, func(c *candidate) bool { return c == best })
		for _, c := range candidates {
			c.isTried = c.isTried && len(c.calls) == len(without(c.calls, best.calls))
			c.calls = without(c.calls, best.passes)
		}
	}
	slices.SortStableFunc(suggestions, func(a, b Suggestion) int { return cmp.Compare(min(len(a.Caution), 1), min(len(b.Caution), 1)) })
	return len(verdicts), suggestions, nil
}

// candidatesFor also tries the folder of each file. It puts the narrower first, so that it wins a tie.
func candidatesFor(verdicts []verdict) (candidates []*candidate) {
	byEdit := map[Edit]*candidate{}
	for _, v := range verdicts {
		proposals := v.proposals()
		for _, path := range v.facts.Paths {
			if slices.Contains(v.rules, "path.outside") && !path.IsDir && path.Real != "" {
				proposals = append(proposals, v.folder(filepath.Dir(path.Real))...)
			}
		}
		for _, e := range distinct(proposals) {
			if byEdit[e.Edit] == nil {
				byEdit[e.Edit] = &candidate{Proposal: e}
				candidates = append(candidates, byEdit[e.Edit])
			}
			c := byEdit[e.Edit]
			c.Caution = cmp.Or(c.Caution, e.Caution)
			c.calls = append(c.calls, v.entry)
		}
	}
	slices.SortStableFunc(candidates, func(a, b *candidate) int { return len(b.Entry) - len(a.Entry) })
	return candidates
}

func (p *Policy) passing(ctx context.Context, edits []Proposal, calls []audit.Entry) (passes []audit.Entry, err error) {
	verdicts, err := p.decide(ctx, edits, calls...)
	for _, v := range verdicts {
		if v.passes() {
			passes = append(passes, v.entry)
		}
	}
	return passes, err
}

func without(calls, others []audit.Entry) []audit.Entry {
	isOther := make(map[*pb.AuditRecord]bool, len(others))
	for _, call := range others {
		isOther[call.Record] = true
	}
	return slices.DeleteFunc(slices.Clone(calls), func(call audit.Entry) bool { return isOther[call.Record] })
}
