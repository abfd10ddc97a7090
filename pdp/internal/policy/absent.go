package policy

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/pdp/internal/naming"
	"github.com/interlock/interlock/pdp/internal/value"
)

// withDefaults says what each optional path counts as when a call leaves it out: its schema's
// default, or else the working folder. The latter is not assumed for a role that is also
// among the settled ones, which are those of tools that are known to use no path then.
func withDefaults(args, settled []Arg, schema value.Value) []Arg {
	args = slices.Clone(args)
	for i := range args {
		arg := &args[i]
		steps := arg.Steps
		if steps[len(steps)-1] == Each {
			steps = steps[:len(steps)-1]
		}
		present, _ := describes(schema, arg.Steps)
		if !arg.Optional || !arg.Role.Traits().IsPath || !present || slices.Contains(steps, Each) {
			continue
		}
		own := schema
		for _, step := range steps {
			own = own.Field("properties").Field(step)
		}
		isSettled := slices.ContainsFunc(settled, func(other Arg) bool { return other.Key == arg.Key })
		switch given := own.Field("default"); {
		case given.Str() != "" || given.Kind() == value.KindArray && given.Len() > 0:
			arg.Default = given
		case arg.Role != Glob && !isSettled && !naming.IsOneFile(steps[len(steps)-1]):
			arg.ImpliesCwd = true
		}
	}
	return args
}

// IsTwin reports whether two arguments are the singular and the plural of one name, with one role.
func (a *Arg) IsTwin(other *Arg) bool {
	singular := func(arg *Arg) string { return strings.TrimSuffix(strings.TrimSuffix(arg.Key, Each), "s") }
	return a.Role == other.Role && singular(a) == singular(other)
}
