package amend

import (
	"context"
	"encoding/json"
	"time"

	"github.com/interlock/interlock/pdp/internal/audit"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// Stopped is the recorded calls that edits are looked for among.
type Stopped struct {
	// Source is that of the newest, unless one was given. It is empty if no call was stopped.
	Source string
	Calls  []audit.Entry
	// Unjudged counts the asks that the log does not hold whole.
	Unjudged int
}

const maxStopped, maxExamples = 10_000, 3

// FindStopped returns the last calls that were stopped since a time, of one source or of all.
func FindStopped(ctx context.Context, log *audit.Log, since time.Time, source string, ofAll bool) (Stopped, error) {
	found := Stopped{Source: source}
	for call, err := range log.Stopped(ctx) {
		if err != nil {
			return found, err
		}
		if len(found.Calls) == maxStopped || call.Record.Time.AsTime().Before(since) {
			break
		}
		if found.Source == "" {
			found.Source = call.Evidence.Source
		}
		switch {
		case !ofAll && call.Evidence.Source != found.Source:
		case CanDecideAgain(call):
			found.Calls = append(found.Calls, call)
		case call.Record.Effect == pb.EffectAsk:
			found.Unjudged++
		}
	}
	return found, nil
}

// CanDecideAgain reports whether the log holds enough of a call.
func CanDecideAgain(call audit.Entry) bool {
	return call.Evidence != nil && call.Evidence.Source != "" && call.Record.Stage == "tool" && json.Valid([]byte(call.Record.Args))
}

// Examples returns a few of the calls that pass, with different arguments.
func (s Suggestion) Examples() (examples []*pb.AuditRecord) {
	seen := map[string]bool{}
	for _, call := range s.Passes {
		if r := call.Record; len(examples) < maxExamples && !seen[r.Args] {
			seen[r.Args] = true
			examples = append(examples, r)
		}
	}
	return examples
}
