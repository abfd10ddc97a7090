// Package authoring holds tools for the people who write policies. None of it is
// needed to enforce one.
package authoring

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"

	"github.com/interlock/interlock/pdp"
	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/gate"
	"github.com/interlock/interlock/pdp/internal/point"
	"github.com/interlock/interlock/pdp/internal/value"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A Workload is calls under one policy, made ready to be timed. It is not safe
// for concurrent use.
//
// Its [pdp.EngineOPA] is OPA at its fastest, with the rule index and caches on.
// A PDP runs OPA without them, since the index can hide an error.
type Workload struct {
	revision *point.Revision
	requests []*pb.DecideRequest
	calls    []preparedCall
	verdict  engine.Verdict
}

type preparedCall struct {
	rules *engine.Evaluator
	input value.Value
}

// NewWorkload gathers the facts of each call. An empty policy stands for the
// embedded one.
func NewWorkload(policy string, e pdp.Engine, calls []*pb.DecideRequest) (*Workload, error) {
	return NewWorkloadAfter(policy, e, nil, calls)
}

// NewWorkloadAfter is like [NewWorkload], but first decides some earlier requests, of any
// stage. The calls see what those have remembered.
func NewWorkloadAfter(policy string, e pdp.Engine, earlier, calls []*pb.DecideRequest) (*Workload, error) {
	mode, known := map[pdp.Engine]engine.Mode{pdp.EngineCompiled: engine.Compiled, pdp.EngineOPA: engine.Baseline}[e]
	if !known {
		return nil, fmt.Errorf("there is no engine %q", e)
	}
	path := &policy
	if policy == "" {
		path = nil
	}
	p, err := point.OpenPath(path, point.Options{Mode: mode, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		return nil, err
	}
	w := &Workload{revision: p.Current(), requests: calls, calls: make([]preparedCall, len(calls))}
	for _, request := range earlier {
		w.revision.Serve(context.Background(), request)
	}
	for i, request := range calls {
		if w.calls[i].rules, w.calls[i].input, err = w.revision.Prepare(context.Background(), gate.Live{}, request); err != nil {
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
	call := &w.calls[i]
	call.rules.Evaluate(call.input, &w.verdict)
	return Outcome{w.verdict.Effect.String(), w.verdict.Findings[0].Rule, w.verdict.OnOPA}
}

// Decide takes the i-th call all the way: it parses the arguments, resolves the
// paths, runs the engine and builds the answer.
func (w *Workload) Decide(i int) *pb.DecideResponse {
	return w.revision.Serve(context.Background(), w.requests[i])
}

// Input returns what rules see as input on the i-th call.
func (w *Workload) Input(i int) json.RawMessage { return w.calls[i].input.AppendJSON(nil) }

// Config returns what the rule library reads as data.interlock_config.
func (w *Workload) Config() json.RawMessage { return w.revision.Policy.Rules.Config.AppendJSON(nil) }
