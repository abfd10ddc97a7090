package authoring

import (
	"context"
	"errors"
	"time"

	"github.com/interlock/interlock/pdp/internal/audit"
	pb "github.com/interlock/interlock/proto/interlock/v1"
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

const maxStopped, maxSuggestionExamples = 10_000, 3

// Suggest decides again the last 10,000 calls that were stopped. It changes nothing.
func Suggest(ctx context.Context, o SuggestOptions) (_ *Suggestions, err error) {
	h, err := openHistory(ctx, o.State)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, h.close()) }()
	found := &Suggestions{Edits: []Suggestion{}}
	path := o.Policy
	var calls []audit.Entry
	for call, err := range h.log.Stopped(ctx) {
		if err != nil {
			return nil, err
		}
		if len(calls) == maxStopped || call.Record.Time.AsTime().Before(o.Since) {
			break
		}
		if path == "" {
			path = call.Evidence.Source
		}
		switch {
		case o.Policy == "" && call.Evidence.Source != path:
		case canDecideAgain(call):
			calls = append(calls, call)
		case call.Record.Effect == pb.EffectAsk:
			found.Unjudged++
		}
	}
	if path == "" {
		return found, nil
	}
	policy, err := h.editable(path)
	if err != nil {
		return nil, err
	}
	found.Policy = policy.Path
	asks, suggestions, err := policy.Suggest(ctx, calls, o.Most)
	found.Asks = asks
	for _, s := range suggestions {
		found.Edits = append(found.Edits, Suggestion{editOf(s.Proposal), len(s.Passes), examplesOf(s.Passes)})
	}
	return found, err
}

func examplesOf(calls []audit.Entry) (examples []Example) {
	seen := map[string]bool{}
	for _, call := range calls {
		if r := call.Record; len(examples) < maxSuggestionExamples && !seen[r.Args] {
			seen[r.Args] = true
			examples = append(examples, Example{r.Id, r.Args, r.Reason})
		}
	}
	return examples
}
