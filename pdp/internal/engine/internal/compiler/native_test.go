package compiler

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/interlock/interlock/pdp/internal/value"
)

// TestNativesAgreeWithOPA calls each built-in that has a fast form on every
// combination of some awkward operands. An indexed form needs a constant.
func TestNativesAgreeWithOPA(t *testing.T) {
	constants := map[string][]int{
		"strings.any_prefix_match": {0b10}, "strings.any_suffix_match": {0b10}, "internal.member_2": {0b10},
		"glob.match": {0b010, 0b011}, "net.cidr_contains": {0b01}, "net.cidr_intersects": {0b01}, "startswith": {0b10}, "endswith": {0b10},
	}
	for name, use := range patternUses {
		constants[name] = []int{0, 1 << use.expression}
	}
	for name := range natives {
		constants[name] = append(constants[name], 0)
	}
	for _, name := range slices.Sorted(maps.Keys(constants)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, mask := range constants[name] {
				compareBuiltin(t, name, mask)
			}
		})
	}
}

// compareBuiltin takes the i-th operand from the data if bit i of constant is set.
func compareBuiltin(t *testing.T, name string, constant int) {
	t.Helper()
	refs := make([]string, ast.BuiltinMap[name].Decl.Arity())
	for i := range refs {
		refs[i] = fmt.Sprintf("%s.args[%d]", [2]string{"input", "data"}[constant>>i&1], i)
	}
	source := fmt.Sprintf("package p\nr := [x | %s(%s, x)]", name, strings.Join(refs, ", "))
	compiled := ast.NewCompiler()
	compiled.Compile(map[string]*ast.Module{"p": ast.MustParseModuleWithOpts(source, ast.ParserOptions{RegoVersion: ast.RegoV0})})
	if compiled.Failed() {
		t.Fatal(compiled.Errors)
	}
	plan, err := NewPlan(compiled, []ast.Ref{ast.MustParseRef("data.p.r")}, value.New(value.KindObject), false)
	if err != nil {
		t.Fatal(err)
	}
	programs, opa := map[[4]value.Value]*Program{}, findBuiltin(name)
	for _, choices := range operandsFor(name, len(refs)) {
		combine(nil, choices, func(args []value.Value) {
			input := value.Object("args", value.Array(args...))
			var known [4]value.Value
			for i, arg := range args {
				if constant>>i&1 == 1 {
					known[i] = arg
				}
			}
			if programs[known] == nil {
				plan.data = input
				if programs[known], err = plan.Compile(Options{Budget: time.Minute}); err != nil {
					t.Fatal(err)
				}
			}
			want, wantErr := results(opa, args)
			got := capture{ast.ArrayTerm()}
			err := programs[known].Run(input, value.Value{}, &got)
			if wantErr != nil && errors.Is(err, ErrUndecided) || err == nil && wantErr == nil && value.Same(value.FromTerm(got.term), want) {
				return
			}
			t.Fatalf("%s%v: got %v (%v), want %v (%v)", name, args, got.term, err, want, wantErr)
		})
	}
}

// results returns an array of all that OPA's built-in gives.
func results(b *builtin, args []value.Value) (value.Value, error) {
	result, err := b.call(newContext(&clock{budget: time.Minute}), args)
	switch {
	case b.relation:
		return result, err
	case result.Defined():
		return value.Array(result), err
	default:
		return value.Array(), err
	}
}

// combine adds to args one of each list of choices, in every way.
func combine(args []value.Value, choices [][]value.Value, visit func([]value.Value)) {
	if len(choices) == 0 {
		visit(args)
		return
	}
	for _, choice := range choices[0] {
		combine(append(args, choice), choices[1:], visit)
	}
}
