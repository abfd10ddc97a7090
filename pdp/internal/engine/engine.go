// Package engine evaluates the rule library and a user's Rego on one input.
//
// It does no I/O. The same policy and input always give the same verdict, on
// the compiled path and on OPA.
package engine

import (
	"strings"
	"sync"
	"time"

	"github.com/interlock/interlock/pdp/internal/analysis"
	"github.com/interlock/interlock/pdp/internal/engine/internal/compiler"
	"github.com/interlock/interlock/pdp/internal/value"
)

// Policy is what an Engine evaluates, beside the rule library.
type Policy struct {
	// Config is what the library reads as data.interlock_config.
	Config value.Value
	// Modules is the user's Rego, and Data the object that it reads as data.
	Modules []File
	Data    value.Value
	// Live holds the names under data that come from the state.
	Live []string
	// Kinds holds those that an obligation can mask.
	Kinds []string
}

// File is one file of Rego.
type File struct {
	Name, Text string
	// V0 says that it is in the syntax from before OPA 1.0.
	V0 bool
}

// Mode says how rules are evaluated.
type Mode int

const (
	// Compiled runs compiled rules, and OPA for what those leave open.
	Compiled Mode = iota
	// Reference runs OPA alone, with strict errors and no rule index.
	Reference
	// Baseline runs OPA at its fastest, with its index and caches and no
	// budget. The index can lose an error, so it is for benchmarks only.
	Baseline
)

// DefaultBudget is the time allowed for one evaluation, and for one compilation.
const DefaultBudget = time.Second

// Options configures an Engine. The zero value is the compiled engine.
type Options struct {
	Mode   Mode
	Budget time.Duration
	// OnFallback is told when rules cannot be compiled and will run on OPA.
	OnFallback func(reason error)
}

// An Engine is safe for concurrent use.
type Engine struct {
	options Options
	config  value.Value
	live    []string
	user    *userRules // nil without Rego
	stages  [len(stageNames)]stage

	// admissible holds the tools for which one of the user's allow rules could hold.
	admissible analysis.Scope
	// These have the rules that need no arguments, or are nil.
	userBeforeCall, libraryBeforeCall func() *Evaluator
}

// A Stage is one of the three gates, or a kind of call beside tools. Each has
// rules of its own.
type Stage int

// The stages.
const (
	Tool Stage = iota
	Input
	Output
	Resource
	Prompt
)

// Stages holds them all.
var Stages = []Stage{Tool, Input, Output, Resource, Prompt}

var stageNames = [...]string{Tool: "tool", Input: "input", Output: "output", Resource: "resource", Prompt: "prompt"}

// A stage loads the library on first use, and only as much as that needs.
type stage struct {
	libraries  sync.Map // the names of its families, to func() (*ruleset, error)
	user       *ruleset // nil without rules of the user's own
	userRunner runner
	arguments  []analysis.Argument
	uses       Uses
	evaluators sync.Map // what is known, as JSON, to func() *Evaluator
}

// New checks and prepares a policy. An error names the file and line.
func New(policy Policy, options Options) (*Engine, error) {
	if options.Budget == 0 {
		options.Budget = DefaultBudget
	}
	user, err := loadUser(policy, options)
	if err != nil {
		return nil, err
	}
	e := &Engine{options: options, config: policy.Config, live: policy.Live, user: user}
	e.userBeforeCall = sync.OnceValue(func() *Evaluator { return e.compileUserBeforeCall(policy.Modules) })
	e.libraryBeforeCall = sync.OnceValue(e.compileLibraryBeforeCall)
	for at := range e.stages {
		if s := &e.stages[at]; user != nil && len(user.entries[at]) > 0 {
			s.user = newRuleset(user.compiled, user.entries[at], user.data, options)
			s.user.hasLiveData = len(policy.Live) > 0
			s.userRunner = e.compile(s.user, nil)
		}
		e.stages[at].arguments = e.argumentsRead(Stage(at))
		e.stages[at].uses = user.uses(Stage(at))
	}
	e.admissible = e.admissibleTools()
	return e, nil
}

// An Evaluator decides the inputs of one stage that have the same settings.
type Evaluator struct {
	runners []runner
	err     error // it denies all of them
}

// For returns the Evaluator for inputs with the given settings, and with the fields of
// fixed, an object or undefined, among their facts. In fixed, null stands for a fact
// that is absent: the library only looks inside such facts, and so cannot tell the two
// apart. It specialises the library on first use.
func (e *Engine) For(at Stage, settings, fixed value.Value) *Evaluator {
	s, key := &e.stages[at], settings.AppendJSON(nil)
	if fixed.Defined() {
		key = fixed.AppendJSON(key)
	}
	get, _ := s.evaluators.LoadOrStore(string(key), sync.OnceValue(func() *Evaluator {
		names := e.familiesFor(at, settings, fixed)
		load, _ := s.libraries.LoadOrStore(strings.Join(names, " "), sync.OnceValues(func() (*ruleset, error) { return loadLibrary(names, e.config, e.options) }))
		library, err := load.(func() (*ruleset, error))()
		if err != nil {
			return &Evaluator{err: err}
		}
		known := append(compiler.Fields(fixed, "facts"), compiler.Part{Path: []string{"settings"}, Value: settings})
		runners := []runner{e.compile(library, known)}
		if s.user != nil {
			runners = append(runners, s.userRunner)
		}
		return &Evaluator{runners: runners}
	}))
	return get.(func() *Evaluator)()
}

// HasRules reports whether the user's Rego has rules for a stage.
func (e *Engine) HasRules(at Stage) bool { return e.stages[at].user != nil }

// A runner evaluates one ruleset.
type runner struct {
	*ruleset
	program *compiler.Program // nil if the rules run on OPA
	// always holds the findings that the program has for every input, and no longer reports.
	always []found
}

func (e *Engine) compile(rules *ruleset, known []compiler.Part) runner {
	r := runner{ruleset: rules}
	if e.options.Mode != Compiled {
		return r
	}
	plan, err := rules.plan()
	if err == nil {
		r.program, err = plan.Compile(compiler.Options{Known: known, Lazy: memoryPath, Budget: e.options.Budget})
	}
	if err == nil {
		r.program.TakeConstants(r.takeFindings)
	} else if e.options.OnFallback != nil {
		e.options.OnFallback(err)
	}
	return r
}

// takeFindings reads a constant set once, in place of on each call.
func (r *runner) takeFindings(position int, set value.Value) bool {
	e, all := &r.entries[position], make([]found, set.Len())
	for i, element := range set.Values() {
		if e.effect >= obligation || all[i].read(element, e) != nil {
			return false
		}
	}
	r.always = append(r.always, all...)
	return true
}

// Evaluate decides one call. It reuses out's memory, and allocates nothing
// more for a plain allow. Any error is a deny.
func (v *Evaluator) Evaluate(input value.Value, out *Verdict) {
	v.gather(input, out)
	out.conclude()
}

func (v *Evaluator) gather(input value.Value, out *Verdict) {
	if !v.run(input, out, true) {
		v.run(input, out, false)
	}
}

// run reports false if a compiled program left the call to OPA.
func (v *Evaluator) run(input value.Value, out *Verdict, compiled bool) bool {
	out.reset()
	out.err = v.err
	var onOPA *opaCall
	for i := range v.runners {
		r := &v.runners[i]
		out.entries = r.entries
		if compiled && r.program != nil {
			for j := range r.always {
				out.take(&r.always[j])
			}
			if !r.program.IsEmpty() && r.program.Run(input, out.Data, (*sink)(out)) != nil {
				return false
			}
			continue
		}
		out.OnOPA = true
		if onOPA == nil {
			onOPA = newOPACall(input, out.Data)
		}
		if err := r.reference.evaluate(onOPA, r.isUsers(), (*sink)(out)); err != nil {
			out.err = err
			break
		}
	}
	return true
}
