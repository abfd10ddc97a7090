package policy

import (
	"regexp"
	"strings"

	"github.com/interlock/interlock/pdp/internal/value"
)

// Each is the step that stands for every element of an array.
const Each = "[]"

// An Arg gives a role to the strings at some path in a call's arguments.
type Arg struct {
	Key      string   // such as files[].path
	Steps    []string // such as files, Each, path
	Role     Role
	Optional bool
	Line     int // in the settings
	// Default is the schema's, for an optional path. Without one, ImpliesCwd says that a
	// call which leaves the path out is for the working folder.
	Default    value.Value
	ImpliesCwd bool
}

var (
	argKey  = regexp.MustCompile(`^[^.\[\]?]+(\[\])*(\.[^.\[\]?]+(\[\])*)*$`)
	argStep = regexp.MustCompile(`[^.\[\]]+|\[\]`)
)

func (r *reader) args(f field) []Arg {
	if isNull(f.node) {
		r.errorf(f.key, "args is empty: give each argument its role, or write args: {} to drop those of a built-in profile")
	}
	var args []Arg
	seen := map[string]bool{}
	for _, arg := range r.fields(f) {
		key, optional := strings.CutSuffix(arg.name, "?")
		if !argKey.MatchString(key) {
			r.errorf(arg.key, "%q is not an argument's key, such as path, files[].path or filename?", arg.name)
		} else if seen[key] {
			r.errorf(arg.key, "%q already has a role", key)
		}
		seen[key] = true
		steps, role := argStep.FindAllString(key, -1), Role(r.choice(arg, roleNames()...))
		if role == Exclude && (len(steps) != 2 || steps[1] != Each) {
			r.errorf(arg.key, `exclude is for an array of globs at the top of the arguments, such as "excludePatterns[]?"`)
		}
		if role == Filter && len(steps) != 1 {
			r.errorf(arg.key, `filter is for a string at the top of the arguments, such as "glob?"`)
		}
		args = append(args, Arg{Key: key, Steps: steps, Role: role, Optional: optional, Line: arg.key.Line})
	}
	return args
}
