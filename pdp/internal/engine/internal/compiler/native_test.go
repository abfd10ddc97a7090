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

var operands = ast.MustParseTerm(`[null, true, false, 0, 1, -7, 1.0, 2.5, 1e2, 2147483647, -2147483649, 9223372036854775807, 9223372036854775808,
	"", "a", "ab", " É ", "a.b", "%s", "%d", "%v%v", "%%", "%", "%5s", "^a", "a*", "(",
	[], ["a"], ["a", "b"], [1], [1.0], ["."], ["a", 1], [["a"]], {}, {"a": 1}, {"a": {"b": false}}, {1: "a"}, set(), {"a"}, {"b", "a"}, {1}]`)

// TestNativesAgreeWithOPA calls each built-in that has a fast form on every
// combination of some awkward operands. An indexed form needs a constant.
func TestNativesAgreeWithOPA(t *testing.T) {
	constants := map[string]int{"strings.any_prefix_match": 0b10, "strings.any_suffix_match": 0b10, "regex.match": 0b01, "glob.match": 0b011}
	for _, name := range slices.Sorted(maps.Keys(natives)) {
		compareBuiltin(t, name, 0)
	}
	constants["internal.member_2"] = 0b10
	for name, mask := range constants {
		compareBuiltin(t, name, mask)
	}
}

// compareBuiltin takes the i-th operand from the data if bit i of constant is set.
func compareBuiltin(t *testing.T, name string, constant int) {
	t.Helper()
	arity := ast.BuiltinMap[name].Decl.Arity()
	refs := make([]string, arity)
	for i := range refs {
		refs[i] = fmt.Sprintf("%s.args[%d]", [2]string{"input", "data"}[constant>>i&1], i)
	}
	compiled := ast.MustCompileModules(map[string]string{"p": fmt.Sprintf("package p\nr := [%s(%s)]", name, strings.Join(refs, ", "))})
	plan, err := NewPlan(compiled, []ast.Ref{ast.MustParseRef("data.p.r")}, value.New(value.KindObject), false)
	if err != nil {
		t.Fatal(err)
	}
	var program *Program
	combine(make([]value.Value, 0, arity), func(args []value.Value) {
		input := value.Object("args", value.Array(args...))
		if program == nil || constant != 0 {
			plan.data = input
			if program, err = plan.Compile(Options{Budget: time.Minute}); err != nil {
				t.Fatal(err)
			}
		}
		var got capture
		err := program.Run(input, value.Value{}, &got)
		want, wantErr := findBuiltin(name).call(newContext(&clock{budget: time.Minute}), args)
		if wantErr != nil && errors.Is(err, ErrUndecided) || err == nil && wantErr == nil && value.Same(value.FromTerm(got.term), value.Array(want)) {
			return
		}
		t.Fatalf("%s%v: got %v (%v), want %v (%v)", name, args, got.term, err, want, wantErr)
	})
}

// combine fills args in every way. A third operand takes fewer values.
func combine(args []value.Value, visit func([]value.Value)) {
	if len(args) == cap(args) {
		visit(args)
		return
	}
	choices := value.FromTerm(operands).Values()
	if len(args) == 2 {
		choices = choices[12:18]
	}
	for _, choice := range choices {
		combine(append(args, choice), visit)
	}
}
