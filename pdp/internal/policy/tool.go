package policy

import (
	"cmp"
	"slices"

	"github.com/interlock/interlock/pdp/internal/value"
)

// A Tool is what a policy says of one tool.
type Tool struct {
	Admitted, Disabled bool
	// Unfit says that the tool has a profile's name but not its arguments.
	Unfit bool
	// Remote says that the tool's paths are not on this disk.
	Remote bool
	Args   []Arg
	// Output is what its entry says of its results, or nil.
	Output *ToolOutput
	// Settings is what rules see as input.settings.
	Settings value.Value
}

var settingsShape = value.NewShape("admitted", "enabled", "arg_roles", "mode", "safety")

// Tool resolves a tool's entry and profile. Schema is its inputSchema, if known.
func (s *Settings) Tool(server, name string, schema value.Value) Tool {
	var t Tool
	var profileMode, mode, safety string
	if profile := profiles()[name]; profile != nil {
		t.Args, t.Unfit = fit(profile.args, schema)
		profileMode = profile.mode
	}
	if e := s.tools.find(server, name); e != nil {
		t.Admitted, t.Disabled, t.Output, safety = true, e.disabled, e.output, e.safety
		mode = cmp.Or(e.mode, s.safetyModes[e.safety], s.defaultMode, profileMode, "auto")
		if e.hasArgs {
			t.Args = e.override(t.Args)
		}
	} else if profileMode != "" && !t.Unfit && (s.tools == nil || s.admitProfiled) {
		t.Admitted, mode = true, profileMode
	}
	if t.Disabled {
		mode = ""
	}
	remote, named := s.remote[server]
	t.Remote = remote || !named && s.remote["*"]

	roles := make([]string, len(t.Args))
	for i, arg := range t.Args {
		roles[i] = string(arg.Role)
	}
	slices.Sort(roles)
	t.Settings = settingsShape.Object(value.Bool(t.Admitted), value.Bool(!t.Disabled), value.Strings(slices.Compact(roles)),
		value.StringIfAny(mode), value.StringIfAny(safety))
	return t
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
		unfit = unfit || arg.Role != Content && (!typed || !present && !arg.Optional)
		arg.Optional = arg.Optional || !present
		if typed {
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
