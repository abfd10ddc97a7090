package analysis

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"github.com/interlock/interlock/pdp/internal/value"
)

// A Flow follows the input through variables, rules and functions. It is for one goroutine.
type Flow struct {
	compiled  *ast.Compiler
	data      origins
	constants map[*ast.Term]origins
	summaries map[call]*summary
}

// NewFlow takes the rules, their data, and the names under data of which nothing is known.
func NewFlow(compiled *ast.Compiler, data value.Value, live []string) *Flow {
	document := origins{{constant: &data}}
	for _, name := range live {
		document = append(document, unknown.inside(name)...)
	}
	return &Flow{compiled, document, map[*ast.Term]origins{}, map[call]*summary{}}
}

// Tools returns the tools for which a rule can have a value. It errs only toward more.
func (f *Flow) Tools(rule *ast.Rule) Scope { return f.summarise(rule, callInput, nil).defined }

// An Argument is a path in input.args, or in input.state, that a rule reads by name.
type Argument struct {
	// Steps may hold [Any].
	Steps []string
	Tools Scope
}

// Reads returns what some rules read below the field args or state, themselves or through others.
func (f *Flow) Reads(field string, rules []*ast.Rule) (arguments []Argument) {
	all := reads{}
	for _, rule := range rules {
		maps.Copy(all, f.summarise(rule, callInput, nil).reads)
	}
	for r, tools := range all {
		if steps := r.at.steps(); steps[0] == field {
			arguments = append(arguments, Argument{steps[1:], tools})
		}
	}
	slices.SortFunc(arguments, func(a, b Argument) int { return slices.Compare(a.Steps, b.Steps) })
	return arguments
}

// reads holds paths in the input, each once for every scope in which it is read.
type reads map[read]Scope

type read struct {
	at    path
	tools string
}

func (r reads) add(at path, tools Scope) {
	if tools == nil || len(tools) > 0 {
		r[read{at, strings.Join(tools, "\x00")}] = tools
	}
}

// A call is a rule with the origins of its input and its arguments.
type call struct {
	rule  *ast.Rule
	given string
}

type summary struct {
	// value has the rule's own value at its path below data, or is a function's result.
	value origins
	reads reads
	// The tools for which it can be defined, and for which it can be other than false.
	defined, holds Scope
}

// summarise cannot loop, since OPA refuses recursion.
func (f *Flow) summarise(rule *ast.Rule, input origins, arguments []origins) *summary {
	key := call{rule, fmt.Sprintf("%#v %#v", input, arguments)}
	if s := f.summaries[key]; s != nil {
		return s
	}
	s := &summary{reads: reads{}, defined: Scope{}, holds: Scope{}}
	for branch := rule; branch != nil; branch = branch.Else {
		b := &body{Flow: f, input: input, variables: map[ast.Var]origins{}, reads: reads{}, required: true}
		for i, parameter := range branch.Head.Args {
			given := unknown
			if i < len(arguments) {
				given = arguments[i]
			}
			b.match(parameter, given)
		}
		b.readAll(branch.Body)
		s.value = append(s.value, b.result(branch, fullRef(rule))...)
		for r, tools := range b.reads {
			s.reads.add(r.at, tools.And(b.tools))
		}
		s.defined = Union(s.defined, b.tools)
		if !ast.BooleanTerm(false).Equal(branch.Head.Value) {
			s.holds = Union(s.holds, b.tools)
		}
	}
	s.value = s.value.distinct()
	f.summaries[key] = s
	return s
}

func (f *Flow) constant(term *ast.Term) origins {
	if f.constants[term] == nil {
		f.constants[term] = origins{{constant: new(value.FromTerm(term))}}
	}
	return f.constants[term]
}

// stepOf returns the step that a key stands for.
func stepOf(key *ast.Term) string {
	if name, ok := key.Value.(ast.String); ok && !strings.Contains(string(name), "\x00") {
		return string(name)
	}
	return Any
}
