package facts

import (
	"slices"

	"github.com/interlock/interlock/pdp/internal/policy"
	"github.com/interlock/interlock/pdp/internal/value"
)

// isAbsent reports whether a call gives no path for an argument whose steps are all keys, but
// for a last one into an array.
func isAbsent(arg *policy.Arg, v value.Value) bool {
	for _, step := range arg.Steps {
		if step == policy.Each {
			return !v.Defined() || v.Kind() == value.KindNull || v.Kind() == value.KindArray && v.Len() == 0
		}
		v = v.Field(step)
	}
	return !v.Defined() || v.Kind() == value.KindNull
}

// fillDefaults spells out the default paths at the top of the arguments, so that the tool
// gets the paths that were checked. It must come before all that keeps a pointer into them.
func (g *gathering) fillDefaults() {
	for i := range g.tool.Args {
		arg := &g.tool.Args[i]
		if !arg.Default.Defined() || len(arg.Steps) > 1 && arg.Steps[1] != policy.Each || !isAbsent(arg, g.args) {
			continue
		}
		if at := g.args.Put(value.String(arg.Steps[0]), arg.Default.Clone()); at >= 0 {
			g.args.Values()[at] = arg.Default.Clone()
		}
		g.Rewritten = true
	}
}

// addAbsent checks where the paths that a call leaves out would lead.
func (g *gathering) addAbsent() {
	for i := range g.tool.Args {
		arg := &g.tool.Args[i]
		if !arg.ImpliesCwd && !arg.Default.Defined() || !isAbsent(arg, g.args) {
			continue
		}
		twinGiven := slices.ContainsFunc(g.tool.Args, func(other policy.Arg) bool { return arg.IsTwin(&other) && !isAbsent(&other, g.args) })
		if twinGiven || arg.Role == policy.Cwd && len(g.paths)+len(g.shell) > 0 && arg.ImpliesCwd {
			continue
		}
		written := []value.Value{value.String(".")}
		if arg.Default.IsString() {
			written[0] = arg.Default
		} else if arg.Default.Defined() {
			written = arg.Default.Values()
		}
		for _, text := range written {
			p := g.resolve(arg, text.Str())
			if p.err == nil && arg.Role == policy.Search {
				g.search(&p)
			}
			g.record(p)
		}
	}
}
