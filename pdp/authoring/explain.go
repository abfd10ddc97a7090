package authoring

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/interlock/interlock/pdp/internal/audit"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/gate"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/state"
	"github.com/interlock/interlock/pdp/internal/value"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// ExplainOptions says under what to explain. The zero value works.
type ExplainOptions struct {
	// Policy is a policy's path. The default is the revision that made a recorded
	// decision, and the embedded policy for a call.
	Policy string
	// State is the state's folder.
	State string
	// Specialise asks for [Explanation.Library].
	Specialise bool
}

// An Explanation is how a policy comes to a decision. No limit or approval is part of it.
type Explanation struct {
	Decision *pb.DecideResponse
	// Record is what was decided at the time, if the call is a recorded one.
	Record *pb.AuditRecord
	// Fired holds each rule that held, the strictest first.
	Fired []Fired
	// Input is what the rules saw as input. It is nil if the call did not reach them.
	Input json.RawMessage
	// Library is what is left of the rule library for the tool's settings, as Rego.
	Library string
	// Caveats says how this may differ from what happened.
	Caveats []string
}

// Fired is a rule that held.
type Fired struct {
	// Set is deny, ask, allow, obligation or label, or otherwise for the default.
	Set string `json:"set"`
	// Rule is its ID, the type of an obligation, or a label.
	Rule   string `json:"rule"`
	Reason string `json:"reason,omitempty"`
	// Place is the file and line of its Rego.
	Place string `json:"place,omitempty"`
	// Setting is the key that it goes by, and SetAt that key's file and line, if it is set.
	Setting string `json:"setting,omitempty"`
	SetAt   string `json:"set_at,omitempty"`
}

// Explain decides a call with no state, on the disk as it is.
func Explain(ctx context.Context, call *pb.DecideRequest, o ExplainOptions) (*Explanation, error) {
	files, err := readPolicy(o.Policy)
	if err != nil {
		return nil, err
	}
	folder, _ := state.Folder(o.State) // without one, there is none to guard
	return o.explain(ctx, files, gate.Options{Log: slog.New(slog.DiscardHandler), Private: []string{folder}}, call, nil)
}

// ExplainDecision decides a recorded call again, with the facts and the time of its record.
func ExplainDecision(ctx context.Context, id string, o ExplainOptions) (_ *Explanation, err error) {
	h, err := openHistory(ctx, o.State)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, h.close()) }()
	record, entry, err := h.log.Decision(ctx, id)
	if err != nil {
		return nil, err
	}
	if entry.Evidence == nil || entry.Record.Stage != "tool" {
		return &Explanation{Record: record, Caveats: []string{"The log keeps no texts or results, and no facts while audit.enabled is false."}}, nil
	}
	files, err := h.policyOf(ctx, entry, o.Policy)
	if err != nil {
		return nil, err
	}
	past := gate.NewPast(entry)
	past.Alone = true
	x, err := o.explain(ctx, files, h.options, past.Request, past)
	if err == nil && past.Lacks() != "" {
		lacks := past.Lacks()
		past.LookAgain = true
		if x, err = o.explain(ctx, files, h.options, past.Request, past); err == nil {
			x.Caveats = append(x.Caveats, fmt.Sprintf("The record does not say enough of %s, so the disk was looked at as it is now.", lacks))
		}
	}
	if err != nil {
		return nil, err
	}
	if past.LacksLabels {
		x.Caveats = append(x.Caveats, "The policy of the time did not read the session's labels, so these rules have seen none.")
	}
	if x.Record = record; entry.Evidence.Redacted {
		x.Caveats = append(x.Caveats, "The call was masked or cut for the log, so these rules have not seen it as it came.")
	}
	return x, nil
}

func (h history) policyOf(ctx context.Context, e audit.Entry, path string) (*policy.Files, error) {
	if path != "" {
		return readPolicy(path)
	}
	_, kept, err := h.store.Revision(ctx, e.Evidence.Source, e.Record.Revision)
	if err != nil {
		return nil, fmt.Errorf("name a policy, since the decision's own is no longer kept: %w", err)
	}
	return policy.Decode(kept)
}

var setOrder = []string{"deny", "ask", "allow", "otherwise", "obligation", "label"}

func (o ExplainOptions) explain(ctx context.Context, files *policy.Files, options gate.Options, call *pb.DecideRequest, past *gate.Past) (*Explanation, error) {
	g, err := gate.OpenFiles(files, options)
	if err != nil {
		return nil, err
	}
	x := new(Explanation)
	x.Decision = g.Explain(ctx, call, past, func(rules *engine.Evaluator, input value.Value) {
		x.Input, x.Fired = input.AppendJSON(nil), nil
		for _, f := range rules.Trace(input) {
			e := f.Element
			one := Fired{Set: f.Set, Rule: cmp.Or(e.Field("rule").Str(), e.Field("type").Str(), e.Str()), Reason: e.Field("reason").Str(), Place: f.Place}
			if f.InLibrary {
				one.Setting, one.SetAt = g.Policy().SettingFor(one.Rule, call.GetServer(), call.GetTool())
			}
			x.Fired = append(x.Fired, one)
		}
		if o.Specialise {
			x.Library, err = rules.Specialised(input, g.Rules().Config)
		}
	})
	slices.SortStableFunc(x.Fired, func(a, b Fired) int {
		return cmp.Or(slices.Index(setOrder, a.Set)-slices.Index(setOrder, b.Set), cmp.Compare(a.Rule, b.Rule))
	})
	return x, errors.Join(err, g.Close())
}
