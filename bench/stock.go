package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/rego"
	"github.com/open-policy-agent/opa/v1/storage/inmem"
)

const nameStock = "OPA on the user's Rego"

// A stockOPA is OPA as a user would run it on the same Rego and data, without our rule library.
// Its input has only the fields that the Rego names, and of the memory only what the call reads.
type stockOPA struct {
	w        *workload
	sets     []string // those of package interlock that have rules
	evaluate func(ast.Value) []*rego.ExpressionValue
	texts    [][]byte
	inputs   []ast.Value
}

func newStockOPA(w *workload) *stockOPA {
	o, modules := &stockOPA{w: w}, map[string]string{}
	for _, path := range w.ownRego() {
		modules[path] = string(must(os.ReadFile(path)))
	}
	compiled := ast.MustCompileModules(modules)
	var query []string
	for _, set := range []string{"deny", "ask", "allow", "obligation", "label", "remember", "forget", "spend"} {
		if ref := "data.interlock." + set; len(compiled.GetRulesExact(ast.MustParseRef(ref))) > 0 {
			o.sets, query = append(o.sets, set), append(query, ref)
		}
	}
	options := []func(*rego.Rego){rego.Compiler(compiled), rego.Query(strings.Join(query, "; "))}
	if data, err := os.ReadFile(filepath.Join(w.dir, "data.json")); err == nil {
		options = append(options, rego.Store(inmem.NewFromASTObject(parseInput(data).(ast.Object))))
	}
	o.evaluate = fastest(options)

	source := strings.Join(slices.Collect(maps.Values(modules)), "\n")
	for i := range w.calls {
		var fields map[string]json.RawMessage
		must(0, json.Unmarshal(w.compiled.Input(i), &fields))
		maps.DeleteFunc(fields, func(name string, _ json.RawMessage) bool { return !strings.Contains(source, "input."+name) })
		o.texts = append(o.texts, must(json.Marshal(fields)))
		o.inputs = append(o.inputs, parseInput(o.texts[i]))
	}
	return o
}

func (o *stockOPA) onParsed(i int) { o.evaluate(o.inputs[i]) }

func (o *stockOPA) onJSON(i int) { o.evaluate(parseInput(o.texts[i])) }

type finding struct{ rule, reason string }

const byDefault = "tool.default"

// findings returns those that decide the i-th call, sorted. A call that no rule allows is left to the default.
func (o *stockOPA) findings(i int) (effect string, findings []finding) {
	sets := map[string][]any{}
	for at, result := range o.evaluate(o.inputs[i]) {
		sets[o.sets[at]] = must(ast.JSON(result.Value.(*ast.Term).Value)).([]any)
	}
	switch {
	case len(sets["deny"]) > 0:
		effect = "deny"
	case len(sets["allow"]) == 0:
		return "deny", []finding{{rule: byDefault}}
	case len(sets["ask"]) > 0:
		effect = "ask"
	default:
		effect = "allow"
	}
	for _, element := range sets[effect] {
		if text, isText := element.(string); isText {
			element = object{"rule": "rego." + effect, "reason": text}
		}
		reason, _ := element.(object)["reason"].(string)
		findings = append(findings, finding{element.(object)["rule"].(string), reason})
	}
	slices.SortFunc(findings, func(a, b finding) int { return cmp.Or(cmp.Compare(a.rule, b.rule), cmp.Compare(a.reason, b.reason)) })
	return effect, findings
}

// agrees checks that OPA decides every call by our rule. Where no state changes, it
// also checks the effect, the other rules and the reason of a whole decision.
func (o *stockOPA) agrees() error {
	err := agree(o.w, nameStock, func(i int) string {
		_, findings := o.findings(i)
		if ours := o.w.compiled.Evaluate(i).Rule; findings[0].rule == byDefault && ours == "tool.auto" { // the settings admit the tool
			return ours
		}
		return findings[0].rule
	})
	if err != nil || o.w.hasState {
		return err
	}
	for i, call := range o.w.calls {
		effect, findings := o.findings(i)
		var rules []string
		for _, f := range findings {
			rules = append(rules, f.rule)
		}
		d := o.w.compiled.Decide(i)
		if d.Effect != effect || !slices.Equal(d.Rules, slices.Compact(rules)) || d.Rule != byDefault && d.Reason != findings[0].reason {
			return fmt.Errorf("%s: OPA says %s %q where we say %v, on %v", o.w.name, effect, findings, d, call)
		}
	}
	return nil
}
