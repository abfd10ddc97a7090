package shell

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/interlock/interlock/pdp/internal/programs"
)

// A value is what is known of a variable or an output: a letter for its kind, and
// then its text or the index of its list. It is empty if nothing is known.
type value string

const (
	exact     value = "=" // and its text
	token     value = "#" // a hash or a count, or empty
	someText  value = "?" // it comes from the line's own commands, so it is no secret
	someWords value = "w" // the same, with no wildcard
	someFile  value = "@" // and an index of walk.lists
)

func (v value) is(kind value) (rest string, ok bool) {
	return strings.CutPrefix(string(v), string(kind))
}

func (w *walk) fileOf(list *fileList) value {
	w.lists = append(w.lists, list)
	return someFile + value(strconv.Itoa(len(w.lists)-1))
}

// variables holds NAME=value for each that is known, sorted and with a NUL after each, so that states compare.
type variables string

func (vars variables) get(name string) value {
	for binding := range strings.SplitSeq(string(vars), "\x00") {
		if text, ok := strings.CutPrefix(binding, name+"="); ok {
			return value(text)
		}
	}
	return ""
}

func (vars variables) set(name string, v value) variables {
	const most, mostBytes = 32, 16 << 10
	bindings := slices.DeleteFunc(strings.SplitAfter(string(vars), "\x00"), func(binding string) bool { return strings.HasPrefix(binding, name+"=") })
	if v != "" && len(bindings) <= most && len(vars)+len(v) < mostBytes && !programs.IsSpecial(name) {
		bindings = append(bindings, name+"="+string(v)+"\x00")
	}
	slices.Sort(bindings)
	return variables(strings.Join(bindings, ""))
}

// sets records that the line sets a variable.
func (w *walk) sets(name string, harmless bool) {
	name = excerpt(name)
	if !slices.Contains(w.Variables, name) {
		w.Variables = append(w.Variables, name)
	}
	if !harmless && !slices.Contains(w.Harmful, name) {
		w.Harmful = append(w.Harmful, name)
	}
}

// isOwn reports whether a variable that is not exported is the line's own affair. A name in capitals
// may have been exported earlier, so the line must have a use for it.
func (w *walk) isOwn(name string) bool {
	isUsed := strings.Contains(w.text, "$"+name) || strings.Contains(w.text, "${"+name)
	return !programs.IsSpecial(name) && (isUsed || name != strings.ToUpper(name))
}

// assign returns the variables after an assignment. Exported says that programs will get it.
func (w *walk) assign(a *syntax.Assign, at state, exported bool) variables {
	if !w.step() {
		return ""
	}
	w.substitutions(a, at)
	if a.Name == nil || a.Index != nil || a.Array != nil {
		w.unknown("the variables that a declaration or an array sets")
		if a.Name != nil {
			w.sets(a.Name.Value, false)
		}
		return ""
	}
	name, v := a.Name.Value, value("")
	if !a.Naked {
		v = w.valueOf(a.Value, at)
	}
	if a.Append {
		v = ""
	}
	text, isExact := v.is(exact)
	w.sets(name, isExact && programs.IsHarmless(name, text) || !exported && w.isOwn(name))
	if exported && isExact {
		w.mentionIfExists([]word{{text: text}}, at.folder)
	}
	return at.vars.set(name, v)
}

// declare takes export, local and their like.
func (w *walk) declare(c *syntax.DeclClause, in states) (out states) {
	name := c.Variant.Value
	command := Command{Words: []string{name}, Entry: name, Does: name + " sets variables"}
	if name == "export" {
		command.Group = programs.Readers
	}
	w.Commands = append(w.Commands, command)
	if len(c.Args) == 0 {
		w.unknown("the variables that %s prints", name)
	}
	for _, at := range w.orStart(in) {
		after := at.vars
		for _, a := range c.Args { // all are expanded before any is set
			if w.assign(a, at, true); a.Name != nil {
				after = after.set(a.Name.Value, "")
			}
		}
		out = out.and(states{{at.folder, after}})
	}
	return out
}

// read returns the names that the built-in of that name sets if it succeeds. It is nil for any form but the plain ones.
func (w *walk) read(args []word) (set []string) {
	options, operands := split(args, "-d")
	isOdd := func(o option) bool {
		return o.name != "-r" && (o.name != "-d" || o.value.text != "" || o.value.unknown)
	}
	if slices.ContainsFunc(options, isOdd) || slices.ContainsFunc(operands, func(name word) bool { return !syntax.ValidName(name.text) }) {
		return nil
	}
	for _, name := range operands {
		if !w.step() {
			return nil
		}
		w.sets(name.text, w.isOwn(name.text))
		set = append(set, name.text)
	}
	return set
}
