package main

import (
	"fmt"

	"github.com/cedar-policy/cedar-go"
	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
)

// A peer returns the ID of the rule that decides the i-th call. Each gets the
// facts that our rules get, already in its own representation.
type peer func(i int) string

func celPeer(w *workload) peer {
	object := cel.MapType(cel.StringType, cel.DynType)
	env := must(cel.NewEnv(cel.Variable("tool", cel.StringType), cel.Variable("args", object),
		cel.Variable("facts", object), cel.Variable("principal", object)))
	checked, issues := env.Compile(w.peerPolicy(w.name + ".cel"))
	program := must(env.Program(must(checked, issues.Err()), cel.EvalOptions(cel.OptOptimize)))
	inputs := make([]cel.Activation, len(w.calls))
	for i := range inputs {
		inputs[i] = must(cel.NewActivation(w.input(i)))
	}
	return func(i int) string {
		out, _, err := program.Eval(inputs[i])
		return string(must(out, err).(types.String))
	}
}

func cedarPeer(w *workload) peer {
	set := must(cedar.NewPolicySetFromBytes(w.name, []byte(w.peerPolicy(w.name+".cedar"))))
	rules := map[cedar.PolicyID]string{}
	for id, policy := range set.All() {
		rules[id] = string(policy.Annotations()["rule"])
	}
	entities, requests := cedar.EntityMap{}, make([]cedar.Request, len(w.calls))
	for i, call := range w.calls {
		principal := cedar.NewEntityUID("Agent", cedar.String(call.GetPrincipal().GetId()))
		var roles []cedar.EntityUID
		for _, role := range call.GetPrincipal().GetRoles() {
			roles = append(roles, cedar.NewEntityUID("Role", cedar.String(role)))
		}
		entities[principal] = cedar.Entity{UID: principal, Parents: cedar.NewEntityUIDSet(roles...)}
		requests[i] = cedar.Request{
			Principal: principal, Action: cedar.NewEntityUID("Action", cedar.String(call.GetTool())),
			Resource: cedar.NewEntityUID("Server", "main"), Context: cedarContext(w.input(i)),
		}
	}
	return func(i int) string {
		_, diagnostic := cedar.Authorize(set, entities, requests[i])
		first := "tool.default"
		for n, reason := range diagnostic.Reasons {
			if rule := rules[reason.PolicyID]; n == 0 || rule < first {
				first = rule
			}
		}
		return first
	}
}

// cedarContext is flat, since Cedar cannot loop over paths or URLs.
func cedarContext(input map[string]any) cedar.Record {
	facts, flat := input["facts"].(map[string]any), cedar.RecordMap{}
	objects := append([]any{input["args"], facts}, facts["paths"].([]any)...)
	for _, object := range append(objects, facts["urls"].([]any)...) {
		for key, v := range object.(map[string]any) {
			if key != "paths" && key != "urls" {
				flat[cedar.String(key)] = cedarValue(v)
			}
		}
	}
	return cedar.NewRecord(flat)
}

func cedarValue(v any) cedar.Value {
	switch v := v.(type) {
	case int64:
		return cedar.Long(v)
	case bool:
		return cedar.Boolean(v)
	case []any:
		members := make([]cedar.Value, len(v))
		for i := range v {
			members[i] = cedarValue(v[i])
		}
		return cedar.NewSet(members...)
	default:
		return cedar.String(v.(string))
	}
}

// agree checks that a peer decides every call by the same rule as we do.
func agree(w *workload, name string, p peer) error {
	for i, call := range w.calls {
		ours := w.compiled.Evaluate(i)
		if ours.OnOPA {
			return fmt.Errorf("%s: the engine fell back to OPA on %v", w.name, call)
		}
		if theirs := p(i); theirs != ours.Rule {
			return fmt.Errorf("%s: %s says %s where we say %s, on %v", w.name, name, theirs, ours.Rule, call)
		}
	}
	return nil
}
