package policy

import (
	"cmp"
	"slices"

	"github.com/interlock/interlock/pdp/internal/schema"
	"github.com/interlock/interlock/pdp/internal/sql"
	"github.com/interlock/interlock/pdp/internal/value"
)

// A Tool is what a policy says of one tool.
type Tool struct {
	// Name is the tool's own, even if it was called by an alias.
	Name               string
	Admitted, Disabled bool
	// Unfit says that the tool has a profile's name but not its arguments.
	Unfit bool
	// Remote says that the tool's paths are not on this disk.
	Remote bool
	Args   []Arg
	// Schema is the one in its entry, or nil.
	Schema  *schema.Schema
	Dialect sql.Dialect
	Windows []Window
	// Risk is the tier of a call that touches nothing sensitive.
	Risk string
	Rate Rate
	// Approvers is how many people an approval takes.
	Approvers int32
	// Idle names the families of the library that have nothing to say of its calls.
	Idle []string
	// Note is a line for its description, if the policy asks for one.
	Note string
	// Output is what its entry says of its results, or nil.
	Output *ToolOutput
	// Settings is what rules see as input.settings.
	Settings value.Value

	mode    string
	demands func() []string
}

var settingsShape = value.NewShape("admitted", "enabled", "arg_roles", "mode", "safety", "sql", "requires", "windows", "outbound", "labels")

// Tool resolves a tool's entry and profile. Schema is its inputSchema, if known.
// If flip is set, the tool is disabled where the settings enable it, and the reverse.
// A tool of the agent's host is admitted if nothing is said of it.
func (s *Settings) Tool(server, name string, inputSchema value.Value, flip, ofHost bool) Tool {
	t := Tool{Name: s.tools.ownName(server, name)}
	var profileMode, mode string
	if profile := cmp.Or(profiles()[t.Name], profiles()[name]); profile != nil {
		t.Args, t.Unfit = fit(profile.args, inputSchema)
		profileMode = profile.mode
	}
	e := s.tools.find(server, t.Name)
	leftToHost := ofHost && e == nil && profileMode == ""
	if e != nil {
		t.Admitted, t.Disabled, t.Output, t.Schema, t.Windows = true, e.disabled, e.output, e.schema, e.windows
		mode = cmp.Or(e.mode, s.safetyModes[e.safety], s.defaultMode, profileMode, "auto")
		if e.hasArgs {
			t.Args = e.override(t.Args)
		}
	} else if e = new(entry); profileMode != "" && !t.Unfit && (s.tools == nil || s.admitProfiled) {
		t.Admitted, mode = true, profileMode
	}
	if t.Rate, t.Approvers = e.rate, 1; e.twoApprovers {
		t.Approvers = 2
	}
	t.Remote = s.isRemote(server)

	var database *sqlSettings
	if t.Has(SQL) {
		database = cmp.Or(e.sql, &s.sql)
		t.Dialect = database.dialect
	}
	t.Risk = cmp.Or(e.safety, t.usualRisk(profileMode, database))
	if t.Disabled = t.Disabled != flip; t.Disabled {
		mode = ""
	} else if leftToHost {
		t.Admitted, mode = true, "auto"
	} else if t.Admitted && e.mode == "" {
		mode = s.Approval.mode(mode, server, &t)
	}
	t.Idle = s.idle(&t, e)
	t.mode, t.demands = mode, func() []string { return s.demands(&t, e, mode, database) }
	if s.describeRules && !s.Shadow {
		t.Note = note(t.demands())
	}
	roles := make([]string, len(t.Args))
	for i, arg := range t.Args {
		roles[i] = string(arg.Role)
	}
	var outbound, labels value.Value
	if s.Outbound != "allow" {
		outbound = value.Bool(*cmp.Or(e.outbound, new(t.Has(URL))))
	}
	if e.labels != nil {
		labels = value.Strings(e.labels)
	}
	t.Settings = settingsShape.Object(value.Bool(t.Admitted), value.Bool(!t.Disabled), value.Strings(distinct(roles)),
		value.StringIfAny(mode), value.StringIfAny(e.safety), database.value(), e.requiresValue(), e.windowsValue(), outbound, labels)
	return t
}

func (s *Settings) isRemote(server string) bool {
	remote, named := s.remote[server]
	return remote || !named && s.remote["*"]
}

// Resource stands for all of a server's resources. No entry or profile applies.
func (s *Settings) Resource(server string) Tool {
	t := s.Prompt("")
	t.Args, t.Remote = []Arg{{Key: "uri", Steps: []string{"uri"}, Role: URI}}, s.isRemote(server)
	return t
}

// Prompt stands for a prompt. No entry or profile applies.
func (*Settings) Prompt(name string) Tool {
	return Tool{Name: name, Admitted: true, Risk: "low", Approvers: 1, Settings: settingsShape.Object(value.Bool(true), value.Bool(true), value.Array())}
}

// Has reports whether any of the tool's arguments has one of the roles.
func (t *Tool) Has(roles ...Role) bool {
	return slices.ContainsFunc(t.Args, func(arg Arg) bool { return slices.Contains(roles, arg.Role) })
}

// usualRisk is the tier of a tool with no safety. Low is for one known to only read.
func (t *Tool) usualRisk(profileMode string, database *sqlSettings) string {
	switch {
	case t.Has(Delete) || profileMode == "ask":
		return "high"
	case t.Has(Write, Edit, Content, Shell) || database != nil && !database.readOnly:
		return "medium"
	case t.Has(Read, List, Search, Glob, URL, SQL):
		return "low"
	default:
		return "medium"
	}
}

// override returns the entry's roles, in place of a profile's. A glob that gives
// roles is not written with every tool in mind that it matches, so the profile's
// other roles stay in force for the calls that have those arguments.
func (e *entry) override(profiled []Arg) []Arg {
	if !e.isGlob || len(e.args) == 0 {
		return e.args
	}
	args := slices.Clone(e.args)
	for _, arg := range profiled {
		if !slices.ContainsFunc(e.args, func(own Arg) bool { return own.Steps[0] == arg.Steps[0] }) {
			arg.Optional = true
			args = append(args, arg)
		}
	}
	return args
}

// fit adapts a profile's arguments to a tool's schema. A role stays in force
// wherever it can apply, so that an odd schema turns off as little as possible.
func fit(args []Arg, schema value.Value) (kept []Arg, unfit bool) {
	for _, arg := range args {
		present, typed := describes(schema, arg.Steps)
		unfit = unfit || arg.Role != Content && !arg.Role.Narrows() && (!typed || !present && !arg.Optional)
		arg.Optional = arg.Optional || !present
		// A server would ignore exclusions that it does not know.
		if typed && (present || !arg.Role.Narrows()) {
			kept = append(kept, arg)
		}
	}
	return kept, unfit
}

// describes reports whether a schema has room for a string at a place. What the
// schema leaves open counts as room.
func describes(schema value.Value, steps []string) (present, typed bool) {
	for _, step := range steps {
		kind, inner := "array", schema.Field("items")
		properties := schema.Field("properties")
		if step != Each {
			kind, inner = "object", properties.Field(step)
		}
		if !permits(schema, kind) {
			return true, false
		}
		if step != Each && properties.Len() > 0 && !inner.Defined() {
			return false, true
		}
		schema = inner
	}
	return true, permits(schema, "string")
}

func permits(schema value.Value, kind string) bool {
	declared := schema.Field("type")
	return !declared.Defined() || declared.Is(kind) || slices.ContainsFunc(declared.Values(), func(v value.Value) bool { return v.Is(kind) })
}
