package programs

import (
	"maps"
	"slices"
	"strings"
)

// DangerAfter returns a dangerous command that starts with a name, such as "git reset --hard"
// for "git reset", and what that does. Both are empty if none is known.
func (t *Table) DangerAfter(name string) (command, does string) {
	names := slices.Collect(maps.Keys(builtIn().entries))
	if t != nil {
		names = slices.AppendSeq(names, maps.Keys(t.own))
	}
	slices.Sort(names)
	for _, known := range names {
		if !strings.HasPrefix(known+" ", name+" ") {
			continue
		}
		switch p := t.Find(known); {
		case len(p.Dangers) > 0:
			argument, _, _ := strings.Cut(strings.TrimSpace(string(p.Dangers[0].When)), " ")
			return known + " " + argument, p.Dangers[0].Does
		case p.Danger != "":
			return known, p.Danger
		}
	}
	return "", ""
}
