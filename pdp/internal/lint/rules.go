package lint

import (
	"fmt"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/interlock/interlock/pdp/internal/analysis"
)

var (
	toolRef = ast.MustParseRef("input.tool")
	argsRef = ast.MustParseRef("input.args")
)

func setRef(set string) ast.Ref { return ast.MustParseRef("data.interlock." + set) }

// A mention is a tool's name or the steps to an argument, at a location in a rule.
type mention struct {
	steps []string
	at    *ast.Location
}

func (m mention) is(other mention) bool { return slices.Equal(m.steps, other.steps) }

// A summary is what one body says of tools and arguments.
type summary struct {
	tools []mention
	args  []mention
	// needs holds the arguments without which the body is undefined. Of those, tested
	// are the ones that it says something positive about, and doubted the ones that it
	// only requires not to be something.
	needs, tested, doubted []mention
	// compared holds those that it requires to be above or below something.
	compared []mention
	// defaulted holds those that it reads in a way that survives their absence.
	defaulted []mention
	// uses holds the rules that it needs to hold, and others the rest that it reads.
	uses, others []*ast.Rule
}

// A reach is a rule as a finding of one effect depends on it.
type reach struct {
	*summary
	entry *ast.Rule // the rule with the finding
	set   string    // such as deny
	scope analysis.Scope
	// needed says that the finding is lost if this rule is undefined.
	needed bool
}

// A reader summarises rules as OPA has compiled them, which shows what it evaluates
// outside a not.
type reader struct {
	compiled  *ast.Compiler
	summaries map[*ast.Rule]*summary
}

// readRules returns all that the findings on tool calls depend on.
func readRules(compiled *ast.Compiler, flow *analysis.Flow) (reaches []reach) {
	if compiled == nil {
		return nil
	}
	r := reader{compiled, map[*ast.Rule]*summary{}}
	for _, set := range []string{"deny", "ask", "allow", "label", "obligation", "remember", "forget", "spend"} {
		for _, entry := range compiled.GetRulesExact(setRef(set)) {
			seen := map[string]bool{}
			var visit func(*ast.Rule, analysis.Scope, bool)
			visit = func(rule *ast.Rule, within analysis.Scope, needed bool) {
				s := r.summarise(rule)
				within = within.And(flow.Tools(rule))
				key := fmt.Sprintf("%p %#v %t", rule, within, needed)
				if seen[key] {
					return
				}
				seen[key] = true
				reaches = append(reaches, reach{s, entry, set, within, needed})
				for _, used := range s.uses {
					visit(used, within, needed)
				}
				for _, other := range s.others {
					visit(other, within, false)
				}
			}
			visit(entry, nil, true)
		}
	}
	return reaches
}

func (r reader) summarise(rule *ast.Rule) *summary {
	if r.summaries[rule] != nil {
		return r.summaries[rule]
	}
	b := &body{reader: r, summary: new(summary), aliases: map[ast.Var]*ast.Term{}, derived: map[ast.Var][]mention{}, counts: map[ast.Var]bool{}, keysOf: map[ast.Var][]string{}}
	r.summaries[rule] = b.summary
	for _, expr := range rule.Body {
		b.read(expr)
	}
	if rule.Else != nil { // it may hold after all
		*b.summary = summary{tools: b.tools, args: b.args, defaulted: b.args, others: slices.Concat(b.uses, b.others, []*ast.Rule{rule.Else})}
	}
	return b.summary
}

// nameOf names a rule by the ID of its finding, if that is plain to see.
func nameOf(rule *ast.Rule) string {
	if rule.Head.Key != nil {
		if finding, ok := rule.Head.Key.Value.(ast.Object); ok {
			if id := finding.Get(ast.StringTerm("rule")); id != nil && ast.IsScalar(id.Value) {
				return "the rule " + id.String()
			}
		}
	}
	return "the rule " + rule.Head.Ref().GroundPrefix().String()
}
