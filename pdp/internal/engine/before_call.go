package engine

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/interlock/interlock/pdp/internal/analysis"
	"github.com/interlock/interlock/pdp/internal/value"
)

// BeforeCall holds the fields of the input that do not depend on the arguments or the time.
type BeforeCall struct{ Tool, Server, Settings, Principal, Stage, Kind value.Value }

var (
	beforeCalls     = value.NewRecord[BeforeCall]()
	knownBeforeCall = beforeCalls.Keys()
)

// Input returns the fields that are set.
func (b *BeforeCall) Input() value.Value { return beforeCalls.Object(b) }

// SureDenials returns the IDs of the user's rules that deny every call with some known input, in
// which all fields of [BeforeCall] count as known. A rule that may read any other does not count, and nor does an error.
func (e *Engine) SureDenials(known value.Value) []string {
	_, rules := e.userBeforeCall().objections(known, nil)
	return rules
}

// SureObjections is [Engine.SureDenials] for the library, whose rules may also ask. It
// returns the strictest effect with its rules, and leaves out those that only record.
func (e *Engine) SureObjections(known value.Value, onlyRecords func(rule string) bool) (Effect, []string) {
	return e.libraryBeforeCall().objections(known, onlyRecords)
}

func (v *Evaluator) objections(known value.Value, onlyRecords func(rule string) bool) (_ Effect, rules []string) {
	if v == nil {
		return none, nil
	}
	verdict := Verdict{Shadows: onlyRecords}
	v.gather(known, &verdict)
	if verdict.err != nil || verdict.Effect < Ask {
		return none, nil
	}
	for _, finding := range verdict.Findings {
		rules = append(rules, finding.Rule)
	}
	return verdict.Effect, slices.Compact(slices.Sorted(slices.Values(rules)))
}

func (e *Engine) compileUserBeforeCall(files []File) *Evaluator {
	user := e.stages[Tool].user
	if user == nil {
		return nil
	}
	deny := entry{ref: userPackages[Tool].Append(ast.StringTerm(Deny.String())), effect: Deny, isUsers: true}
	return e.compileBeforeCall(user.compiled, []entry{deny}, files, e.user.data)
}

func (e *Engine) compileLibraryBeforeCall() *Evaluator {
	var names []string
	var files []File
	for _, f := range families() {
		if f.hidesTools.Defined() {
			names = append(names, f.name)
			files = withImports(files, f.name)
		}
	}
	library, err := loadLibrary(names, e.config, e.options)
	if err != nil {
		return nil // each call is then denied with the cause
	}
	objects := slices.DeleteFunc(library.entries, func(e entry) bool { return e.effect != Deny && e.effect != Ask })
	return e.compileBeforeCall(library.compiled, objects, files, libraryData(e.config))
}

// compileBeforeCall prepares those rules of some sets that read only [BeforeCall]. It
// returns nil if there are none.
func (e *Engine) compileBeforeCall(whole *checked, sets []entry, files []File, data value.Value) *Evaluator {
	var all []*ast.Rule
	whole.Lock()
	for _, set := range sets {
		all = append(all, whole.GetRulesExact(set.ref)...)
	}
	reads := callReaders{whole.Compiler, e.live, map[*ast.Rule]bool{}}
	doubtful := slices.DeleteFunc(slices.Clone(all), func(rule *ast.Rule) bool { return !reads.call(rule) })
	whole.Unlock()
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
	sets = slices.DeleteFunc(sets, func(set entry) bool { return len(compiled.GetRulesExact(set.ref)) == 0 })
	quiet := &Engine{options: e.options}
	quiet.options.OnFallback = nil // it has been told of these rules
	return &Evaluator{runners: []runner{quiet.compile(newRuleset(compiled, sets, data, e.options), nil)}}
}

// callReaders finds the rules that may read more than [BeforeCall],
// themselves or through others.
type callReaders struct {
	compiled *ast.Compiler
	live     []string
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
			reads = reads || readsLive(ref, r.live) || slices.ContainsFunc(analysis.RulesAt(r.compiled, ref), r.call)
		}
		return reads
	})
	r.known[rule] = reads
	return reads
}
