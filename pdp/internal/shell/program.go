package shell

import (
	"path/filepath"
	"strings"
)

// A program is what is known of a common one's arguments. It makes the check
// sharper both ways: a pattern is not taken for a path, and a write is a write.
type program struct {
	use Use // of its operands
	// The options that take a value: text, a path, a folder to work in, a folder to write in.
	text, paths, chdir, into names
	// pairs take a name and a text, and filePairs a name and a path.
	pairs, filePairs names
	// flags, if set, is all the other options that are known. One that ends in = must have its value attached.
	flags names

	textOperands bool
	// Its first operand is a pattern or a script, unless one of these gives that.
	patternUnless names
	// scripts is the options that give the script, if the program takes one.
	scripts      names
	lastIsTarget bool
	// here says that without operands it works on the current folder.
	here bool

	recursive names // with these, its use is below
	below     Use
	inPlace   names // with these, its use is Edit
	// With these, it runs another program or follows links to anywhere.
	unknown names
	// within is the same, for text anywhere in an argument.
	within  names
	exclude *exclusion
	// check takes what the other fields cannot say.
	check func(*walk, invocation)
}

// An invocation is what a known program is given.
type invocation struct {
	options  []option
	operands []word // without the pattern or the script
	script   string
	folder   string
}

// knows is true of any option, unless the program lists its flags.
func (p *program) knows(o option) bool {
	return p.flags == "" || p.flags.has(o.name) || p.valued().has(o.name) || o.hasValue && p.flags.has(o.name+"=")
}

func (p *program) valued() names { return p.text + " " + p.paths + " " + p.chdir + " " + p.into }

// withoutPairs leaves out each option in pairs, with its two values, and
// attaches its path to each in filePairs.
func (p *program) withoutPairs(args []word) (rest []word) {
	for ; len(args) > 0 && args[0].text != "--"; args = args[1:] {
		switch whole := len(args) > 2 && !args[1].globbed && !args[2].globbed; {
		case whole && p.pairs.has(args[0].text):
			args = args[2:]
		case whole && p.filePairs.has(args[0].text):
			rest, args = append(rest, word{text: args[0].text + "=" + args[2].text}), args[2:]
		default:
			rest = append(rest, args[0])
		}
	}
	return append(rest, args...)
}

func (w *walk) program(name string, words []word, folder string) {
	args, in := words[1:], folders{folder}
	switch {
	case name == "git":
		args, in = w.gitOptions(args, folder)
	case name == "sed" || name == "gsed":
		args = sedArguments(args)
	case strings.HasPrefix(name, "python") && len(args) > 1 && args[0].text == "-m" && pythonTools.has(args[1].text):
		name, args = args[1].text, args[2:]
	}
	p, isKnown := programs[name]
	if len(args) > 0 {
		if sub, ok := programs[name+" "+args[0].text]; ok {
			p, isKnown, args = sub, true, args[1:]
		}
	}
	for _, folder := range in {
		if isKnown && (p.use != Mention || p.text != "" || p.textOperands) {
			w.knownProgram(&p, words[0], args, folder)
		} else {
			w.otherProgram(&p, name, args, folder)
		}
	}
	w.linked = w.linked || name == "ln"
}

// otherProgram takes every argument for a possible path.
func (w *walk) otherProgram(p *program, name string, args []word, folder string) {
	w.changed = true
	w.path(Path{Folder: folder, Word: ".", Use: Read})
	in := folders{folder}
	for i, arg := range args {
		option, value, attached := strings.Cut(arg.text, "=")
		if p.unknown.mayMean(option) {
			w.unknown("what %s %s does", name, option)
		}
		if part := p.within.in(arg.text); part != "" {
			w.unknown("what %s %s does", name, part)
		}
		if p.chdir.has(option) && !attached && i+1 < len(args) {
			value = args[i+1].text
		}
		if p.chdir.has(option) {
			in = w.alsoEnter(in, value)
		}
	}
	for _, folder := range in {
		w.mentionFor(name, args, folder)
	}
}

func (w *walk) knownProgram(p *program, first word, args []word, folder string) {
	name := filepath.Base(first.text)
	options, operands := split(p.withoutPairs(args), p.valued())
	if option := given(options, p.unknown); option != "" {
		w.unknown("what %s %s does", name, option)
	}
	in, sure, hasTarget := folders{folder}, true, false
	for _, o := range options {
		if !p.knows(o) || p.into.mayMean(o.name) && !p.into.has(o.name) {
			w.unknown("what %s %s does", name, o.name)
		}
		switch {
		case p.text.has(o.name) && !o.value.globbed:
		case p.into.has(o.name):
			w.path(Path{Folder: folder, Word: o.value.text, Use: Write})
			hasTarget = true
		case p.chdir.has(o.name):
			in = w.alsoEnter(in, o.value.text)
			fallthrough
		case o.hasValue:
			w.mention([]word{o.value}, folder)
		case len(o.name) == 2 && o.name[1] == '/': // -X/path, for an X that is not known
			w.guess(o.last.text, folder)
		}
		// A name that is cut short may have taken the next argument.
		sure = sure && (p.valued().has(o.name) || !p.valued().mayMean(o.name))
	}
	script := values(options, p.scripts)
	if p.patternUnless != "" && given(options, p.patternUnless) == "" && len(operands) > 0 {
		script = operands[:1]
		if sure && !operands[0].globbed {
			operands = operands[1:]
		}
	}
	if p.scripts != "" && !sure {
		w.unknown("which argument is the script of %s", name)
	}
	if p.check != nil {
		p.check(w, invocation{options, operands, strings.Join(known(script), "\n"), folder})
	}
	path := Path{Use: p.use}
	if given(options, p.recursive) != "" {
		path.Use = p.below
	}
	if given(options, p.inPlace) != "" {
		path.Use = Edit
	}
	if p.exclude != nil && !w.quoted && (!w.ignores || !p.exclude.yields) {
		path.Slot = p.exclude.slot(options, first)
	}
	readsInput := w.piped && name == "rg" && given(options, "--files") == ""
	if len(operands) == 0 && (p.here && !readsInput || path.Use != p.use && path.Use != Edit) {
		operands = []word{{text: "."}}
	}
	w.changed = w.changed || p.use == Mention && !p.textOperands
	for _, path.Folder = range in {
		for i, operand := range operands {
			one := path
			one.Word = operand.text
			switch {
			case operand.unknown || p.textOperands && !operand.globbed:
			case p.lastIsTarget && !hasTarget && i == len(operands)-1:
				one.Use = Write
				w.path(one)
			case one.Use == Mention && !p.textOperands:
				w.guess(one.Word, one.Folder)
			default:
				one.Use = max(one.Use, Read)
				w.path(one)
				if _, file, ok := strings.Cut(one.Word, ":"); ok && name == "git" { // REVISION:FILE
					w.path(Path{Folder: one.Folder, Word: file, Use: Read})
				}
			}
		}
	}
	if name == "git" {
		w.path(Path{Folder: folder, Word: ".", Use: Read})
	}
}
