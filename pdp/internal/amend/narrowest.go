package amend

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/interlock/interlock/pdp/internal/audit"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// ErrNoEdit is the cause of an error that says why no narrow edit passes a call.
var ErrNoEdit = errors.New("nothing was changed")

// neverLifted guard Interlock itself.
var neverLifted = []string{"path.protected", "shell.guard"}

// Narrowest returns edits that pass a call, none of which it could do without. Of two that
// would each do, it keeps the one that is proposed first.
func (p *Policy) Narrowest(ctx context.Context, call audit.Entry) ([]Proposal, error) {
	var edits []Proposal
	for { // a deny hides the asks behind it
		verdicts, err := p.decide(ctx, edits, call)
		if err != nil {
			return nil, err
		}
		v := verdicts[0]
		if v.passes() {
			break
		}
		if slices.ContainsFunc(v.rules, func(rule string) bool { return slices.Contains(neverLifted, rule) }) {
			return nil, fmt.Errorf("%w, since no setting lets a tool do that: %s", ErrNoEdit, describe(v.decision))
		}
		more := slices.DeleteFunc(v.proposals(), func(e Proposal) bool { return !p.takes(e) })
		if more = distinct(append(edits, more...)); len(more) == len(edits) {
			return nil, fmt.Errorf("%w, since no narrow edit passes the call: %s. `interlock explain %s` shows the rule and its setting",
				ErrNoEdit, describe(v.decision), call.Record.Id)
		}
		edits = more
	}
	if len(edits) == 0 {
		return nil, fmt.Errorf("%w, since the policy passes that call as it is. A limit, a label or an operator may have stopped it", ErrNoEdit)
	}
	for i := len(edits) - 1; i >= 0 && len(edits) > 1; i-- {
		fewer := slices.Delete(slices.Clone(edits), i, i+1)
		verdicts, err := p.decide(ctx, fewer, call)
		if err != nil {
			return nil, err
		}
		if verdicts[0].passes() {
			edits = fewer
		}
	}
	return edits, nil
}

// takes reports whether an edit means anything in this policy: an exception needs a list to be one from.
func (p *Policy) takes(e Proposal) bool {
	return !strings.HasPrefix(e.Entry, "!") || strings.Contains(p.Text, "$secrets")
}

func describe(d *pb.DecideResponse) string {
	return fmt.Sprintf("%s by %s (%s)", d.Effect, strings.Join(d.Rules, ", "), d.Reason)
}
