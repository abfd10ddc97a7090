package engine

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/interlock/interlock/pdp/internal/analysis"
)

// Uses is what the user's rules for one stage need beside the call, and what they may change.
type Uses struct {
	// Labels, Memory, Args, Data and LiveData say that a rule could read those.
	Labels, Memory, Args, Data, LiveData bool
	// Recent says that a rule reads it by name.
	Recent bool
	// Names holds those that rules read in the memory.
	Names []string
	// Remembers holds the tools for which each name may be remembered, with [analysis.Any] for a name that varies.
	Remembers map[string]analysis.Scope
	// GivesBack says that a spend may.
	GivesBack bool
}

func (u *userRules) uses(at Stage) (uses Uses) {
	if u == nil {
		return uses
	}
	rules := u.rules(at)
	for rule := range analysis.Reachable(u.compiled.Compiler, rules) {
		ast.WalkRefs(rule, func(ref ast.Ref) bool {
			uses.Labels = uses.Labels || overlaps(ref, "state", "labels")
			uses.Memory = uses.Memory || overlaps(ref, memoryPath...)
			uses.Args = uses.Args || overlaps(ref, "args")
			uses.Data = uses.Data || overlaps(ref, "facts", "data")
			uses.LiveData = uses.LiveData || readsLive(ref, u.live)
			return false
		})
	}
	for _, read := range u.flow.Reads("state", rules) {
		uses.Recent = uses.Recent || read.Steps[0] == "recent" || read.Steps[0] == analysis.Any
		if name := nameIn(read); name != "" && !slices.Contains(uses.Names, name) {
			uses.Names = append(uses.Names, name)
		}
	}
	for _, rule := range u.rules(at, spend) {
		element := u.literal(rule, rule.Head.Key)
		_, isPlain := element.Value.(ast.Object)
		uses.GivesBack = uses.GivesBack || !isPlain || element.Get(ast.StringTerm("give_back")) != nil
	}
	uses.Remembers = map[string]analysis.Scope{}
	for _, rule := range u.rules(at, remember) {
		name, tools := u.nameRemembered(rule), u.flow.Tools(rule)
		if others, ok := uses.Remembers[name]; ok {
			tools = analysis.Union(tools, others)
		}
		uses.Remembers[name] = tools
	}
	return uses
}

// overlaps reports whether a reference could lead to a part of the input, or into it.
func overlaps(ref ast.Ref, path ...string) bool {
	if !ref.HasPrefix(ast.InputRootRef) {
		return false
	}
	for i, step := range ref[1:min(len(ref), len(path)+1)] {
		if step.IsGround() && !step.Equal(ast.StringTerm(path[i])) {
			return false
		}
	}
	return true
}

// nameIn returns the name that a read of the state has in the memory, or "".
func nameIn(read analysis.Argument) string {
	if len(read.Steps) < 2 || read.Steps[0] != "memory" || read.Steps[1] == analysis.Any {
		return ""
	}
	return read.Steps[1]
}

func (u *userRules) nameRemembered(rule *ast.Rule) string {
	if field := u.literal(rule, rule.Head.Key).Get(ast.StringTerm("name")); field != nil {
		if name, ok := u.literal(rule, field).Value.(ast.String); ok {
			return string(name)
		}
	}
	return analysis.Any
}

// Remembered returns the names that the user's rules remember at any stage, sorted, with [analysis.Any] for one that varies.
func (e *Engine) Remembered() (names []string) {
	for at := range e.stages {
		for name := range e.stages[at].uses.Remembers {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// NamesRead returns those that a rule reads in the memory, itself or through others. It is for one goroutine.
func (e *Engine) NamesRead(rule *ast.Rule) (names []string) {
	for _, read := range e.user.flow.Reads("state", []*ast.Rule{rule}) {
		if name := nameIn(read); name != "" {
			names = append(names, name)
		}
	}
	return slices.Compact(names)
}
