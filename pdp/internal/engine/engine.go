// Package engine evaluates the rule library and a user's Rego on one input.
//
// It does no I/O. The same policy and input always give the same verdict, on
// the compiled path and on OPA.
package engine

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/interlock/interlock/pdp/internal/engine/internal/compiler"
	"github.com/interlock/interlock/pdp/internal/value"
)

// Policy is what an Engine evaluates, beside the rule library.
type Policy struct {
	// Config is what the library reads as data.interlock_config.
	Config value.Value
	// Modules is the user's Rego, and Data the object that it reads as data.
	Modules []Source
	Data    value.Value
}

// Source is one file of Rego.
type Source struct{ Name, Text string }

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
	options    Options
	library    *ruleset
	user       *ruleset // nil without rules of the user's own
	userRunner runner
	evaluators sync.Map // a tool's settings as JSON, to func() *Evaluator
}

// New checks and prepares a policy. An error names the file and line.
func New(policy Policy, options Options) (*Engine, error) {
	if options.Budget == 0 {
		options.Budget = DefaultBudget
	}
	library, err := loadLibrary(policy.Config, options)
	if err != nil {
		return nil, fmt.Errorf("rule library: %w", err)
	}
	e := &Engine{options: options, library: library}
	if e.user, err = loadUser(policy, options); err != nil {
		return nil, err
	}
	if e.user != nil {
		e.userRunner = e.compile(e.user, value.Value{})
	}
	return e, nil
}

// An Evaluator decides the calls of all tools that have the same settings.
type Evaluator struct{ runners []runner }

// For returns the Evaluator for inputs whose settings field is settings. It
// specialises the library on first use.
func (e *Engine) For(settings value.Value) *Evaluator {
	get, _ := e.evaluators.LoadOrStore(string(settings.AppendJSON(nil)), sync.OnceValue(func() *Evaluator {
		runners := []runner{e.compile(e.library, value.NewShape("settings").Object(settings))}
		if e.user != nil {
			runners = append(runners, e.userRunner)
		}
		return &Evaluator{runners}
	}))
	return get.(func() *Evaluator)()
}

// A runner evaluates one ruleset.
type runner struct {
	*ruleset
	program *compiler.Program // nil if the rules run on OPA
}

func (e *Engine) compile(rules *ruleset, known value.Value) runner {
	r := runner{ruleset: rules}
	if e.options.Mode != Compiled {
		return r
	}
	plan, err := rules.plan()
	if err == nil {
		r.program, err = plan.Compile(compiler.Options{Known: known, Budget: e.options.Budget})
	}
	if err != nil && e.options.OnFallback != nil {
		e.options.OnFallback(err)
	}
	return r
}

// Evaluate decides one call. It reuses out's memory, and allocates nothing
// more for a plain allow. Any error is a deny.
func (v *Evaluator) Evaluate(input value.Value, out *Verdict) {
	if !v.run(input, out, true) {
		v.run(input, out, false)
	}
	out.conclude()
}

// run reports false if a compiled program left the call to OPA.
func (v *Evaluator) run(input value.Value, out *Verdict, compiled bool) bool {
	out.reset()
	for _, r := range v.runners {
		out.entries = r.entries
		if compiled && r.program != nil {
			if r.program.Run(input, (*sink)(out)) != nil {
				return false
			}
			continue
		}
		out.OnOPA = true
		if err := r.reference.evaluate(input, (*sink)(out)); err != nil {
			out.err = err
			break
		}
	}
	return true
}

// CouldAdmit reports whether one of the user's allow rules could hold for an
// input with the known fields. In doubt, it could.
func (e *Engine) CouldAdmit(known value.Value) bool {
	if e.user == nil {
		return false
	}
	allow := slices.IndexFunc(e.user.entries, func(en entry) bool { return en.effect == Allow })
	if allow < 0 {
		return false
	}
	plan, err := e.user.plan()
	return err != nil || !plan.Empty(allow, compiler.Options{Known: known, Budget: e.options.Budget})
}

// Arguments returns the names that the user's rules read from input.args.
func (e *Engine) Arguments() []string {
	if e.user == nil {
		return nil
	}
	return argumentsRead(e.user.compiled)
}
