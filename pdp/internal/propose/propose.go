// Package propose guesses the entries of a policy from a server's tool list. A guess
// is for a person to read, so each comes with what is doubtful about it.
package propose

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/toollist"
)

// An Entry is what is proposed for one tool.
type Entry struct {
	Tool, Mode string
	Args       []policy.Arg
	// Basis says where the mode comes from.
	Basis string
	// Doubts holds what could not be placed. Text from the server is quoted.
	Doubts []string
}

type vocabulary []string

func (v vocabulary) inAny(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(v, word) })
}

// What the words of a tool's name say that it does.
var (
	reads   = vocabulary(strings.Fields("get read list ls search find grep query describe show view cat head tail stat count lookup inspect fetch load status diff info tree"))
	lists   = vocabulary(strings.Fields("list ls stat exists"))
	sweeps  = vocabulary(strings.Fields("search find grep tree"))
	writes  = vocabulary(strings.Fields("write save create mkdir export download put store dump screenshot"))
	edits   = vocabulary(strings.Fields("edit append patch update modify replace insert"))
	deletes = vocabulary(strings.Fields("delete remove rm rmdir unlink erase trash"))
	moves   = vocabulary(strings.Fields("move mv rename"))
	acts    = vocabulary(strings.Fields("add set send post publish push merge deploy run exec execute eval evaluate kill stop start restart reset drop " +
		"clear purge destroy wipe truncate pay refund transfer buy order cancel approve grant revoke install upload copy commit apply mark close"))
	// A tool that only reads may still hand over what must stay secret.
	secrets = vocabulary(strings.Fields("env environment secret secrets password passwords credential credentials token tokens key keys"))
)

var word = regexp.MustCompile(`[A-Z]+[a-z]*|[a-z]+`)

// words splits a name in any of the usual styles.
func words(name string) []string {
	return strings.Fields(strings.ToLower(strings.Join(word.FindAllString(name, -1), " ")))
}

// For proposes a tool's entry. A built-in profile that fits comes first. Otherwise a
// tool is auto only if its name says that it reads, and nothing speaks against that.
// So an annotation can make a tool ask, and can never spare it that.
func For(tool toollist.Tool) Entry {
	p := placer{tool: words(tool.Name)}
	p.collect(tool.Schema, nil, false, 0)
	e := Entry{Tool: tool.Name, Basis: "built-in profile"}
	e.Mode, e.Args = policy.Profile(tool.Name, tool.Schema)
	isPath := func(arg policy.Arg) bool { return arg.Role.IsPath() }
	if e.Mode != "" && (!p.isRemote() || !slices.ContainsFunc(e.Args, isPath)) {
		for _, arg := range p.place().args {
			if !slices.ContainsFunc(e.Args, func(known policy.Arg) bool { return known.Key == arg.Key }) && arg.Role != policy.Content {
				e.Args, e.Doubts = append(e.Args, arg), append(e.Doubts, fmt.Sprintf("the profile lacks %q, which is taken for the role %s", arg.Key, arg.Role))
			}
		}
		return e
	}
	placed := p.place()
	e.Mode, e.Args, e.Doubts = "ask", placed.args, placed.doubts
	hint := func(name string) string { return tool.Annotations.Field(name).String() }
	switch {
	case slices.Concat(writes, edits, deletes, moves, acts).inAny(p.tool):
		e.Basis = "its name says that it acts"
	case hint("readOnlyHint") == "false" || hint("destructiveHint") == "true":
		e.Basis = "the server says that it may change things"
	case !reads.inAny(p.tool):
		e.Basis, e.Doubts = "its effect is not known", append(e.Doubts, "its name does not say what it does")
		if hint("readOnlyHint") == "true" {
			e.Basis = "only the server says that it is read-only"
		}
	case secrets.inAny(p.tool):
		e.Basis = "it may reveal secrets"
	case len(e.Doubts) > 0 || slices.ContainsFunc(e.Args, changes):
		e.Basis = "its arguments may do more than read"
	default:
		e.Mode, e.Basis = "auto", "its name says that it reads"
	}
	if len(placed.free) > 0 {
		e.Basis += fmt.Sprintf("; no role for %s", quoteAll(placed.free))
	}
	return e
}

func changes(arg policy.Arg) bool {
	return slices.Contains([]policy.Role{policy.Write, policy.Edit, policy.Delete, policy.Shell}, arg.Role)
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
