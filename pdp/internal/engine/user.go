package engine

import (
	"errors"
	"fmt"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/interlock/interlock/pdp/internal/analysis"
	"github.com/interlock/interlock/pdp/internal/value"
)

// userPackages holds the package of the user's rules for each stage.
var userPackages = [len(stageNames)]ast.Ref{
	Tool:   ast.MustParseRef("data.interlock"),
	Input:  ast.MustParseRef("data.interlock.input"),
	Output: ast.MustParseRef("data.interlock.output"),

	Resource: ast.MustParseRef("data.interlock.resource"),
	Prompt:   ast.MustParseRef("data.interlock.prompt"),
}

// reserved holds names that would look as if they had an effect.
var reserved = []ast.Ref{
	ast.MustParseRef("data.interlock_lib"),
	ast.MustParseRef("data.interlock_config"),
	ast.MustParseRef("data.interlock_main"),
	ast.MustParseRef("data.interlock_build"),
}

// setsOf returns the user's sets that take effect at a stage. Only tool calls need to be admitted.
func setsOf(at Stage) []Effect {
	switch at {
	case Tool:
		return []Effect{Deny, Ask, Allow, obligation, label, remember, forget, spend}
	case Output:
		return []Effect{Deny, Ask, obligation, label, remember, forget, spend}
	default:
		return []Effect{Deny, Ask, label, remember, forget, spend}
	}
}

// userRules is the user's Rego, once it is checked. The stages share its modules.
type userRules struct {
	compiled *checked
	data     value.Value
	live     []string // the names of the rest of the data
	entries  [len(stageNames)][]entry
	// reachable holds the rules that a decision can depend on.
	reachable map[*ast.Rule]bool
	flow      *analysis.Flow
}

// loadUser returns nil if the policy has no Rego.
func loadUser(policy Policy, options Options) (*userRules, error) {
	if len(policy.Modules) == 0 {
		return nil, nil
	}
	u, err := compileUser(policy, options)
	if err != nil {
		return nil, err
	}
	u.reachable = analysis.Reachable(u.compiled.Compiler, u.roots())
	u.flow = analysis.NewFlow(u.compiled.Compiler, u.data, u.live)
	if err := u.checkRules(policy.Kinds); err != nil {
		return nil, err
	}
	if len(u.reachable) == 0 {
		return nil, fmt.Errorf("%v: no deny, ask or allow rule is in package interlock, interlock.input or interlock.output, "+
			"nor in interlock.resource or interlock.prompt, so this Rego would decide nothing", u.compiled.Modules[policy.Modules[0].Name].Package.Location)
	}
	return u, nil
}

func compileUser(policy Policy, options Options) (*userRules, error) {
	u := &userRules{data: policy.Data, live: policy.Live}
	if !u.data.Defined() {
		u.data = value.New(value.KindObject)
	}
	if len(u.live) > 0 { // each call's document shares its parts
		u.data = value.AsData(u.data)
	}
	modules, err := Parse(policy.Modules...)
	if err != nil {
		return nil, err
	}
	for _, file := range policy.Modules {
		for _, rule := range modules[file.Name].Rules {
			if err := checkHead(rule); err != nil {
				return nil, fmt.Errorf("%v: %w", rule.Location, err)
			}
		}
	}
	return u, u.compile(modules, options)
}

// compile takes one pass if all rules fit the input of the tool gate, as most do.
func (u *userRules) compile(modules map[string]*ast.Module, options Options) (err error) {
	names := schemasOf(modules)
	newCompiler := func() *ast.Compiler { return newUserCompiler(options).WithPathConflictsCheck(u.isOccupied) }
	if len(names) == 1 {
		schemas, err := inputSchema(names...)
		if err != nil {
			return err
		}
		u.compiled, _ = check(newCompiler().WithSchemas(schemas), modules) // the passes below find any error again
	}
	fits := u.compiled != nil
	if !fits {
		if u.compiled, err = check(newCompiler(), modules); err != nil {
			return err
		}
	}
	for at, pkg := range userPackages {
		u.entries[at] = findEntries(u.compiled, pkg, setsOf(Stage(at))...)
		for i := range u.entries[at] {
			u.entries[at][i].isUsers = true
		}
	}
	if fits {
		return nil
	}
	return u.checkInputs(modules, names, options)
}

// rules returns those of one stage's sets, or of some of them.
func (u *userRules) rules(at Stage, only ...Effect) (rules []*ast.Rule) {
	for _, e := range u.entries[at] {
		if only == nil || slices.Contains(only, e.effect) {
			rules = append(rules, u.compiled.GetRulesExact(e.ref)...)
		}
	}
	return rules
}

func (u *userRules) roots() (rules []*ast.Rule) {
	for at := range u.entries {
		rules = append(rules, u.rules(Stage(at))...)
	}
	return rules
}

// checkRules returns every reason why a rule would not do what it seems to.
func (u *userRules) checkRules(kinds []string) error {
	var errs []error
	provided := u.providedData()
	for _, rule := range analysis.Rules(u.compiled.Compiler) {
		if !u.reachable[rule] {
			errs = append(errs, u.checkUnreachable(rule))
			continue
		}
		errs = append(errs, checkBuiltins(rule), u.checkData(rule, provided), u.checkElement(rule, kinds))
	}
	return errors.Join(errs...)
}

// checkBuiltins refuses those that reach the network, the clock or randomness.
func checkBuiltins(rule *ast.Rule) (err error) {
	ast.WalkExprs(rule, func(expr *ast.Expr) bool {
		var names []ast.Value
		if expr.IsCall() {
			names = append(names, expr.Operator())
		}
		for _, with := range expr.With {
			names = append(names, with.Value.Value)
		}
		for _, name := range names {
			if b := ast.BuiltinMap[name.String()]; b != nil && impure(b) {
				err = errors.Join(err, fmt.Errorf("%v: %s is refused: it depends on the network, the clock or chance, "+
					"and a decision must not (the time is input.now)", expr.Location, b.Name))
			}
		}
		return false
	})
	return err
}

// isOccupied reports whether the data leaves no room for a rule at a path.
func (u *userRules) isOccupied(path []string) (bool, error) {
	at := u.data
	for _, name := range path {
		if at.Kind() != value.KindObject {
			break
		}
		at = at.Field(name)
	}
	return at.Defined() || len(path) > 0 && slices.Contains(u.live, path[0]), nil
}
