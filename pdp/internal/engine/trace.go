package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/format"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/open-policy-agent/opa/v1/topdown"

	"github.com/interlock/interlock/pdp/internal/value"
)

// A Firing is a rule that held, whether or not it won.
type Firing struct {
	// Set is the name of its set, such as deny or remember.
	Set     string
	Element value.Value
	// Location is the rule's file and line.
	Location  string
	InLibrary bool
}

type tracer struct {
	entries []entry
	fired   []Firing
}

func (*tracer) Enabled() bool               { return true }
func (*tracer) Config() topdown.TraceConfig { return topdown.TraceConfig{} }

func (t *tracer) TraceEvent(event topdown.Event) {
	rule, ok := event.Node.(*ast.Rule)
	if !ok || event.Op != topdown.ExitOp || rule.Head.Key == nil {
		return
	}
	at := slices.IndexFunc(t.entries, func(e entry) bool { return e.ref.Equal(rule.Module.Package.Path.Extend(rule.Head.Ref())) })
	if at < 0 {
		return
	}
	f := Firing{
		Set: t.entries[at].effect.String(), Element: value.FromTerm(event.Plug(rule.Head.Key)),
		Location: fmt.Sprintf("%s:%d", rule.Location.File, rule.Location.Row), InLibrary: !t.entries[at].ref.HasPrefix(userPackages[Tool]),
	}
	if !slices.ContainsFunc(t.fired, func(other Firing) bool { return other.Location == f.Location && value.Equal(other.Element, f.Element) }) {
		t.fired = append(t.fired, f)
	}
}

// Trace runs the rules on OPA, and returns those that held. A ruleset that fails adds
// those from before its error, which the verdict has.
func (v *Evaluator) Trace(input, data value.Value) []Firing {
	var t tracer
	call := newOPACall(input, data)
	for _, r := range v.runners {
		query, err := r.reference.query()
		if err != nil {
			continue
		}
		t.entries = r.entries
		ctx, cancel := context.WithTimeout(call.context(r.isUsers()), 10*r.reference.budget)
		_, _ = query.Eval(ctx, rego.EvalParsedInput(call.input), rego.EvalRuleIndexing(false), rego.EvalQueryTracer(&t))
		cancel()
	}
	return t.fired
}

// Specialised returns the library as OPA's partial evaluation leaves it for an input's
// settings. It is for reading: the compiler does the same on OPA's plan, and exactly.
func (v *Evaluator) Specialised(input, config value.Value) (string, error) {
	if v.err != nil {
		return "", v.err
	}
	var unknowns []string
	for _, key := range input.Keys() {
		if !key.Is("settings") {
			unknowns = append(unknowns, "input."+key.Str())
		}
	}
	library := v.runners[0]
	library.compiled.Lock()
	defer library.compiled.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	var text strings.Builder
	for _, e := range library.entries {
		residual, err := rego.New(
			rego.Compiler(library.compiled.Compiler), rego.Query(e.ref.String()+"[found]"), rego.Unknowns(unknowns),
			rego.Store(inmem.NewFromASTObject(libraryData(config).Term().Value.(ast.Object))),
			rego.ParsedInput(ast.NewObject(ast.Item(ast.StringTerm("settings"), input.Field("settings").Term()))),
		).Partial(ctx)
		if err != nil {
			return "", err
		}
		for _, body := range residual.Queries {
			head := ast.NewHead(ast.Var(e.effect.String()), ast.VarTerm("found"))
			rule, err := format.AstWithOpts(&ast.Rule{Head: head, Body: body}, format.Opts{IgnoreLocations: true, RegoVersion: ast.RegoV1})
			if err != nil {
				return "", err
			}
			fmt.Fprintf(&text, "# %v\n%s\n", e.ref, rule)
		}
		for _, module := range residual.Support {
			if support := module.String() + "\n\n"; !strings.Contains(text.String(), support) {
				text.WriteString(support)
			}
		}
	}
	return text.String(), nil
}
