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

// prepared returns a function that runs a query at OPA's fastest: on parsed input,
// with the index and the pattern cache, and with the result left as a term.
func prepared(w *workload, options []func(*rego.Rego), prepare ...rego.PrepareOption) func(i int) *ast.Term {
	ctx := context.Background()
	options = append(options, rego.GenerateJSON(func(term *ast.Term, _ *rego.EvalContext) (any, error) { return term, nil }))
	query := must(rego.New(options...).PrepareForEval(ctx, prepare...))
	patterns := cache.NewInterQueryValueCache(ctx, must(cache.ParseCachingConfig(nil)))
	never := topdown.NewCancel() // spares each evaluation a goroutine
	inputs := make([][]rego.EvalOption, len(w.calls))
	for i := range inputs {
		inputs[i] = []rego.EvalOption{
			rego.EvalParsedInput(must(ast.ValueFromReader(bytes.NewReader(w.compiled.Input(i))))),
			rego.EvalInterQueryBuiltinValueCache(patterns), rego.EvalExternalCancel(never),
			rego.EvalGenerateJSON(func(term *ast.Term, _ *rego.EvalContext) (any, error) { return term, nil }),
		}
	}
	return func(i int) *ast.Term { return must(query.Eval(ctx, inputs[i]...))[0].Expressions[0].Value.(*ast.Term) }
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
