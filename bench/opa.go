package main

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
	"github.com/open-policy-agent/opa/v1/topdown"
	"github.com/open-policy-agent/opa/v1/topdown/cache"

	"github.com/interlock/interlock/policies"
)

// modules returns all the Rego that decides the workload's calls, by file name.
func (w *workload) modules() map[string]string {
	modules := map[string]string{"findings.rego": w.peerPolicy("findings.rego")}
	for _, name := range must(fs.Glob(policies.FS, "*/*.rego")) {
		if !strings.HasSuffix(name, "_test.rego") {
			modules[name] = string(must(policies.FS.ReadFile(name)))
		}
	}
	for _, path := range w.ownRego() {
		modules[filepath.Base(path)] = string(must(os.ReadFile(path)))
	}
	return modules
}

func (w *workload) data() string { return `{"interlock_config":` + string(w.compiled.Config()) + `}` }

func asTerm(term *ast.Term, _ *rego.EvalContext) (any, error) { return term, nil }

// fastest returns a function that runs a query at OPA's fastest: with the index
// and the pattern cache, and with the results left as terms.
func fastest(options []func(*rego.Rego), prepare ...rego.PrepareOption) func(input ast.Value) []*rego.ExpressionValue {
	ctx := context.Background()
	query := must(rego.New(append(options, rego.GenerateJSON(asTerm))...).PrepareForEval(ctx, prepare...))
	patterns := rego.EvalInterQueryBuiltinValueCache(cache.NewInterQueryValueCache(ctx, must(cache.ParseCachingConfig(nil))))
	never := rego.EvalExternalCancel(topdown.NewCancel()) // spares each evaluation a goroutine
	terms := rego.EvalGenerateJSON(asTerm)
	return func(input ast.Value) []*rego.ExpressionValue {
		return must(query.Eval(ctx, rego.EvalParsedInput(input), patterns, never, terms))[0].Expressions
	}
}

func parseInput(text []byte) ast.Value { return must(ast.ValueFromReader(bytes.NewReader(text))) }

// prepared runs a query on the parsed input of the i-th call.
func prepared(w *workload, options []func(*rego.Rego), prepare ...rego.PrepareOption) func(i int) *ast.Term {
	evaluate := fastest(options, prepare...)
	inputs := make([]ast.Value, len(w.calls))
	for i := range inputs {
		inputs[i] = parseInput(w.compiled.Input(i))
	}
	return func(i int) *ast.Term { return evaluate(inputs[i])[0].Value.(*ast.Term) }
}

// partialPeer is the same policy after OPA's partial evaluation, with the
// configuration and the tool's settings known, as they are to our compiler.
func partialPeer(w *workload) peer {
	options := []func(*rego.Rego){
		rego.Query("data.peers.findings"),
		rego.Store(inmem.NewFromASTObject(ast.MustParseTerm(w.data()).Value.(ast.Object))),
		rego.Input(object{"settings": w.input(0)["settings"]}),
		rego.Unknowns([]string{"input.tool", "input.args", "input.facts", "input.principal"}),
	}
	for name, text := range w.modules() {
		options = append(options, rego.Module(name, text))
	}
	evaluate := prepared(w, options, rego.WithPartialEval())
	return func(i int) string {
		var best winner
		for _, pair := range evaluate(i).Value.(ast.Set).Slice() {
			effect, finding := pair.Value.(*ast.Array).Elem(0), pair.Value.(*ast.Array).Elem(1)
			best.consider(string(effect.Value.(ast.String)), string(finding.Get(ruleKey).Value.(ast.String)))
		}
		return best.rule
	}
}

var ruleKey = ast.StringTerm("rule")

// minimalPeer is Rego written for the one workload, as a first-match chain.
func minimalPeer(w *workload) peer {
	evaluate := prepared(w, []func(*rego.Rego){rego.Query("data.peers." + w.name + ".rule"), rego.Module("peer.rego", w.peerPolicy(w.name+".rego"))})
	return func(i int) string { return string(evaluate(i).Value.(ast.String)) }
}

// A winner finds the deciding rule among the findings of these workloads.
type winner struct {
	rank int
	rule string
}

func (w *winner) consider(effect, rule string) {
	rank := 1 + slices.Index([]string{"otherwise", "allow", "ask", "deny"}, effect)
	if rank > w.rank || rank == w.rank && rule < w.rule {
		*w = winner{rank, rule}
	}
}
