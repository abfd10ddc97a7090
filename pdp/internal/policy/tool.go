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
	// Profiled says that a built-in profile has its name, and fits it.
	Profiled bool
	// Guessed says that the profile was chosen by the arguments of a call.
	Guessed bool
	// Args holds the arguments with a role, and Unchecked those with the role none.
	Args, Unchecked []Arg
	// Schema is the one in its entry, or nil.
	Schema  *schema.Schema
	Dialect sql.Dialect
	Windows []Window
	// Risk is the tier of a call that touches nothing sensitive.
	Risk string
	Rate Rate
	// Approvers is how many people an approval takes.
	Approvers int32
	// Group, if set, is whose members those must be.
	Group string
	// Trusted says that the addresses in its results are.
	Trusted bool
	After   []Prerequisite
	// Recalls holds the names that the library reads in the memory for its calls, and Remembers those that it writes for its results.
	Recalls, Remembers []string
	// Compared holds the arguments that prerequisites and budgets go by.
	Compared [][]string
	// Meets is what rules on its results see as input.settings.meets, as JSON, or is empty.
	Meets string
	// Note is a line for its description, if the policy asks for one.
	Note string
	// Output is what its entry says of its results, or nil.
	Output *ToolOutput
	// Settings is what rules see as input.settings.
	Settings value.Value

	rival   *profile
	mode    string
	demands func() []demand
}

// toolSettings is input.settings.
type toolSettings struct {
	admitted, enabled, argRoles, mode, safety, sql, requires, windows, outbound, labels, after, budgets, conflict value.Value
}

var settingsRecord = value.NewRecord[toolSettings]()

// Tool resolves a tool's entries and profile. Schema is its inputSchema, if known.
// If flip is set, the tool is disabled where the settings enable it, and the reverse.
// A tool of the agent's host is admitted if nothing is said of it.
func (s *Settings) Tool(server, name string, inputSchema value.Value, flip, ofHost bool) Tool {
	return s.tool(server, name, inputSchema, flip, ofHost, false)
}

// RivalTool is Tool for a call that [Tool.FitsRival]. An agent can add any argument to a
// call, so its paths still meet the forbidden files, and a person must allow it.
func (s *Settings) RivalTool(server, name string, inputSchema value.Value, flip, ofHost bool) Tool {
	return s.tool(server, name, inputSchema, flip, ofHost, true)
}

// FitsRival reports whether a call has the arguments of another well-known tool of this name.
func (t *Tool) FitsRival(args value.Value) bool { return t.HasRival() && t.rival.isTakenBy(args) }

// HasRival reports whether only a schema could tell which profile is the tool's.
func (t *Tool) HasRival() bool { return t.rival != nil }

func (s *Settings) tool(server, name string, inputSchema value.Value, flip, ofHost, asRival bool) Tool {
	t := Tool{Name: s.tools.ownName(server, name), Guessed: asRival}
	profile := profileFor(t.Name, inputSchema)
	if profile.mode == "" {
		profile = profileFor(name, inputSchema)
	}
	if asRival {
		profile.profile = *profile.rival
	}
	t.Args = profile.args
	t.Unfit = profile.unfit
	t.Profiled = profile.mode != "" && !profile.unfit
	profileMode, mode := profile.mode, ""
	m := s.applying(server, name)
	switch {
	case m != nil:
		t.Admitted = t.Profiled && s.admit == "profiled" || s.admits(m, server, t.Name)
		mode = cmp.Or(m.mode, s.safetyModes[m.safety], s.defaultMode, profileMode, "auto")
		if m.safetySetsMode {
			mode = stricter(modes, mode, s.safetyModes[m.leastSafety])
		}
	case t.Profiled && (s.tools == nil || s.admit == "profiled"):
		// Where allow rules admit it in the profile's place, the profile's mode still holds.
		t.Admitted, mode = s.admitsProfiled(), profileMode
	}
	leftToHost := ofHost && m == nil && profileMode == ""
	m = cmp.Or(m, new(merged))
	e := &m.entry
	t.Disabled, t.Output, t.Schema, t.Windows = e.disabled, e.output, e.schema, e.windows
	t.Args, t.Unchecked = m.argsOf(t.Args, inputSchema)
	t.Rate = e.rate
	t.Approvers = max(1, e.approvers)
	t.Group = e.group
	t.takeMemory(&s.Memory, e, server)
	t.Remote = s.isRemote(server)

	var database *sqlSettings
	if t.Has(SQL) {
		database = cmp.Or(e.sql, &s.sql)
		t.Dialect = database.dialect
	}
	t.Risk = stricter(tiers, cmp.Or(e.safety, t.usualRisk(profileMode, database)), m.leastSafety)
	safety := e.safety
	if t.Risk == m.leastSafety {
		safety = m.leastSafety
	}
	t.Disabled = t.Disabled != flip
	switch {
	case t.Disabled:
		mode = ""
	case leftToHost:
		t.Admitted, mode = true, "auto"
	case mode != "" && e.mode == "":
		mode = stricter(modes, s.Approval.mode(mode, server, &t), m.leastMode)
	default:
		mode = stricter(modes, mode, m.leastMode)
	}
	if asRival && mode != "" {
		mode = stricter(modes, mode, "ask")
	} else if !e.hasArgs {
		t.rival = profile.rival
	}
	t.mode = mode
	t.demands = func() []demand { return s.demands(&t, e, mode, database) }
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
	t.Settings = settingsRecord.Object(&toolSettings{
		admitted: value.Bool(t.Admitted), enabled: value.Bool(!t.Disabled), argRoles: value.Strings(distinct(roles)),
		mode: value.StringIfAny(mode), safety: value.StringIfAny(safety), conflict: value.StringIfAny(m.conflict),
		sql: database.value(), requires: e.requiresValue(), windows: e.windowsValue(), outbound: outbound, labels: labels,
		after: afterValue(e.after), budgets: budgetsValue(e.budgets),
	})
	return t
}

func (s *Settings) isRemote(server string) bool {
	remote, named := s.remote[server]
	return remote || !named && s.remote["*"]
}

// Resource stands for all of a server's resources. No entry or profile applies.
func (s *Settings) Resource(server string) Tool {
	t := s.Prompt("")
	t.Args = []Arg{{Key: "uri", Steps: []string{"uri"}, Role: URI}}
	t.Remote = s.isRemote(server)
	if s.Memory.Provenance {
		t.Recalls = ProvenanceNames
	}
	return t
}

// Prompt stands for a prompt. No entry or profile applies.
func (*Settings) Prompt(name string) Tool {
	settings := settingsRecord.Object(&toolSettings{admitted: value.Bool(true), enabled: value.Bool(true), argRoles: value.Array()})
	return Tool{Name: name, Admitted: true, Risk: "low", Approvers: 1, Settings: settings}
}

// Has reports whether any of the tool's arguments has one of the roles.
func (t *Tool) Has(roles ...Role) bool {
	return slices.ContainsFunc(t.Args, func(arg Arg) bool { return slices.Contains(roles, arg.Role) })
}

// usualRisk is the tier of a tool with no safety. Low is for one known to only read.
func (t *Tool) usualRisk(profileMode string, database *sqlSettings) string {
	if profileMode == "ask" {
		return "high"
	}
	var risk string
	if database != nil && !database.readOnly {
		risk = "medium"
	}
	for _, arg := range t.Args {
		risk = stricter(tiers, risk, arg.Role.Traits().Risk)
	}
	return cmp.Or(risk, "medium")
}

// argsOf returns the roles of a tool that has these by its profile, and apart from them
// the arguments with the role none.
func (m *merged) argsOf(profiled []Arg, schema value.Value) (args, unchecked []Arg) {
	args = profiled
	// The lists in the profiles are of files to send, and none is sent if there is no list.
	settled := slices.DeleteFunc(slices.Clone(profiled), func(arg Arg) bool { return !arg.Optional || arg.Steps[len(arg.Steps)-1] != Each })
	if m.hasArgs {
		args = m.override(profiled)
	}
	for _, added := range m.addedArgs {
		present, _ := describes(schema, added.Steps)
		if present && added.Role != None && !slices.ContainsFunc(args, func(own Arg) bool { return own.Steps[0] == added.Steps[0] }) {
			if !added.Optional { // the tool need not have what the glob's other tools must
				settled = append(settled, added)
			}
			added.Optional = true
			args = append(slices.Clip(args), added)
		}
	}
	for _, e := range m.matches {
		if e.isForAll() && !schema.Defined() { // most tools will not have these at all
			settled = append(settled, e.args...)
		}
	}
	unchecked = slices.DeleteFunc(slices.Clone(args), func(arg Arg) bool { return arg.Role != None })
	return slices.DeleteFunc(withDefaults(args, settled, schema), func(arg Arg) bool { return arg.Role == None }), unchecked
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
