package engine

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/interlock/interlock/pdp/internal/analysis"
	"github.com/interlock/interlock/pdp/internal/value"
)

// knownBeforeCall holds the fields of the input that do not depend on the arguments or the time.
var knownBeforeCall = []string{"tool", "server", "settings", "principal", "stage", "kind"}

// SureDenials returns the IDs of the user's rules that deny every call of one tool
// by one caller. Known holds the fields tool, server, settings, principal, stage and
// kind. A rule that may read any other does not count, and nor does an error.
func (e *Engine) SureDenials(known value.Value) (rules []string) {
	evaluator := e.beforeCall()
	if evaluator == nil {
		return nil
	}
	var verdict Verdict
	if !evaluator.run(known, &verdict, true) {
		evaluator.run(known, &verdict, false)
	}
	if verdict.err != nil {
		return nil
	}
	for _, finding := range verdict.Findings {
		rules = append(rules, finding.Rule)
	}
	return slices.Compact(slices.Sorted(slices.Values(rules)))
}

// compileBeforeCall prepares the user's deny rules that read only [knownBeforeCall]. It
// returns nil if there are none.
func (e *Engine) compileBeforeCall(files []File) *Evaluator {
	user := e.stages[Tool].user
	if user == nil {
		return nil
	}
	user.compiled.Lock()
	deny := userPackages[Tool].Append(ast.StringTerm(Deny.String()))
	all, reads := user.compiled.GetRulesExact(deny), callReaders{user.compiled.Compiler, map[*ast.Rule]bool{}}
	doubtful := slices.DeleteFunc(slices.Clone(all), func(rule *ast.Rule) bool { return !reads.call(rule) })
	user.compiled.Unlock()
	if len(doubtful) == len(all) {
		return nil
	}
	modules, err := Parse(files...)
	if err != nil {
		return nil
	}
	for _, dropped := range doubtful {
		module := modules[dropped.Location.File]
		module.Rules = slices.DeleteFunc(module.Rules, func(rule *ast.Rule) bool { return rule.Location.Compare(dropped.Location) == 0 })
	}
	compiled, err := check(newUserCompiler(e.options), modules)
	if err != nil {
		return nil
	}
	quiet := &Engine{options: e.options}
	quiet.options.OnFallback = nil // it has been told of these rules
	return &Evaluator{runners: []runner{quiet.compile(newRuleset(compiled, []entry{{ref: deny, effect: Deny, isUsers: true}}, e.user.data, e.options), nil)}}
}

// callReaders finds the rules that may read more than [knownBeforeCall],
// themselves or through others.
type callReaders struct {
	compiled *ast.Compiler
	known    map[*ast.Rule]bool
}

func (r callReaders) call(rule *ast.Rule) bool {
	reads, known := r.known[rule]
	if known {
		return reads
	}
	ast.WalkRefs(rule, func(ref ast.Ref) bool {
		if ref.HasPrefix(ast.InputRootRef) {
			reads = reads || len(ref) == 1 || !slices.ContainsFunc(knownBeforeCall, func(field string) bool { return ref[1].Equal(ast.StringTerm(field)) })
		} else { // OPA has refused recursion
			reads = reads || slices.ContainsFunc(analysis.RulesAt(r.compiled, ref), r.call)
		}
		return reads
	})
	r.known[rule] = reads
	return reads
}
