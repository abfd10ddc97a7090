package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/interlock/interlock/bundles"
	"github.com/interlock/interlock/pdp/internal/source"
	"github.com/interlock/interlock/pdp/internal/value"
)

// A profile is what is built in for a well-known tool.
type profile struct {
	mode string
	args []Arg
	// takes holds arguments by which the tool is known. In one, | separates alternatives.
	takes []string
}

// profileLines holds each profile's line by its tool's name. A start parses only those that it needs.
var profileLines = sync.OnceValue(func() map[string][]source.File {
	lines := map[string][]source.File{}
	for file, text := range bundles.Profiles() {
		for line := range strings.Lines(text) {
			if name, _, isEntry := strings.Cut(line, ": "); isEntry && line[0] != '#' {
				lines[name] = append(lines[name], source.File{Name: file, Text: line})
			}
		}
	}
	return lines
})

// profilesOf returns those with a name, the most general first.
func profilesOf(name string) []profile {
	profiles, err := parseProfiles(profileLines()[name])
	if err != nil {
		panic(fmt.Sprintf("built-in profiles: %v", err))
	}
	return profiles
}

// parseProfiles refuses two of one name, unless one takes all that the other does, and more.
func parseProfiles(lines []source.File) ([]profile, error) {
	profiles := make([]profile, len(lines))
	for i, line := range lines {
		r, p := &reader{file: line.Name}, &profiles[i]
		root, err := r.document(line.Text)
		for _, tool := range r.fields(root) {
			r.mapping(tool, keys{
				"mode":  func(f field) { p.mode = r.choice(f, modes...) },
				"args":  func(f field) { p.args = r.args(f) },
				"takes": func(f field) { p.takes = r.eachText(f, func(name string) (string, string) { return name, "" }) },
			})
		}
		if err := errors.Join(append(r.errs, err)...); err != nil {
			return nil, err
		}
		for j, other := range profiles[:i] {
			if !p.extends(other) && !other.extends(*p) {
				return nil, fmt.Errorf("%s and %s have profiles that could fit the same tool: %s", lines[j].Name, line.Name, line.Text)
			}
		}
	}
	slices.SortFunc(profiles, func(a, b profile) int { return len(a.takes) - len(b.takes) })
	return profiles, nil
}

func (p profile) extends(other profile) bool {
	return len(p.takes) > len(other.takes) && !slices.ContainsFunc(other.takes, func(name string) bool { return !slices.Contains(p.takes, name) })
}

// isTakenBy reports whether an object has a key for each argument by which the tool is known.
func (p profile) isTakenBy(object value.Value) bool {
	return !slices.ContainsFunc(p.takes, func(names string) bool {
		return !slices.ContainsFunc(strings.Split(names, "|"), func(name string) bool { return object.Field(name).Defined() })
	})
}

// A fitted is a profile as it applies to one tool.
type fitted struct {
	profile
	// unfit says that the tool has its name but not its arguments.
	unfit bool
	// rival is a more specific profile, which the tool may have for all that its schema says.
	rival *profile
}

// profileFor returns the most specific one that a tool's schema fits. Its mode is empty if the name has none.
func profileFor(name string, schema value.Value) (f fitted) {
	profiles, properties := profilesOf(name), schema.Field("properties")
	if len(profiles) == 0 {
		return f
	}
	f.profile, f.unfit = profiles[0], properties.Len() > 0
	for _, p := range profiles {
		if properties.Len() > 0 && p.isTakenBy(properties) {
			f.profile, f.unfit = p, false
		}
	}
	if properties.Len() == 0 && len(profiles) > 1 {
		f.rival = &profiles[len(profiles)-1]
	}
	args, unfit := fit(f.args, schema)
	f.args, f.unfit = args, f.unfit || unfit
	return f
}

// fit adapts a profile's arguments to a tool's schema. A role stays in force
// wherever it can apply, so that an odd schema turns off as little as possible.
func fit(args []Arg, schema value.Value) (kept []Arg, unfit bool) {
	for _, arg := range args {
		present, typed := describes(schema, arg.Steps)
		unfit = unfit || arg.Role != Content && !arg.Role.Traits().Narrows && (!typed || !present && !arg.Optional)
		arg.Optional = arg.Optional || !present
		// A server would ignore exclusions that it does not know.
		if typed && (present || !arg.Role.Traits().Narrows) {
			kept = append(kept, arg)
		}
	}
	return kept, unfit
}

// describes reports whether a schema has room for a string at some steps. What the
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
	return !declared.Defined() || declared.Is(kind) || declared.Holds(kind)
}
