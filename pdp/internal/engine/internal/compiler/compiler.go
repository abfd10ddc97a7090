// Package compiler turns OPA's intermediate representation (IR) of a policy
// into Go functions.
//
// [NewPlan] gets the IR from OPA's planner. [Plan.Compile] then works in three
// steps: it lowers the IR to instructions while evaluating everything that
// depends on known values only, prunes the instructions that no longer matter,
// and links the rest into nodes that a machine runs.
//
// A program evaluates everything that OPA would, and sometimes more, because
// OPA can stop a rule at its first result. So a run without an error has OPA's
// answer, while an error may be one that OPA never meets. A program therefore
// does not judge errors: it stops with [ErrUndecided], and its caller asks OPA.
package compiler

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/ir"

	"github.com/interlock/interlock/pdp/internal/value"
)

// ErrUndecided means that a run met an error, or a case in which OPA's answer
// depends on its order of evaluation.
var ErrUndecided = errors.New("left to OPA")

// ErrBudget means that compiling or running took longer than allowed.
var ErrBudget = errors.New("out of time")

// A Plan is the IR of some rules, with the data that they read. It is safe for
// concurrent use.
type Plan struct {
	policy  *ir.Policy
	funcs   map[string]*function
	entries []*function
	strings []value.Value
	// paths holds those of the rules, as far as they are constant.
	paths []ast.Ref
	data  value.Value
	// hasLiveData says that each run is given the data, with more in it.
	hasLiveData bool
	indexes     sync.Map // indexKey to an index that all programs share
}

// NewPlan plans the rules at the given references.
func NewPlan(compiled *ast.Compiler, entries []ast.Ref, data value.Value, hasLiveData bool) (*Plan, error) {
	policy, err := planRules(compiled, entries)
	if err != nil {
		return nil, err
	}
	p := &Plan{policy: policy, funcs: map[string]*function{}, data: value.AsData(data), hasLiveData: hasLiveData}
	for _, s := range policy.Static.Strings {
		p.strings = append(p.strings, value.String(s.Value))
	}
	for _, f := range policy.Funcs.Funcs {
		p.funcs[f.Name] = newFunction(f)
	}
	for _, name := range slices.Sorted(maps.Keys(compiled.Modules)) {
		for _, rule := range compiled.Modules[name].Rules {
			p.paths = append(p.paths, rule.Ref().GroundPrefix())
		}
	}
	for _, entry := range entries {
		f := p.funcs["g0."+entry.String()]
		if f == nil {
			return nil, fmt.Errorf("%v is not a rule of its own", entry)
		}
		p.entries = append(p.entries, f)
	}
	return p, nil
}

// A Part is the value at one place in the input.
type Part struct {
	Path  []string
	Value value.Value
}

// Fields returns the fields of an object, as parts of the input below a path.
func Fields(object value.Value, path ...string) []Part {
	parts := make([]Part, object.Len())
	for i, key := range object.Keys() {
		parts[i] = Part{append(slices.Clip(path), key.Str()), object.Values()[i]}
	}
	return parts
}

// Options says what Compile may assume.
type Options struct {
	// Known holds the parts of the input that are the same in every run.
	Known []Part
	// Lazy, if set, is the path of a part of the input that may be [value.Partial].
	Lazy []string
	// Budget is the time allowed for compiling, and again for each run.
	Budget time.Duration

	keepCalls bool // do not fold built-ins, so that tests reach their run-time forms
}

// Compile specialises the plan and compiles it. An error says why the rules
// must run on OPA instead.
func (p *Plan) Compile(options Options) (_ *Program, err error) {
	defer catch(&err)
	u := newUnit(p, options)
	entries := u.entries()
	lists := scannedTwice(entries)
	program := link(u, entries)
	program.single = u.singleForm(lists)
	return program, nil
}

// Empty reports whether the i-th entry is sure to be an empty collection,
// whatever the fields of the input that are not known.
func (p *Plan) Empty(i int, options Options) bool {
	var err error
	defer catch(&err)
	result := newUnit(p, options).entry(p.entries[i]).constant
	return result.IsCollection() && result.Len() == 0
}

// A stop unwinds a compilation or a run. Stops are rare, and checking for one
// after every step would slow the runs that have none.
type stop struct{ err error }

func catch(err *error) {
	switch cause := recover().(type) {
	case nil:
	case stop:
		*err = cause.err
	default:
		*err = fmt.Errorf("panic: %v", cause)
	}
}

// unsupported ends the compilation, naming the place in the policy.
func (p *Plan) unsupported(stmt ir.Stmt, what string) {
	at := stmt.GetLocation()
	if at.File < len(p.policy.Static.Files) && at.Row > 0 {
		what = fmt.Sprintf("%s:%d: %s", p.policy.Static.Files[at.File].Value, at.Row, what)
	}
	panic(stop{errors.New(what)})
}
