package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// Describe gives operators a tool's risk, its mode and its demands.
func (t *Tool) Describe(known *pb.KnownTool) {
	const most = 300 // characters, since a demand can quote a schema
	known.Risk, known.Mode = t.Risk, t.mode
	if !t.Admitted && t.mode != "deny" {
		known.Demands = append(known.Demands, "the settings do not admit it, so allow rules or the default decide")
	}
	if !t.Admitted && t.mode == "auto" {
		known.Mode = ""
	}
	for _, d := range t.demands() {
		text := fmt.Sprintf("%.*s", most, d.text)
		if text != d.text {
			text += "…"
		}
		known.Demands = append(known.Demands, strings.ToValidUTF8(text, "\uFFFD"))
	}
}

// note says a tool's demands in one line.
func note(demands []demand) string {
	if len(demands) == 0 {
		return ""
	}
	texts := make([]string, len(demands))
	for i, d := range demands {
		texts[i] = d.text
	}
	return "Policy: " + strings.Join(texts, "; ") + "."
}

// A demand tells an agent of a rule before it runs into it.
type demand struct{ rule, text string }

var outcome = map[string]string{"ask": "needs approval", "deny": "is refused"}

// demands says what the settings demand of a tool's calls. Like a message, it names no
// folder, host or table. A test holds each against its rule.
func (s *Settings) demands(t *Tool, e *entry, mode string, database *sqlSettings) (all []demand) {
	add := func(rule string, applies bool, format string, args ...any) {
		if applies {
			all = append(all, demand{rule, fmt.Sprintf(format, args...)})
		}
	}
	if mode == "deny" {
		return []demand{{"tool.deny", "every call is refused"}}
	}
	add("tool.ask", mode == "ask", "every call needs approval")
	add("tool.default", !t.Admitted && s.Default == "ask", "a call may need approval")
	add("rate.limit", t.Rate.Count > 0, "at most %s", t.Rate.Text)
	for _, p := range e.after {
		add("tool.prerequisite", true, "only after %s", p)
	}
	for _, b := range e.budgets {
		add("tool.budget", true, "%s", b)
	}
	add("caller.role", e.roles != nil, "the caller needs the role %s", strings.Join(e.roles, " or "))
	add("caller.scope", e.scopes != nil, "the caller needs the scope %s", strings.Join(e.scopes, " and "))
	add("tool.window", e.windows != nil, "a call outside %s %s", describeWindows(e.windows), outcome[cmp.Or(e.outsideWindows, "deny")])
	if e.schema != nil {
		add("args.schema", true, "the arguments must also fit the schema %s", e.schema.Document().AppendJSON(nil))
	}

	hasPaths := slices.ContainsFunc(t.Args, func(arg Arg) bool { return arg.Role != Cwd && arg.Role.Fills("paths") })
	overwrite, deletion, size := s.library["overwrite"].Str(), s.library["delete"].Str(), s.library["max_file_size"]
	add("path.outside", hasPaths, "paths must be in the allowed folders")
	add("path.reveals", t.Has(Search, Glob) && s.forbiddenDirs != nil, "some folders cannot be searched")
	add("file.overwrite", t.Has(Write, Shell) && overwrite != "allow", "replacing a file %s", outcome[overwrite])
	add("file.delete", t.Has(Delete) && deletion != "allow", "deleting or moving a file %s", outcome[deletion])
	add("file.size", t.Has(Content) && size.Defined(), "content is at most %d bytes", size.Int())
	add("http.host", t.Has(URL), "a URL outside the allowed hosts %s", outcome[s.library["other_hosts"].Str()])
	add("http.method", t.Has(Method), "methods: %s", listed(s.library["allowed_methods"].Texts()))
	if database != nil {
		add("sql.syntax", true, "SQL is read as %s", database.dialect)
		add("sql.read_only", database.readOnly, "read-only queries, with no locks or transactions")
		add("sql.statement", database.statements != nil, "no %s", strings.ToUpper(listed(database.statements)))
		add("sql.table", database.tables != nil, "some tables are off limits")
		add("sql.max_rows", database.maxRows > 0, "a query returns at most %d rows", database.maxRows)
	}
	if t.Has(Shell) {
		add("shell.command", true, "allowed commands: %s", listed(s.commandTexts()))
		add("shell.variable", true, "other commands, variables and substitutions need approval")
	}
	return all
}

func listed(words []string) string { return cmp.Or(strings.Join(words, ", "), "none") }
