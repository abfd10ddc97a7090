package engine

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/interlock/interlock/pdp/internal/analysis"
	"github.com/interlock/interlock/pdp/internal/engine/internal/compiler"
	"github.com/interlock/interlock/pdp/internal/value"
)

// Checked returns the user's Rego as OPA has compiled it, with its flow, or nil if there
// is none. They must not be changed, nor be read while the engine is in use.
func (e *Engine) Checked() (*ast.Compiler, *analysis.Flow) {
	if e.user == nil {
		return nil, nil
	}
	return e.user.compiled.Compiler, e.user.flow
}

// Unreachable returns the user's rules that no decision depends on, tests aside.
func (e *Engine) Unreachable() []*ast.Rule {
	if e.user == nil {
		return nil
	}
	return slices.DeleteFunc(analysis.Rules(e.user.compiled.Compiler), func(rule *ast.Rule) bool {
		return e.user.reachable[rule] || analysis.IsTest(rule)
	})
}

// HasAllowRules reports whether the user's Rego admits any calls.
func (e *Engine) HasAllowRules() bool { return e.allowEntry() >= 0 }

func (e *Engine) allowEntry() int {
	if e.user == nil {
		return -1
	}
	return slices.IndexFunc(e.user.entries[Tool], func(en entry) bool { return en.effect == Allow })
}

func (e *Engine) admissibleTools() analysis.Scope {
	if !e.HasAllowRules() {
		return analysis.Scope{}
	}
	var scopes []analysis.Scope
	for _, rule := range e.user.rules(Tool, Allow) {
		scopes = append(scopes, e.user.flow.Tools(rule))
	}
	return analysis.Union(scopes...)
}

// CouldAdmit reports whether one of the user's allow rules could hold for an
// input with the known fields, of which tool is one. In doubt, it could.
func (e *Engine) CouldAdmit(known value.Value) bool {
	if !e.admissible.Has(known.Field("tool").Str()) {
		return false
	}
	plan, err := e.stages[Tool].user.plan()
	return err != nil || !plan.Empty(e.allowEntry(), compiler.Options{Known: compiler.Fields(known), Budget: e.options.Budget})
}

func (e *Engine) argumentsRead(at Stage) []analysis.Argument {
	if e.user == nil {
		return nil
	}
	rules := e.user.rules(at)
	if at == Tool { // its arguments come back with its result
		rules = append(rules, e.user.rules(Output)...)
	}
	return e.user.flow.Reads("args", rules)
}

// Arguments returns what the user's rules for a tool read from input.args.
func (e *Engine) Arguments(at Stage, tool string) (read []analysis.Argument) {
	for _, argument := range e.stages[at].arguments {
		if argument.Tools.Has(tool) {
			read = append(read, argument)
		}
	}
	return read
}

// Uses returns what the user's rules for a stage need beside the call.
func (e *Engine) Uses(at Stage) *Uses { return &e.stages[at].uses }

// Data returns the data in the policy's files.
func (e *Engine) Data() value.Value {
	if e.user == nil {
		return value.Value{}
	}
	return e.user.data
}

// AddsMasks reports whether the user's rules have obligations at the output gate.
func (e *Engine) AddsMasks() bool { return e.user != nil && len(e.user.rules(Output, obligation)) > 0 }
