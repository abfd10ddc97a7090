package wrap

import (
	"fmt"
	"slices"
)

// A Choice names servers to change, or to leave. The zero value takes all.
type Choice struct{ Only, Skip []string }

// Takes reports whether a server is to be changed.
func (c Choice) Takes(name string) bool {
	return !slices.Contains(c.Skip, name) && (len(c.Only) == 0 || slices.Contains(c.Only, name))
}

// Check fails for a name that none of the servers has, since a misspelt one would change the wrong ones.
func (c Choice) Check(servers []Change) error {
	var names []string
	for _, s := range servers {
		names = append(names, s.Found.Name)
	}
	slices.Sort(names)
	for _, name := range slices.Concat(c.Only, c.Skip) {
		if !slices.Contains(names, name) {
			return fmt.Errorf("no server is named %q: there are %q", name, slices.Compact(names))
		}
	}
	return nil
}
