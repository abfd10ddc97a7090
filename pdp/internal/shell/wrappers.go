package shell

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock/interlock/pdp/internal/programs"
)

// unwrap takes a program that runs the command in its arguments.
func (w *walk) unwrap(c *invocation) move {
	out := folders{c.folder}
	options, args, in := w.wrapperOptions(c)
	if given(options, c.Wraps.Describes) != "" {
		return within(out)
	}
	args = args[min(c.Wraps.Operands, len(args)):]
	for ; c.Wraps.Assigns && len(args) > 0 && strings.Contains(args[0].text, "="); args = args[1:] {
		name, text, _ := strings.Cut(args[0].text, "=")
		w.sets(name, programs.IsHarmless(name, text))
	}
	if c.Syntax == "env" && len(args) == 0 {
		w.unknown("the variables that %s prints", c.name)
	}
	before := known(c.words[:len(c.words)-len(args)])
	if c.Syntax == "xargs" {
		defer func(piped, quoted bool) { w.piped, w.quoted = piped, quoted }(w.piped, w.quoted)
		args = w.xargs(options, args)
		defer w.settle(args)
	}
	inner := len(w.Commands)
	for _, folder := range in {
		if w.input = nil; c.Wraps.Joins {
			w.joined(args, folder)
			continue
		}
		// Only command and builtin let a cd take effect, but any may.
		after := w.run(args, slices.Concat(c.wrapper, before), folder)
		out = out.and(slices.DeleteFunc(slices.Clone(after.ok.and(after.failed)), func(f string) bool { return f == folder }))
	}
	if w.output = nil; inner < len(w.Commands) && !c.Wraps.Joins {
		w.describeWrapped(c, before, &w.Commands[inner], in)
	}
	return within(out)
}

func (w *walk) wrapperOptions(c *invocation) (all []option, args []word, in folders) {
	wr := c.Wraps
	for args, in = c.args, c.in; len(args) > 0 && args[0].isOption(); {
		if args[0].text == "--" {
			return all, args[1:], in
		}
		var options []option
		options, args = nextOptions(args, wr.Valued+" "+wr.Chdir+" "+c.Unknown)
		for _, o := range options {
			switch {
			case wr.Chdir.Has(o.name):
				in = w.enter(c.folder, o.value.text)
				w.path(Path{Folder: c.folder, Word: o.value.text, Use: Read})
			case c.Unknown.Has(o.name):
				w.unknown("what %s %s does", c.name, o.name)
				w.mention([]word{o.value}, c.folder)
			case !wr.Flags.Has(o.name) && !wr.Valued.Has(o.name) && !wr.Describes.Has(o.name):
				w.hidden("what %s %s does", c.name, o.name)
				w.mention([]word{o.value}, c.folder)
			}
		}
		all = append(all, options...)
	}
	return all, args, in
}

// describeWrapped gives one entry to a wrapper and its command, unless the wrapper itself is harmless.
func (w *walk) describeWrapped(c *invocation, before []string, inner *Command, in folders) {
	outer := w.command(c)
	if outer.Group == programs.Readers {
		return
	}
	if outer.Entry = ""; inner.Entry != "" && inner.Plain == nil && entry(before) != "" {
		outer.Entry = entry(before) + " " + inner.Entry
		inner.Entry = outer.Entry
	}
	name := inner.Words[0]
	if c.Wraps.Installed == "" || c.unsure || !c.isInstalled || len(in) != 1 || strings.Contains(name, "/") || !w.isChecker(inner.Words) {
		return
	}
	if top := w.above(in[0], filepath.Join(c.Wraps.Installed, name)); top != "" {
		w.path(Path{Folder: top, Word: ".", Use: RunIn})
		outer.Group, inner.Group = programs.Tasks, programs.Tasks
	}
}

// xargs returns the words of its command, with one that stands for the input.
func (w *walk) xargs(options []option, args []word) []word {
	open := &openWord{why: "the arguments that xargs adds", computed: true}
	if w.input != nil && given(options, "-d") == "" {
		open.files = w.input.files
	}
	if given(options, "-0 --null") == "" {
		open.files = open.files.split()
	}
	w.piped = false
	if !w.ownInput {
		w.consumers++
	}
	if len(args) == 0 {
		args = []word{{text: "echo"}}
	}
	marks := values(options, "-I")
	if len(marks) == 0 {
		return append(slices.Clip(args), word{unknown: true, open: open})
	}
	if len(marks) > 1 || marks[0].text != "{}" || given(options, "-n -L") != "" {
		w.quoted = true // the mark may occur in what would be added
		w.unknown("%s", open.why)
	}
	return w.replaced(args, marks[0].text, open)
}

// replaced puts an open word in the place of each that is a mark.
func (w *walk) replaced(args []word, mark string, open *openWord) []word {
	args = slices.Clone(args)
	for i, arg := range args {
		if arg.text == mark && !arg.unknown {
			args[i] = word{unknown: true, open: new(*open)}
		} else if strings.Contains(arg.text, mark) {
			w.unknown("%s", open.why)
		}
	}
	return args
}
