package authoring

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"

	"github.com/interlock/interlock/pdp/internal/database"

	"github.com/interlock/interlock/pdp/internal/audit"
	"github.com/interlock/interlock/pdp/internal/point"
	"github.com/interlock/interlock/pdp/internal/replay"
	"github.com/interlock/interlock/pdp/internal/source"
	"github.com/interlock/interlock/pdp/internal/state"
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

// An Explanation is how a policy comes to a decision. No approval is part of it, but as a
// fired rule of a recorded decision under its own revision.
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
	// Set is the name of its set, such as deny or remember, or otherwise for the default.
	Set string `json:"set"`
	// Rule is its ID, the type of an obligation, a label, or the name that it remembers or forgets.
	Rule   string `json:"rule"`
	Reason string `json:"reason,omitempty"`
	// Place is the file and line of its Rego.
	Place string `json:"place,omitempty"`
	// Setting is the key that it goes by, and SetAt that key's file and line, if it is set.
	Setting string `json:"setting,omitempty"`
	SetAt   string `json:"set_at,omitempty"`
}

// Explain decides a call in a new session, on the disk and the live data as they are.
func Explain(ctx context.Context, call *pb.DecideRequest, o ExplainOptions) (*Explanation, error) {
	files, err := readPolicy(o.Policy)
	if err != nil {
		return nil, err
	}
	stateLocation, _ := state.Locate(o.State) // without one, there is none to guard
	e := replay.Explainer{Options: point.Options{Log: slog.New(slog.DiscardHandler), Private: state.Private(stateLocation)}, Specialise: o.Specialise}
	var store *state.Store // it is opened only if rules read live data
	e.Options.DataState = sync.OnceValue(func() *state.Store {
		if _, err := os.Stat(state.Schema.File(stateLocation)); err == nil || database.IsURL(stateLocation) {
			store, _ = state.OpenStill(stateLocation) // the decision then says that the data is missing
		}
		return store
	})
	x, err := explanation(e.Call(ctx, files, call))
	if store != nil {
		err = errors.Join(err, store.Close())
	}
	return x, err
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
	e := replay.Explainer{Options: h.options, Specialise: o.Specialise}
	var x *Explanation
	if o.Policy != "" {
		x, err = explanation(e.Recorded(ctx, entry, func() (*source.Files, error) { return readPolicy(o.Policy) }))
	} else {
		x, err = explanation(e.AsRecorded(ctx, record, entry, func() (*source.Files, error) { return h.policyOf(ctx, entry) }))
	}
	if err == nil {
		x.Record = record
	}
	return x, err
}

func explanation(found *replay.Explanation, err error) (*Explanation, error) {
	if err != nil {
		return nil, err
	}
	x := &Explanation{Decision: found.Decision, Input: found.Input, Library: found.Library, Caveats: found.Caveats}
	for _, f := range found.Fired {
		x.Fired = append(x.Fired, Fired{f.Set, f.Rule, f.Reason, f.Place, f.Setting, f.SetAt})
	}
	return x, nil
}

func (h history) policyOf(ctx context.Context, e audit.Entry) (*source.Files, error) {
	files, err := replay.FilesOf(ctx, h.store, e)
	if err != nil {
		return nil, fmt.Errorf("name a policy, since the decision's own is no longer kept: %w", err)
	}
	return files, nil
}
