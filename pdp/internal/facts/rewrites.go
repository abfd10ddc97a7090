package facts

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/pdp/internal/shell"
	"github.com/interlock/interlock/pdp/internal/sql"
	"github.com/interlock/interlock/pdp/internal/value"
)

// rewrites is what it takes to change a call as the rules may ask.
type rewrites struct {
	scripts []script
	lines   []line
	// globs would go into the argument with the exclude role, which has this name.
	globs      []string
	excludeArg string
	// words would go at the end of the argument with the filter role.
	words     []string
	filterArg string
}

type script struct {
	*sql.Script
	arg *value.Value
}

// A line is a command whose searches would have to leave out some names.
type line struct {
	names map[shell.Slot][]shell.Name
	arg   *value.Value
}

func (g *Gathered) pending() *rewrites {
	if g.rewrites == nil {
		g.rewrites = new(rewrites)
	}
	return g.rewrites
}

// LimitRows caps the queries in the call's arguments, in place.
func (g *Gathered) LimitRows(most int64) error {
	for _, s := range g.pending().scripts {
		text, err := s.Limit(most)
		if err != nil {
			return err
		}
		if text != s.arg.Str() {
			*s.arg = value.String(text)
			g.Rewritten, g.Restricted = true, true
		}
	}
	return nil
}

// ExcludeForbidden makes the call's searches leave out what is forbidden, where
// their facts say excludable. It can add to args, so no other rewrite may follow.
func (g *Gathered) ExcludeForbidden(args value.Value) {
	r := g.pending()
	for _, l := range r.lines {
		*l.arg = value.String(shell.Exclude(l.arg.Str(), l.names))
		g.Rewritten, g.Restricted = true, true
	}
	slices.Sort(r.globs)
	if len(r.globs) > 0 {
		g.restrict(args, r.excludeArg, value.Array(slices.Concat(args.Field(r.excludeArg).Values(), value.Strings(slices.Compact(r.globs)).Values())...))
	}
	slices.Sort(r.words)
	if len(r.words) > 0 {
		filter := textOf(args.Field(r.filterArg)) + " " + strings.Join(slices.Compact(r.words), " ")
		g.restrict(args, r.filterArg, value.String(strings.TrimLeft(filter, " ")))
	}
}

func (g *Gathered) restrict(args value.Value, name string, v value.Value) {
	if at := args.Put(value.String(name), v); at >= 0 {
		args.Values()[at] = v
	}
	g.Rewritten, g.Restricted = true, true
}

// textOf returns "" for an argument that is absent or no string.
func textOf(v value.Value) string {
	if !v.IsString() {
		return ""
	}
	return v.Str()
}
