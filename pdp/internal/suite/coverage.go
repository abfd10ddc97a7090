package suite

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/cover"
	"github.com/open-policy-agent/opa/v1/rego"

	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/gate"
	"github.com/interlock/interlock/pdp/internal/value"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// A Coverage has the fields of authoring.Coverage.
type Coverage struct {
	File, Unit     string
	Reached, Total int
	Missed         []int
}

type coverage struct {
	lines   *cover.Cover
	modules map[string]*ast.Module
	queries map[string]rego.PreparedEvalQuery // by stage
	entries map[string]bool                   // the keys of those that a call has met
}

// Measure has the tests that follow count toward [Suite.Coverage].
func (s *Suite) Measure(ctx context.Context) error {
	modules, store, err := s.parse()
	if err != nil {
		return err
	}
	compiler := ast.NewCompiler()
	compiler.Compile(modules)
	if compiler.Failed() {
		return compiler.Errors
	}
	c := &coverage{cover.New(), modules, map[string]rego.PreparedEvalQuery{}, map[string]bool{}}
	for _, stage := range []string{"tool", "input", "output", pb.KindResource, pb.KindPrompt} {
		var query []string
		for _, set := range []string{"deny", "ask", "allow", "obligation", "label", "remember", "forget", "spend"} {
			if ref := strings.TrimSuffix("data.interlock."+stage, ".tool") + "." + set; slices.ContainsFunc(compiler.GetRulesExact(ast.MustParseRef(ref)), isSet) {
				query = append(query, ref)
			}
		}
		if query != nil {
			if c.queries[stage], err = rego.New(rego.Compiler(compiler), rego.Store(engine.LiveStore(store)), rego.Query(strings.Join(query, ";"))).PrepareForEval(ctx); err != nil {
				return err
			}
		}
	}
	s.coverage = c
	return nil
}

func isSet(rule *ast.Rule) bool { return rule.Head.RuleKind() == ast.MultiValue }

// observer runs a call's input through OPA as well, since compiled rules have no lines.
func (s *Suite) observer(ctx context.Context, call *pb.DecideRequest) gate.Observer {
	c := s.coverage
	if c == nil {
		return nil
	}
	stage := cmp.Or(call.GetStage(), "tool")
	if call.GetKind() != pb.KindResource && call.GetKind() != pb.KindPrompt && call.GetTool() != "" {
		for _, e := range s.Policy.EntriesFor(call.GetServer(), call.GetTool()) {
			c.entries[e.Key] = true
		}
	} else if stage == "tool" {
		stage = call.GetKind()
	}
	return func(_ *engine.Evaluator, input, data value.Value) {
		if query, hasRules := c.queries[stage]; hasRules {
			limited, cancel := context.WithTimeout(engine.WithData(ctx, data), 10*time.Second)
			defer cancel()
			// The decision shows any error.
			_, _ = query.Eval(limited, rego.EvalParsedInput(input.Term().Value), rego.EvalQueryTracer(c.lines), rego.EvalRuleIndexing(false))
		}
	}
}

// Coverage returns that of the entries under tools, and of each file of Rego that is no test.
func (s *Suite) Coverage() (all []Coverage) {
	c := s.coverage
	if entries := s.Policy.Entries(); len(entries) > 0 {
		file := Coverage{File: s.files.SettingsName(), Unit: "entries", Total: len(entries)}
		for _, e := range entries {
			if c.entries[e.Key] {
				file.Reached++
			} else {
				file.Missed = append(file.Missed, e.Line)
			}
		}
		file.Missed = slices.Compact(file.Missed)
		all = append(all, file)
	}
	report := c.lines.Report(c.modules)
	for _, name := range slices.Sorted(maps.Keys(c.modules)) {
		if strings.HasSuffix(name, "_test.rego") {
			continue
		}
		missed := rows(report.Files[name].NotCovered)
		reached := slices.DeleteFunc(rows(report.Files[name].Covered), func(row int) bool { return slices.Contains(missed, row) })
		all = append(all, Coverage{File: name, Unit: "lines", Reached: len(reached), Total: len(reached) + len(missed), Missed: missed})
	}
	return all
}

// rows returns the line on which each range starts.
func rows(ranges []cover.Range) (rows []int) {
	for _, r := range ranges {
		rows = append(rows, r.Start.Row)
	}
	return slices.Compact(slices.Sorted(slices.Values(rows)))
}
