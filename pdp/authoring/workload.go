// Package authoring holds tools for the people who write policies. None of it is
// needed to enforce one.
package authoring

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"time"

	"github.com/interlock/interlock/pdp"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/gate"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A Workload is calls under one policy, made ready to be timed. It is not safe
// for concurrent use.
//
// Its [pdp.EngineOPA] is OPA at its fastest, with the rule index and caches on.
// A PDP runs OPA without them, since the index can hide an error.
type Workload struct {
	gate     *gate.Gate
	requests []*pb.DecideRequest
	calls    []gate.Call
	verdict  engine.Verdict
}

// NewWorkload gathers the facts of each call. An empty policy stands for the
// embedded one.
func NewWorkload(policy string, e pdp.Engine, calls []*pb.DecideRequest) (*Workload, error) {
	mode, known := map[pdp.Engine]engine.Mode{pdp.EngineCompiled: engine.Compiled, pdp.EngineOPA: engine.Baseline}[e]
	if !known {
		return nil, fmt.Errorf("there is no engine %q", e)
	}
	path := &policy
	if policy == "" {
		path = nil
	}
	g, err := gate.Open(path, gate.Options{Mode: mode, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		return nil, err
	}
	w := &Workload{gate: g, requests: calls, calls: make([]gate.Call, len(calls))}
	for i, request := range calls {
		if w.calls[i], err = g.Prepare(context.Background(), request, time.Now()); err != nil {
			return nil, fmt.Errorf("call %d: %w", i+1, err)
		}
	}
	return w, nil
}

// An Outcome is the engine's answer on one call.
type Outcome struct {
	Effect, Rule string
	// OnOPA says that OPA evaluated some or all of the rules.
	OnOPA bool
}

// Evaluate runs the engine alone on the i-th call, whose input is already parsed.
func (w *Workload) Evaluate(i int) Outcome {
	w.calls[i].Evaluate(&w.verdict)
	return Outcome{w.verdict.Effect.String(), w.verdict.Findings[0].Rule, w.verdict.OnOPA}
}

// Decide takes the i-th call all the way: it parses the arguments, resolves the
// paths, runs the engine and builds the answer.
func (w *Workload) Decide(i int) *pb.DecideResponse {
	return w.gate.Decide(context.Background(), w.requests[i])
}

// Input returns what rules see as input on the i-th call.
func (w *Workload) Input(i int) json.RawMessage { return w.calls[i].Input.AppendJSON(nil) }

// Config returns what the rule library reads as data.interlock_config.
func (w *Workload) Config() json.RawMessage { return w.gate.Rules().Config.AppendJSON(nil) }
