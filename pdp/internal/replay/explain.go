package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/interlock/interlock/pdp/internal/audit"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/gate"
	"github.com/interlock/interlock/pdp/internal/point"
	"github.com/interlock/interlock/pdp/internal/source"
	"github.com/interlock/interlock/pdp/internal/state"
	"github.com/interlock/interlock/pdp/internal/value"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// An Explainer shows how a policy comes to a decision. It records and spends nothing, and opens the policy anew each time.
type Explainer struct {
	// Options must name no state.
	Options point.Options
	// Specialise asks for [Explanation.Library].
	Specialise bool
	// Offline keeps a text from the policy's judge.
	Offline bool
}

// An Explanation has the meaning of authoring.Explanation.
type Explanation struct {
	Decision *pb.DecideResponse
	Fired    []*pb.FiredRule
	Input    []byte
	Library  string
	Caveats  []string
}

// Call decides a call now, on the disk as it is.
func (e Explainer) Call(ctx context.Context, files *source.Files, call *pb.DecideRequest) (*Explanation, error) {
	run := &gate.DryRun{At: time.Now(), Offline: e.Offline}
	return e.explain(files, call, run, func(r *point.Revision) *pb.DecideResponse { return r.Decide(ctx, run, call) })
}

// Recorded decides a call again, with the facts and the time of its record. It reads the
// policy only if the record is enough for that.
func (e Explainer) Recorded(ctx context.Context, entry audit.Entry, read func() (*source.Files, error)) (*Explanation, error) {
	if entry.Record.Stage == "input" || entry.Record.Stage == "output" {
		return &Explanation{Caveats: []string{"The log keeps no texts or results, so this cannot be decided again."}}, nil
	}
	if entry.Evidence == nil {
		return &Explanation{Caveats: []string{"The log has no facts of this call, since audit.enabled was false."}}, nil
	}
	files, err := read()
	if err != nil {
		return nil, err
	}
	past := &recordedCall{entry: entry, request: RequestOf(entry), isAlone: true}
	decide := func(r *point.Revision) *pb.DecideResponse { return past.decide(ctx, r) }
	x, err := e.explain(files, past.request, &past.DryRun, decide)
	if err == nil && past.lacks() != "" {
		lacks := past.lacks()
		past.looksAgain = true
		if x, err = e.explain(files, past.request, &past.DryRun, decide); err == nil {
			x.Caveats = append(x.Caveats, fmt.Sprintf("The record does not say enough of %s, so the disk was looked at as it is now.", lacks))
		}
	}
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(past.unknown))) {
		if name == state.Labels {
			x.Caveats = append(x.Caveats, "The policy of the time did not read the session's labels, so these rules have seen none.")
		} else {
			x.Caveats = append(x.Caveats, fmt.Sprintf("The record does not say what %s held, so these rules have found nothing there.", name))
		}
	}
	if entry.Evidence.Approximate {
		x.Caveats = append(x.Caveats, "The claims, the context, the memory or the live data were masked or cut for the log.")
	}
	if entry.Evidence.Redacted {
		x.Caveats = append(x.Caveats, "The call was masked or cut for the log, so these rules have not seen it as it came.")
	}
	return x, nil
}

var setOrder = []string{"deny", "ask", "allow", "otherwise", "obligation", "label", "remember", "forget", "spend"}

// explain observes a run while decide makes it.
func (e Explainer) explain(files *source.Files, call *pb.DecideRequest, run *gate.DryRun, decide func(*point.Revision) *pb.DecideResponse) (*Explanation, error) {
	p, err := point.Open(files, e.Options)
	if err != nil {
		return nil, err
	}
	x := new(Explanation)
	run.Observe = func(rules *engine.Evaluator, input, data value.Value) {
		x.Input, x.Fired = input.AppendJSON(nil), nil
		for _, f := range rules.Trace(input, data) {
			field := func(name string) string { return f.Element.Field(name).Str() }
			one := &pb.FiredRule{Set: f.Set, Rule: cmp.Or(field("rule"), field("type"), field("name"), f.Element.Str()), Reason: field("reason"), Place: f.Location}
			if f.InLibrary {
				one.Setting, one.SetAt = p.Current().Policy.SettingFor(one.Rule, call.GetServer(), call.GetTool())
			}
			x.Fired = append(x.Fired, one)
		}
		if e.Specialise {
			x.Library, err = rules.Specialised(input, p.Current().Policy.Rules.Config)
		}
	}
	x.Decision = decide(p.Current())
	slices.SortStableFunc(x.Fired, func(a, b *pb.FiredRule) int {
		return cmp.Or(slices.Index(setOrder, a.Set)-slices.Index(setOrder, b.Set), cmp.Compare(a.Rule, b.Rule))
	})
	return x, errors.Join(err, p.Close())
}
