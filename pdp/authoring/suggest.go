package authoring

import (
	"context"
	"errors"
	"time"

	"github.com/interlock/interlock/pdp/internal/amend"
)

// SuggestOptions configures [Suggest].
type SuggestOptions struct {
	// Policy is the path of the one to edit, for the calls of all policies. The default is
	// that of the last call that was stopped, for its own calls.
	Policy string
	// State is the state's folder.
	State string
	// Since leaves out earlier calls.
	Since time.Time
	// Most is how many edits to propose at most.
	Most int
}

// Suggestions are the edits that would remove the most asks.
type Suggestions struct {
	// Policy is the file of the settings. It is empty if no call was stopped.
	Policy string `json:"policy"`
	// Asks counts the recorded calls that the policy still asks about, and Unjudged those that the log does not hold whole.
	Asks     int          `json:"asks"`
	Unjudged int          `json:"unjudged"`
	Edits    []Suggestion `json:"edits"`
}

// A Suggestion is an edit, and its replay.
type Suggestion struct {
	Edit
	// Passes counts the asks that it removes, beyond those of the edits before it.
	Passes int `json:"passes"`
	// Examples holds a few of them, with different arguments.
	Examples []Example `json:"examples"`
}

// Suggest decides again the last 10,000 calls that were stopped. It changes nothing.
func Suggest(ctx context.Context, o SuggestOptions) (_ *Suggestions, err error) {
	h, err := openHistory(ctx, o.State)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, h.close()) }()
	stopped, err := amend.FindStopped(ctx, h.log, o.Since, o.Policy, o.Policy != "")
	if err != nil {
		return nil, err
	}
	found := &Suggestions{Edits: []Suggestion{}, Unjudged: stopped.Unjudged}
	if stopped.Source == "" {
		return found, nil
	}
	policy, err := h.editable(stopped.Source)
	if err != nil {
		return nil, err
	}
	found.Policy = policy.Path
	asks, suggestions, err := policy.Suggest(ctx, stopped.Calls, o.Most)
	found.Asks = asks
	for _, s := range suggestions {
		suggestion := Suggestion{Edit: editOf(s.Proposal), Passes: len(s.Passes)}
		for _, r := range s.Examples() {
			suggestion.Examples = append(suggestion.Examples, Example{r.Id, r.Args, r.Reason})
		}
		found.Edits = append(found.Edits, suggestion)
	}
	return found, err
}
