package shell

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/pdp/internal/programs"
)

type names = programs.Names

// An option is one that a command is given.
type option struct {
	name     string
	value    word
	hasValue bool
	last     word // the last argument that it takes up
}

// nextOptions reads the options in args[0], which starts with a dash, and
// returns the arguments after them. Only those in valued take a separate value.
func nextOptions(args []word, valued names) (options []option, rest []word) {
	arg, rest := args[0], args[1:]
	add := func(name, attached string, isAttached bool) {
		o := option{name, word{text: attached}, isAttached, arg}
		if !isAttached && valued.Has(name) && len(rest) > 0 {
			o.value, o.hasValue, o.last, rest = rest[0], true, rest[0], rest[1:]
		}
		options = append(options, o)
	}
	if strings.HasPrefix(arg.text, "--") {
		add(strings.Cut(arg.text, "="))
		return options, rest
	}
	const mostLetters = 32
	for i := 1; i < len(arg.text); i++ {
		name, attached := "-"+arg.text[i:i+1], arg.text[i+1:]
		if valued.Has(name) || i == mostLetters {
			add(name, attached, attached != "")
			break
		}
		add(name, "", false)
	}
	return options, rest
}

func (w word) isOption() bool { return len(w.text) > 1 && w.text[0] == '-' }

// split parts a command's arguments, of which options may follow operands.
func split(args []word, valued names) (options []option, operands []word) {
	for len(args) > 0 {
		switch {
		case args[0].text == "--":
			return options, append(operands, args[1:]...)
		case args[0].isOption():
			var some []option
			some, args = nextOptions(args, valued)
			options = append(options, some...)
		default:
			operands, args = append(operands, args[0]), args[1:]
		}
	}
	return options, operands
}

// values returns those of the options with one of the names.
func values(options []option, wanted names) (found []word) {
	for _, o := range options {
		if wanted.Has(o.name) {
			found = append(found, o.value)
		}
	}
	return found
}

// given returns the first option that may be one of the names, or "".
func given(options []option, wanted names) string {
	for _, o := range options {
		if wanted.MayMean(o.name) {
			return o.name
		}
	}
	return ""
}

// isSeparate reports whether the option's value is an argument of its own.
func (o option) isSeparate() bool { return o.hasValue && o.last == o.value }

// takes reports whether a form lists an option. A value that looks like an option may be one, in another version.
func takes(f *programs.Form, o option) bool {
	return !o.value.unknown && !o.value.globbed && (!o.isSeparate() || !o.value.isOption()) && f.Takes(o.name, o.value.text)
}

// fits reports whether a program's arguments are of a form, which may be nil.
func fits(f *programs.Form, args []word) bool {
	if f == nil {
		return false
	}
	valued := f.AllValued()
	listsOptions := strings.TrimSpace(string(f.Flags+valued)) != ""
	if !listsOptions && f.Needs == "" && f.Most == nil && f.Operands.Regexp == nil {
		return true
	}
	options, operands := split(args, valued)
	switch {
	case len(known(args)) < len(args), f.Most != nil && len(operands) > *f.Most:
		return false
	case listsOptions && slices.ContainsFunc(options, func(o option) bool { return !takes(f, o) }):
		return false
	case slices.ContainsFunc(operands, func(operand word) bool { return !f.Operands.Matches(operand.text) }):
		return false
	default:
		return f.Needs == "" || len(values(options, f.Needs)) > 0 || f.Bare != nil && len(operands) <= *f.Bare
	}
}
