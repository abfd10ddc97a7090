package shell

import (
	"path"
	"slices"
	"strings"
)

const (
	makeFiles  names = "-f --file --makefile"
	makeValued names = makeFiles + " -C -I -o -W -E --directory --include-dir --old-file --what-if --eval"
	// These run text as a makefile, or print the environment.
	makeUnknown names = "-E --eval -p --print-data-base"
	// These change how fast or how quietly make works, and not what it makes. A number may follow the first kind.
	makeCounts names = "-j -l --jobs --load-average"
	makeManner names = makeCounts + " -k -s -w -B --keep-going --silent --quiet --print-directory --no-print-directory --always-make"
	// These variables name programs, or change how make works.
	makePrograms names = "SHELL MAKE MAKEFLAGS GNUMAKEFLAGS MAKEFILES PATH CC CXX CPP LD AS AR RM GO CARGO PYTHON NODE NPM LD_PRELOAD BASH_ENV"
)

// choosesCommand is false for an assignment such as V=1 or PKG=./parser/..., which
// is one plain word in any recipe.
func choosesCommand(variable, value string) bool {
	const alphanumeric = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_" + digits
	isPlain := strings.Trim(variable, alphanumeric) == "" && strings.Trim(value, alphanumeric+"./:,+-") == ""
	return !isPlain || makePrograms.has(variable)
}

// make takes each target after the first for a command of its own, so that an entry
// for make test does not allow make test deploy.
func (w *walk) make(words []word) {
	var start []word // the words before the first target
	for args := words[1:]; len(args) > 0; {
		if args[0].isOption() {
			var options []option
			options, args = nextOptions(args, makeValued)
			for _, o := range options {
				isPiped := makeFiles.mayMean(o.name) && (!o.hasValue || o.value.text == "-" || isOrdinary(o.value.text))
				if isPiped || makeUnknown.mayMean(o.name) {
					w.unknown("what make %s does", o.name)
				}
			}
			continue
		}
		before, arg := words[:len(words)-len(args)], args[0]
		switch variable, value, assigns := strings.Cut(arg.text, "="); {
		case assigns && choosesCommand(variable, value):
			w.sets(variable)
		case assigns:
		case isNumber(arg.text): // the number after -j or -l, or an unknown word
		case start == nil:
			start = before
		default:
			w.Commands = append(w.Commands, Command{known(slices.Concat(start, args[:1])), known(before), known(args)})
			w.step()
		}
		args = args[1:]
		if w.err != nil {
			return
		}
	}
}

func isNumber(text string) bool { return strings.Trim(text, digits+".") == "" }

// Plain returns the words of a command of make without the options and variables before its
// target that do not change what it makes. It is nil if there are none.
func (c Command) Plain() []string {
	if path.Base(c.Words[0]) != "make" {
		return nil
	}
	rest := c.Words[1:]
	for len(rest) > 0 && leadsTarget(rest[0]) {
		takesNumber := makeCounts.has(rest[0])
		if rest = rest[1:]; takesNumber && len(rest) > 0 && isNumber(rest[0]) {
			rest = rest[1:]
		}
	}
	if len(rest) == len(c.Words)-1 {
		return nil
	}
	return slices.Concat(c.Words[:1], rest)
}

// leadsTarget is true of -j4, -sk, --jobs=4 and V=1.
func leadsTarget(text string) bool {
	arg := word{text: text}
	if !arg.isOption() {
		variable, value, assigns := strings.Cut(text, "=")
		return assigns && !choosesCommand(variable, value)
	}
	options, _ := nextOptions([]word{arg}, makeCounts)
	return !slices.ContainsFunc(options, func(o option) bool { return !makeManner.has(o.name) || !isNumber(o.value.text) })
}
