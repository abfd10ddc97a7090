package engine

import (
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/interlock/interlock/pdp/internal/engine/internal/compiler"
	"github.com/interlock/interlock/pdp/internal/value"
)

// A ruleset is modules that OPA has checked, and the sets in them that decide.
// The library and the user's Rego are separate rulesets, so neither can add to
// or replace the other's rules.
type ruleset struct {
	compiled  *checked
	entries   []entry
	plan      func() (*compiler.Plan, error)
	reference *reference
	// hasLiveData must be set before the first use.
	hasLiveData bool
}

func (r *ruleset) isUsers() bool { return len(r.entries) > 0 && r.entries[0].isUsers }

// An entry is one set that takes effect, such as deny or remember.
type entry struct {
	ref     ast.Ref
	effect  Effect
	isUsers bool
}

// checked is modules that OPA has accepted. Preparing a query changes OPA's
// compiler, so that takes the lock.
type checked struct {
	*ast.Compiler
	sync.Mutex
}

func newRuleset(compiled *checked, entries []entry, data value.Value, options Options) *ruleset {
	refs := make([]ast.Ref, len(entries))
	for i, e := range entries {
		refs[i] = e.ref
	}
	r := &ruleset{compiled: compiled, entries: entries, reference: newReference(compiled, refs, data, options)}
	r.plan = sync.OnceValues(func() (*compiler.Plan, error) {
		compiled.Lock()
		defer compiled.Unlock()
		return compiler.NewPlan(compiled.Compiler, refs, data, r.hasLiveData)
	})
	return r
}

// findEntries returns those of a package's sets that have rules.
func findEntries(compiled *checked, pkg ast.Ref, effects ...Effect) []entry {
	var entries []entry
	for _, effect := range effects {
		ref := pkg.Append(ast.StringTerm(effect.String()))
		if rules := compiled.GetRulesWithPrefix(ref); len(rules) > 0 && (effect < remember || isSet(rules[0], pkg)) {
			entries = append(entries, entry{ref: ref, effect: effect})
		}
	}
	return entries
}

// impure reports whether a built-in reaches the network, the clock or
// randomness. OPA does not flag the two that verify certificates against the
// clock.
func impure(b *ast.Builtin) bool {
	return b.Nondeterministic || strings.HasPrefix(b.Name, "crypto.x509.parse_and_verify_certificates")
}

// userCapabilities has the impure built-ins too, since a rule that no decision reaches
// may call them. Even in a test, they can reach no host.
var userCapabilities = sync.OnceValue(func() *ast.Capabilities {
	c := ast.CapabilitiesForThisVersion()
	c.AllowNet = []string{}
	return c
})

var capabilities = sync.OnceValue(func() *ast.Capabilities {
	c := *userCapabilities()
	c.Builtins = slices.DeleteFunc(slices.Clone(c.Builtins), impure)
	return &c
})

func newCompiler(options Options) *ast.Compiler {
	c := ast.NewCompiler().WithCapabilities(capabilities())
	if options.Mode != Baseline {
		// This index runs a comprehension for keys that nothing asked about, and
		// so meets errors that the rule as written does not have.
		c = c.WithSkipStages(ast.StageBuildComprehensionIndices)
	}
	return c
}

func newUserCompiler(options Options) *ast.Compiler {
	c := newCompiler(options).WithCapabilities(userCapabilities())
	if options.Mode == Baseline {
		return c
	}
	return withFreeOutputs(c)
}

// TestCompiler returns a compiler for running the user's tests on OPA.
func TestCompiler() *ast.Compiler {
	return withFreeOutputs(ast.NewCompiler().WithCapabilities(userCapabilities()).WithEnablePrintStatements(true))
}

// Parse returns the modules by their names.
func Parse(files ...File) (map[string]*ast.Module, error) {
	modules := map[string]*ast.Module{}
	for _, file := range files {
		options := ast.ParserOptions{Capabilities: userCapabilities()}
		if file.V0 {
			options = ast.ParserOptions{RegoVersion: ast.RegoV0}
		}
		module, err := ast.ParseModuleWithOpts(file.Name, file.Text, options)
		if err != nil {
			return nil, explain(err)
		}
		modules[file.Name] = module
	}
	return modules, nil
}

func check(c *ast.Compiler, modules map[string]*ast.Module) (*checked, error) {
	c.Compile(modules)
	if c.Failed() {
		return nil, explain(c.Errors)
	}
	return &checked{Compiler: c}, nil
}

// explain gives each of OPA's errors a line of its own that starts with its location.
func explain(err error) error {
	list, ok := errors.AsType[ast.Errors](err)
	if !ok {
		return err
	}
	explained := make([]error, len(list))
	for i, e := range list {
		explained[i] = e
	}
	return errors.Join(explained...)
}
