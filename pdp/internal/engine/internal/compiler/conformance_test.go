package compiler

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/storage"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/open-policy-agent/opa/v1/test/cases"
	"github.com/open-policy-agent/opa/v1/test/cases/testdata"
	"github.com/open-policy-agent/opa/v1/topdown"
	"github.com/open-policy-agent/opa/v1/types"
	"github.com/open-policy-agent/opa/v1/util"

	"github.com/interlock/interlock/pdp/internal/value"
)

// One file of OPA's cases expects its harness to provide this built-in.
func init() {
	ast.RegisterBuiltin(&ast.Builtin{Name: "test.sleep", Decl: types.NewFunction(types.Args(types.S), types.Nl), Nondeterministic: true})
	topdown.RegisterBuiltinFunc("test.sleep", func(_ topdown.BuiltinContext, args []*ast.Term, yield func(*ast.Term) error) error {
		pause, err := time.ParseDuration(string(args[0].Value.(ast.String)))
		if err != nil {
			return err
		}
		time.Sleep(pause)
		return yield(ast.NullTerm())
	})
}

// capture keeps the result of a plan's only entry.
type capture struct{ term *ast.Term }

func (c *capture) Result(_ int, v value.Value) { c.term = v.Term() }

// TestOPACases runs OPA's own evaluation cases, from the OPA module. Each runs
// twice: as users' rules are compiled, and with no call of a built-in folded.
func TestOPACases(t *testing.T) {
	outcomes := map[string]int{}
	all := loadCases(t)
	for _, c := range all {
		outcome, err := runCase(c)
		if err != nil {
			t.Errorf("%s: %v", c.Note, err)
		}
		outcomes[outcome]++
	}
	for _, outcome := range slices.Sorted(maps.Keys(outcomes)) {
		t.Logf("%5d %s", outcomes[outcome], outcome)
	}
	if compiled := outcomes[sameResult] + outcomes[sameError]; len(all) < 2400 || compiled*100 < len(all)*97 {
		t.Errorf("%d of %d cases ran compiled, want 97%% of at least 2400", compiled, len(all))
	}
}

func loadCases(t *testing.T) []cases.TestCase {
	t.Helper()
	var all []cases.TestCase
	err := fs.WalkDir(testdata.V1, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(testdata.V1, path)
		if err != nil {
			return err
		}
		var set cases.Set
		err = util.Unmarshal(text, &set)
		all = append(all, set.Cases...)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

const (
	sameResult = "compiled: the expected result"
	sameError  = "compiled: stops where OPA, with strict errors, has an error"
	handedOver = "compiled: stops, and OPA has the answer"
)

var caseEntry = ast.MustParseRef("data.conformance_case.results")

func runCase(c cases.TestCase) (outcome string, err error) {
	compiled, err := compileCase(c)
	if errs, ok := errors.AsType[ast.Errors](err); ok && errs[0].Code == ast.RecursionErr {
		return "refused by OPA as a rule: the query reads all of data", nil
	}
	if err != nil {
		return "", err
	}
	data := map[string]any{}
	if c.Data != nil {
		data = *c.Data
	}
	var input value.Value
	if c.InputTerm != nil {
		input = value.FromTerm(ast.MustParseTerm(*c.InputTerm))
	} else if c.Input != nil {
		input = value.FromTerm(ast.NewTerm(ast.MustInterfaceToValue(*c.Input)))
	}

	plan, err := NewPlan(compiled, []ast.Ref{caseEntry}, value.FromTerm(ast.NewTerm(ast.MustInterfaceToValue(data))), false)
	if err != nil {
		return "falls back: the planner refuses it: " + withoutPlace(err), nil
	}
	for _, keepCalls := range []bool{true, false} {
		program, err := plan.Compile(Options{Budget: time.Minute, keepCalls: keepCalls})
		if err != nil {
			return "falls back: " + withoutPlace(err), nil
		}
		got := capture{ast.ArrayTerm()}
		switch err := program.Run(input, value.Value{}, &got); {
		case errors.Is(err, ErrUndecided):
			outcome = handedOver
			if strictError(compiled, data, input) != nil {
				outcome = sameError
			}
		case err != nil:
			return "", err
		default:
			outcome = sameResult
			if err := errors.Join(strictError(compiled, data, input), checkResults(c, got.term)); err != nil {
				return "", fmt.Errorf("got %v: %w", got.term, err)
			}
		}
	}
	return outcome, nil
}

func withoutPlace(err error) string {
	parts := strings.Split(err.Error(), ": ")
	return parts[len(parts)-1]
}

// compileCase adds a rule that collects the bindings of the case's query.
func compileCase(c cases.TestCase) (*ast.Compiler, error) {
	options := ast.ParserOptions{Capabilities: ast.CapabilitiesForThisVersion(ast.CapabilitiesExperimentalKeywords(c.ExperimentalKeywords))}
	query := ast.MustParseBody(c.Query)
	bindings := ast.NewObject()
	for _, name := range query.Vars(ast.VarVisitorParams{SkipRefCallHead: true, SkipClosures: true}).Diff(ast.ReservedVars).Sorted() {
		if !name.IsWildcard() {
			bindings.Insert(ast.StringTerm(string(name)), ast.NewTerm(name))
		}
	}
	sources := map[string]string{"case.rego": fmt.Sprintf("package conformance_case\nresults := [(%v) |\n%s\n]", bindings, c.Query)}
	for i, source := range c.Modules {
		sources[fmt.Sprintf("test-%d.rego", i)] = source
	}
	return ast.CompileModulesWithOpt(sources, ast.CompileOpts{ParserOptions: options})
}

func strictError(compiled *ast.Compiler, data map[string]any, input value.Value) error {
	ctx, store := context.Background(), inmem.NewFromObject(data)
	_, err := topdown.NewQuery(ast.NewBody(ast.Equality.Expr(ast.VarTerm("x"), ast.NewTerm(caseEntry)))).
		WithCompiler(compiled).WithStore(store).WithTransaction(storage.NewTransactionOrDie(ctx, store)).
		WithInput(input.Term()).WithStrictBuiltinErrors(true).WithIndexing(false).Run(ctx)
	return err
}

// checkResults compares as JSON, as the cases are written, in any order.
func checkResults(c cases.TestCase, results *ast.Term) error {
	if c.WantResult == nil {
		return errors.New("want an error")
	}
	normal := func(rows []any) ast.Set {
		set := ast.NewSet()
		for _, row := range rows {
			bindings := ast.MustInterfaceToValue(row).(ast.Object)
			bindings, _ = bindings.Map(func(name, v *ast.Term) (*ast.Term, *ast.Term, error) {
				if list, ok := v.Value.(*ast.Array); ok && c.SortBindings {
					v = ast.NewTerm(list.Sorted())
				}
				return name, v, nil
			})
			set.Add(ast.NewTerm(bindings))
		}
		return set
	}
	got, err := ast.JSONWithOpt(results.Value, ast.JSONOpt{SortSets: true})
	if err != nil {
		return err
	}
	var rows []any
	for _, row := range *c.WantResult {
		rows = append(rows, row)
	}
	if want := normal(rows); want.Compare(normal(got.([]any))) != 0 {
		return fmt.Errorf("want %v", want)
	}
	return nil
}
