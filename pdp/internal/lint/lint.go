// Package lint finds what is probably a mistake in a policy that loads. In doubt it
// says nothing, since a false warning teaches people to ignore the true ones.
package lint

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/interlock/interlock/pdp/internal/engine"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/toollist"
)

// A Problem has the fields of authoring.Problem.
type Problem struct {
	Severity, Code, File string
	Line                 int
	Message              string
}

// The severities.
const (
	Error   = "error"
	Warning = "warning"
	Note    = "note"
)

// A Server is the tools to hold a policy against.
type Server struct {
	Name  string
	Tools []toollist.Tool
}

type linter struct {
	policy   *policy.Policy
	settings string // the name of their file
	engine   *engine.Engine
	server   *Server // nil if no tools are known
	problems []Problem
}

// Policy returns a policy's problems, in the order of their locations. The server may
// be nil. An error means that the Rego does not load.
func Policy(p *policy.Policy, settingsFile string, server *Server) (_ []Problem, err error) {
	l := &linter{policy: p, settings: settingsFile, server: server}
	if l.engine, err = l.fallbacks(); err != nil {
		return nil, err
	}
	rules := readRules(l.engine.Checked())
	l.failsOpen(rules)
	l.unused()
	l.deadAllows()
	l.unshadowable()
	l.unremembered()
	if server != nil {
		l.entries()
		l.uncovered()
		l.unmet()
		l.namesInRules(rules)
	}
	return l.sorted(), nil
}

func (l *linter) sorted() []Problem {
	slices.SortFunc(l.problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(l.problems)
}

func (l *linter) warn(code, file string, line int, format string, args ...any) {
	l.problems = append(l.problems, Problem{Warning, code, file, line, fmt.Sprintf(format, args...)})
}
