package shell

import (
	"slices"
	"strings"
)

// A state is one way that the shell may be at a point in the line.
type state struct {
	folder string
	vars   variables
}

// states is empty in a part of the line that cannot be reached.
type states []state

// and gives up the variables that differ, if there are too many states otherwise.
func (s states) and(more states) states {
	s = s.plus(more)
	if len(s) > maxFolders {
		s = s.folders().with(s.shared())
	}
	return s
}

func (s states) plus(more states) states {
	for _, one := range more {
		if !slices.Contains(s, one) {
			s = append(slices.Clip(s), one)
		}
	}
	return s
}

func (s states) folders() (in folders) {
	for _, one := range s {
		in = in.and(folders{one.folder})
	}
	return in
}

func (f folders) with(vars variables) (s states) {
	for _, folder := range f {
		s = append(s, state{folder, vars})
	}
	return s
}

// shared returns the variables that have the same value in every state.
func (s states) shared() (vars variables) {
	if len(s) == 0 {
		return ""
	}
	for binding := range strings.SplitSeq(string(s[0].vars), "\x00") {
		name, text, _ := strings.Cut(binding, "=")
		if !slices.ContainsFunc(s, func(one state) bool { return one.vars.get(name) != value(text) }) {
			vars = vars.set(name, value(text))
		}
	}
	return vars
}

func (s states) set(name string, v value) (changed states) {
	for _, one := range s {
		changed = changed.and(states{{one.folder, one.vars.set(name, v)}})
	}
	return changed
}

// An outcome is how the shell may be after a statement succeeds, and after it fails.
type outcome struct{ ok, failed states }

func stay(in states) outcome { return outcome{in, in} }

func (o outcome) either() states { return o.ok.and(o.failed) }

// orStart lets a part that cannot be reached be checked all the same.
func (w *walk) orStart(in states) states {
	if len(in) == 0 {
		return states{{folder: w.Cwd}}
	}
	return in
}
