package programs

import (
	"maps"
	"slices"
	"strings"
)

// DangerAfter returns a dangerous command that starts with a name, such as "rm -r" for "rm", and
// what that does. Both are empty if an entry of that name allows none that is known.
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
		p := t.Find(known)
		switch at := slices.IndexFunc(p.Dangers, func(d Danger) bool { return !d.Explicit }); {
		case at >= 0:
			argument, _, _ := strings.Cut(strings.TrimSpace(string(p.Dangers[at].When)), " ")
			return known + " " + argument, p.Dangers[at].Does
		case p.Danger != "":
			return known, p.Danger
		}
	}
	return "", ""
}
