package main

import (
	"fmt"
	"maps"
	"slices"

	"github.com/cedar-policy/cedar-go"
	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
)

// A peer returns the ID of the rule that decides the i-th call. Each gets the
// facts that our rules get, already in its own representation.
type peer func(i int) string

// celVariables holds each variable's value for a call that lacks it.
var celVariables = map[string]any{
	"tool": "", "roles": []any{}, "faults": []any{}, "error": "", "key": "", "content_size": 0, "overwrites": false,
	"scheme": "", "host": "", "port": 0, "methods": []any{}, "rows": 0, "amount": 0, "to": "",
}

func celPeer(w *workload) peer {
	var declarations []cel.EnvOption
	for name, absent := range celVariables {
		declared := celValue(absent).Type().(*cel.Type)
		if _, isList := absent.([]any); isList {
			declared = cel.ListType(cel.StringType)
		}
		declarations = append(declarations, cel.Variable(name, declared))
	}
	env := must(cel.NewEnv(declarations...))
	checked, issues := env.Compile(w.peerPolicy(w.name + ".cel"))
	program := must(env.Program(must(checked, issues.Err()), cel.EvalOptions(cel.OptOptimize)))
	inputs := make([]cel.Activation, len(w.calls))
	for i := range inputs {
		variables := maps.Clone(celVariables)
		maps.Copy(variables, flatten(w.input(i)))
		for name, v := range variables {
			variables[name] = celValue(v)
		}
		inputs[i] = must(cel.NewActivation(variables))
	}
	return func(i int) string {
		out, _, err := program.Eval(inputs[i])
		return string(must(out, err).(types.String))
	}
}

func celValue(v any) ref.Val {
	list, isList := v.([]any)
	if !isList {
		return types.DefaultTypeAdapter.NativeToValue(v)
	}
	elements := make([]ref.Val, len(list))
	for i := range list {
		elements[i] = celValue(list[i])
	}
	return types.NewRefValList(types.DefaultTypeAdapter, elements)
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

// flatten puts the facts of a call's one path or URL beside its other facts and
// its arguments. Cedar cannot loop, and CEL is several times faster if it need not.
func flatten(input object) object {
	facts, flat := input["facts"].(object), object{"tool": input["tool"], "roles": input["principal"].(object)["roles"]}
	for _, part := range slices.Concat([]any{input["args"], facts}, facts["paths"].([]any), facts["urls"].([]any)) {
		maps.Copy(flat, part.(object))
	}
	delete(flat, "paths")
	delete(flat, "urls")
	return flat
}

func cedarContext(input object) cedar.Record {
	record := cedar.RecordMap{}
	for key, v := range flatten(input) {
		record[cedar.String(key)] = cedarValue(v)
	}
	return cedar.NewRecord(record)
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
