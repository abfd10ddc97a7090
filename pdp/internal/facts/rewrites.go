package facts

import (
	"slices"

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
			*s.arg, g.Rewritten = value.String(text), true
		}
	}
	return nil
}

// ExcludeForbidden makes the call's searches leave out what is forbidden, where
// their facts say excludable. It can add to args, so no other rewrite may follow.
func (g *Gathered) ExcludeForbidden(args value.Value) {
	r := g.pending()
	for _, l := range r.lines {
		*l.arg, g.Rewritten = value.String(shell.Exclude(l.arg.Str(), l.names)), true
	}
	if len(r.globs) == 0 {
		return
	}
	slices.Sort(r.globs)
	globs := value.Array(slices.Concat(args.Field(r.excludeArg).Values(), value.Strings(slices.Compact(r.globs)).Values())...)
	if at := args.Put(value.String(r.excludeArg), globs); at >= 0 {
		args.Values()[at] = globs
	}
	g.Rewritten = true
}
