// Package propose guesses the entries of a policy from a server's tool list. A guess
// is for a person to read, so each comes with what is doubtful about it.
package propose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/interlock/interlock/pdp/internal/naming"
	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/toollist"
)

// An Entry is what is proposed for one tool.
type Entry struct {
	Tool, Mode string
	Args       []policy.Arg
	// Basis says where the mode comes from.
	Basis string
	// Doubts holds what could not be given a role. Text from the server is quoted.
	Doubts []string
}

// For proposes a tool's entry. A built-in profile that fits comes first. Otherwise a
// tool is auto only if its name says that it reads, and nothing speaks against that.
// An annotation can make a tool ask. It spares it that only where it settles a name
// that has two readings, such as audit_log.
func For(tool toollist.Tool) Entry {
	hint := func(name string) string { return tool.Annotations.Field(name).String() }
	p := assigner{tool: naming.Words(tool.Name)}
	saysReads := naming.Reads.In(p.tool) || naming.ShowsReport(p.tool)
	p.reads = saysReads || naming.NamesReport(p.tool) && hint("readOnlyHint") == "true"
	p.acts = naming.Acts(p.tool) || hint("readOnlyHint") == "false" || hint("destructiveHint") == "true"
	p.collect(tool.Schema, nil, false, 0)
	e := Entry{Tool: tool.Name, Basis: "built-in profile"}
	e.Mode, e.Args = policy.Profile(tool.Name, tool.Schema)
	isRemote := func(arg policy.Arg) bool { return arg.Role.Traits().IsPath && p.isRemote(arg.Key) }
	if e.Mode != "" && !slices.ContainsFunc(e.Args, isRemote) {
		for _, arg := range p.assign().args {
			if !slices.ContainsFunc(e.Args, func(known policy.Arg) bool { return known.Key == arg.Key }) && arg.Role != policy.Content {
				e.Args = append(e.Args, arg)
				e.Doubts = append(e.Doubts, fmt.Sprintf("the profile lacks %q, which is taken for the role %s", arg.Key, arg.Role))
			}
		}
		return e
	}
	assigned := p.assign()
	e.Mode, e.Args, e.Doubts = "ask", assigned.args, assigned.doubts
	switch {
	case naming.Acts(p.tool):
		e.Basis = "its name says that it acts"
	case p.acts:
		e.Basis = "the server says that it may change things"
	case !p.reads:
		e.Basis = "its effect is not known"
		e.Doubts = append(e.Doubts, "its name does not say what it does")
		if hint("readOnlyHint") == "true" {
			e.Basis = "only the server says that it is read-only"
		}
	case naming.Secrets.In(p.tool):
		e.Basis = "it may reveal secrets"
	case len(e.Doubts) > 0 || slices.ContainsFunc(e.Args, changes):
		e.Basis = "its arguments may do more than read"
	case saysReads:
		e.Mode, e.Basis = "auto", "its name says that it reads"
	default:
		e.Mode, e.Basis = "auto", "its name and the server agree that it reads"
	}
	if len(assigned.free) > 0 {
		e.Basis += fmt.Sprintf("; no role for %s", quoteAll(assigned.free))
	}
	return e
}

func changes(arg policy.Arg) bool {
	return arg.Role.Traits().Changes
}

func quoteAll(names []string) string {
	const most = 6
	var quoted []string
	for _, name := range names[:min(len(names), most)] {
		quoted = append(quoted, fmt.Sprintf("%.40q", name))
	}
	if len(names) > most {
		quoted = append(quoted, fmt.Sprintf("%d more", len(names)-most))
	}
	return strings.Join(quoted, ", ")
}
