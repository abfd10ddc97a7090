package lint

import (
	"fmt"
	"maps"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

var (
	toolRef = ast.MustParseRef("input.tool")
	argsRef = ast.MustParseRef("input.args")
)

// A scope is the tools for which something can hold. Nil stands for any.
type scope []string

func (s scope) and(other scope) scope {
	if s == nil {
		return other
	}
	return slices.DeleteFunc(slices.Clone(s), func(tool string) bool { return !other.has(tool) })
}

func (s scope) has(tool string) bool { return s == nil || slices.Contains(s, tool) }

// A mention is a tool's name or the steps to an argument, at a place in a rule.
type mention struct {
	steps []string
	at    *ast.Location
}

func (m mention) is(other mention) bool { return slices.Equal(m.steps, other.steps) }

// A summary is what one body says of tools and arguments.
type summary struct {
	scope scope
	tools []mention
	args  []mention
	// needs holds the arguments without which the body is undefined. Of those, tested
	// are the ones that it says something positive about, and doubted the ones that it
	// only requires not to be something.
	needs, tested, doubted []mention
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
	scope scope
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
func readRules(compiled *ast.Compiler) (reaches []reach) {
	if compiled == nil {
		return nil
	}
	r := reader{compiled, map[*ast.Rule]*summary{}}
	for _, set := range []string{"deny", "ask", "allow", "label", "obligation"} {
		for _, entry := range compiled.GetRulesExact(ast.MustParseRef("data.interlock." + set)) {
			seen := map[string]bool{}
			var visit func(*ast.Rule, scope, bool)
			visit = func(rule *ast.Rule, within scope, needed bool) {
				s := r.summarise(rule)
				within = within.and(s.scope)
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
	b := &body{reader: r, summary: new(summary), aliases: map[ast.Var]*ast.Term{}, derived: map[ast.Var][]mention{}, keysOf: map[ast.Var][]string{}}
	r.summaries[rule] = b.summary
	for _, expr := range rule.Body {
		b.read(expr)
	}
	if rule.Else != nil { // it may hold after all
		*b.summary = summary{tools: b.tools, args: b.args, defaulted: b.args, others: slices.Concat(b.uses, b.others, []*ast.Rule{rule.Else})}
	}
	return b.summary
}

func (r reader) rulesAt(ref ast.Ref) []*ast.Rule {
	if !ref.HasPrefix(ast.DefaultRootRef) {
		return nil
	}
	return r.compiled.GetRulesDynamicWithOpts(ref, ast.RulesOptions{})
}

// scopeOf returns the tools for which any of the rules can hold.
func (r reader) scopeOf(rules []*ast.Rule) scope {
	all := map[string]bool{}
	for _, rule := range rules {
		if rule.Default && rule.Head.Value.Equal(ast.BooleanTerm(false)) {
			continue
		}
		s := r.summarise(rule).scope
		if s == nil || rule.Head.DocKind() != ast.CompleteDoc {
			return nil
		}
		for _, tool := range s {
			all[tool] = true
		}
	}
	return slices.Sorted(maps.Keys(all))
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
