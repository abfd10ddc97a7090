package shell

import (
	"slices"
	"strings"

	"github.com/interlock/interlock/pdp/internal/programs"
)

var uses = map[programs.Use]Use{
	"text": Read, "stat": Stat, "names": Names, "read": Read, "copy": Copy, "search": Search, "search_top": SearchTop,
	"list": ListBelow, "write": Write, "edit": Edit, "delete": Delete,
}

// arguments is what a known program is given.
type arguments struct {
	options  []option
	operands []word // without the pattern or the script
	script   string
	folder   string
}

// program takes a command that runs no other. What is known of its arguments makes the
// check sharper both ways: a pattern is not taken for a path, and a write is a write.
func (w *walk) program(c *invocation) {
	writes, input := w.writes, w.input
	w.output = nil
	switch {
	case c.Syntax == "find":
		w.find(c)
	case c.Use != "" || c.Text != "" && c.Tasks == nil:
		for _, folder := range c.in {
			w.knownProgram(c, folder)
		}
	case w.command(c).Group == programs.Readers:
		w.reader(c)
	default:
		w.changed = true
		for _, folder := range c.in {
			w.path(Path{Folder: folder, Word: ".", Use: RunIn})
		}
		w.otherArguments(c, c.args)
		w.task(c)
		w.checker(c)
	}
	if command := w.command(c); w.writes > writes && command.Group == programs.Readers && c.Syntax != "find" {
		command.Group, command.Does = "", excerpt(strings.Join(c.head, " "))+" changes files"
	}
	if c.Syntax != "find" {
		w.output = w.outputOf(c, input)
	}
	w.staged = w.staged || c.name == "git" && w.command(c).Group == ""
	w.linked = w.linked || c.name == "ln"
}

// checkOption reports an option that goes beyond what the line shows.
func (w *walk) checkOption(c *invocation, option string) {
	switch {
	case c.Runs.MayMean(option):
		w.hidden("the program that %s %s runs", c.name, option)
	case c.Unknown.MayMean(option) && w.command(c).Danger:
		w.unknown("what is lost when %s", w.command(c).Does)
	case c.Unknown.MayMean(option):
		w.unknown("what %s %s does", c.name, option)
	}
}

// otherArguments takes every argument for a possible path.
func (w *walk) otherArguments(c *invocation, args []word) {
	in, moved := c.in, slices.Clone(args) // what counts in a folder that an option leads to
	for i, arg := range args {
		option, value, attached := strings.Cut(arg.text, "=")
		w.checkOption(c, option)
		if part := c.Within.In(arg.text); part != "" {
			w.hidden("what %s %s does", c.name, part)
		}
		if c.Chdir.Has(option) && !attached && i+1 < len(args) {
			value, moved[i+1] = args[i+1].text, word{}
		}
		if c.Chdir.Has(option) {
			in, moved[i] = w.alsoEnter(in, value), word{}
		}
	}
	for _, folder := range c.in {
		w.mentionFor(c.name, c.Labels, args, folder)
	}
	for _, folder := range in[min(len(in), len(c.in)):] {
		w.path(Path{Folder: folder, Word: ".", Use: RunIn})
		w.mentionFor(c.name, c.Labels, moved, folder)
	}
}

// reader takes a form that only reads, and whose entry does not say what its operands are.
func (w *walk) reader(c *invocation) {
	var valued names
	if c.Reader != nil {
		valued = c.Reader.AllValued()
	}
	options, operands := split(c.args, valued)
	for _, o := range options {
		w.checkOption(c, o.name)
	}
	for _, filter := range values(options, c.Scripts) {
		w.jq(arguments{script: filter.text})
	}
	for _, folder := range c.in {
		w.path(Path{Folder: folder, Word: ".", Use: Read})
		for _, operand := range operands {
			if route, _, _ := strings.Cut(operand.text, "?"); c.Syntax == "endpoint" { // it may end in a file's name
				w.path(Path{Folder: folder, Word: strings.TrimLeft(unescaped(route), "/"), Use: Read})
			} else if _, file, ok := strings.Cut(operand.text, ":"); !ok || !strings.HasPrefix(file, "//") {
				w.path(Path{Folder: folder, Word: operand.text, Use: w.readerUse(folder, operand.text), IfExists: true})
			}
		}
	}
}

// readerUse takes an operand that names a file to be read. A folder's name is often a branch's or a package's too.
func (w *walk) readerUse(folder, operand string) Use {
	if w.Remote {
		return Read
	}
	if _, isDir := w.Disk.Entry(join(folder, operand)); isDir {
		return Stat
	}
	return Read
}

// knows is true of any option, unless the program lists its flags.
func knows(p *programs.Program, o option) bool {
	return p.Flags == "" || p.Flags.Has(o.name) || p.Valued().Has(o.name) || o.hasValue && p.Flags.Has(o.name+"=")
}

// withoutPairs leaves out each option in pairs, with its two values, and
// attaches its path to each in file_pairs.
func withoutPairs(p *programs.Program, args []word) (rest []word) {
	for ; len(args) > 0 && args[0].text != "--"; args = args[1:] {
		switch whole := len(args) > 2 && !args[1].globbed && !args[2].globbed; {
		case whole && p.Pairs.Has(args[0].text):
			args[2].acceptValue()
			args = args[2:]
		case whole && p.FilePairs.Has(args[0].text):
			rest, args = append(rest, word{text: args[0].text + "=" + args[2].text}), args[2:]
		default:
			rest = append(rest, args[0])
		}
	}
	return append(rest, args...)
}

func (w *walk) knownProgram(c *invocation, folder string) {
	args := c.args
	if c.Syntax == "sed" {
		args = sedArguments(args)
	}
	options, operands := split(withoutPairs(c.Program, args), c.Valued())
	in, sure := w.options(c, options, folder)
	script := values(options, c.Scripts)
	hasPattern := c.PatternUnless == "" || given(options, c.PatternUnless) != "" || len(operands) > 0 && !operands[0].unknown
	if c.PatternUnless != "" && given(options, c.PatternUnless) == "" && len(operands) > 0 {
		script = operands[:1]
		if sure && !operands[0].globbed {
			operands = operands[1:]
		}
	}
	operands = slices.DeleteFunc(slices.Clone(operands), func(operand word) bool { return isExclusion(c, operand) })
	if c.Scripts != "" && !sure {
		w.unknown("which argument is the script of %s", c.name)
	}
	path := Path{Use: uses[c.Use]}
	if given(options, c.Recursive) != "" {
		path.Use = uses[c.Below]
	}
	if given(options, c.InPlace) != "" {
		path.Use = Edit
	}
	if e := exclusions[c.Syntax]; e != nil && !w.quoted && hasPattern && (!w.ignores || !e.yields) && given(options, c.Untracked) == "" {
		path.Slot = e.slot(options, c.words)
	}
	w.checkSyntax(c, arguments{options, operands, strings.Join(known(script), "\n"), folder})
	if !slices.ContainsFunc(operands, func(operand word) bool { return operand.open == nil }) {
		operands = append(w.implied(c, options, path.Use), operands...)
	}
	if c.Syntax == "git_grep" && !w.Remote {
		operands = append(operands, w.gitSearched(operands, folder)...)
	}
	w.changed = w.changed || c.Use == ""
	takesFiles := sure && hasPattern && c.Syntax != "uniq" && !c.LastIsTarget && given(options, "--in-place") == ""
	for _, path.Folder = range in {
		for i, operand := range operands {
			one := path
			if c.LastIsTarget && given(options, c.Into) == "" && i == len(operands)-1 {
				one.Use = Write
			}
			if operand.open != nil && takesFiles && c.Use != "text" {
				w.supply(operand.open, one)
			}
			w.operand(c, operand, one)
			if c.name == "mkdir" && !operand.unknown {
				w.made = append(w.made, join(path.Folder, operand.text))
			}
		}
		if c.LastIsTarget {
			w.copies(c, arguments{options: options, operands: operands, folder: path.Folder})
		}
	}
	if c.name == "git" {
		w.path(Path{Folder: folder, Word: ".", Use: runUse(c)})
	}
}

func runUse(c *invocation) Use {
	if c.Reader != nil {
		return Read
	}
	return RunIn
}

// options returns the folders that a program works in, and whether its operands are sure to be those.
func (w *walk) options(c *invocation, options []option, folder string) (in folders, sure bool) {
	in, sure = folders{folder}, true
	for i, o := range options {
		w.checkOption(c, o.name)
		if !knows(c.Program, o) || c.Into.MayMean(o.name) && !c.Into.Has(o.name) {
			w.unknown("what %s %s does", c.name, o.name)
		}
		// An option that is not known may have taken this one for its value.
		isCertain := i == 0 || c.Flags != "" || options[i-1].hasValue
		switch {
		case c.Text.Has(o.name) && !o.value.globbed:
			if isCertain && !c.Scripts.Has(o.name) {
				o.value.acceptValue()
			} else if name, _, _ := strings.Cut(o.value.text, "="); !isCertain && o.isSeparate() && (c.Runs + " " + c.Unknown + " " + c.Into).MayMean(name) {
				w.unknown("what %s %s does", c.name, name)
			}
		case c.Into.Has(o.name):
			w.path(Path{Folder: folder, Word: o.value.text, Use: Write})
		case c.name == "git" && o.name == "-L":
			w.gitRange(o.value.text, folder)
		case c.Chdir.Has(o.name):
			in = w.alsoEnter(in, o.value.text)
			fallthrough
		case o.hasValue:
			w.mention([]word{o.value}, folder)
		case len(o.name) == 2 && o.name[1] == '/': // -X/path, for an X that is not known
			w.guess(o.last.text, folder)
		}
		// A name that is cut short may have taken the next argument.
		sure = sure && (c.Valued().Has(o.name) || !c.Valued().MayMean(o.name))
	}
	return in, sure
}

// implied returns what a program works on if it has no operands.
func (w *walk) implied(c *invocation, options []option, use Use) []word {
	readsInput := w.piped && c.Syntax == "rg" && given(options, "--files") == ""
	if c.Here && !readsInput || use != uses[c.Use] && use != Edit {
		return []word{{text: "."}}
	}
	return nil
}

func (w *walk) checkSyntax(c *invocation, a arguments) {
	readsInput := func(operand word) bool { return operand.text == "-" || isOrdinary(operand.text) }
	if c.Use != "text" && c.name != "git" && !w.ownInput && (len(a.operands) == 0 && !c.Here || slices.ContainsFunc(a.operands, readsInput)) {
		w.consumers++
	}
	if given(a.options, c.Untracked) != "" {
		w.gitUntracked(a)
	}
	switch c.Syntax {
	case "sed":
		w.sed(a)
	case "awk":
		w.awk(a)
	case "jq":
		w.jq(a)
	case "git_diff":
		w.gitDiff(a)
	case "uniq": // it writes to its second operand
		if len(a.operands) > 1 && a.operands[1].text != "-" {
			w.path(Path{Folder: a.folder, Word: a.operands[1].text, Use: Write})
		}
	}
}

func (w *walk) operand(c *invocation, operand word, p Path) {
	p.Word = operand.text
	switch {
	case operand.unknown:
		if printsOnly(c.name, c.args) {
			operand.acceptText()
		}
	case c.Use == "text" && !operand.globbed:
	case c.Use == "text":
		p.Use = Names
		w.path(p)
	case names("test [").Has(c.name):
		w.stat(operand, p.Folder)
	case p.Use == Mention:
		w.guess(p.Word, p.Folder)
	default:
		w.path(p)
		if _, file, ok := strings.Cut(p.Word, ":"); ok && c.name == "git" { // REVISION:FILE
			w.gitRange(":"+file, p.Folder)
		}
	}
}
