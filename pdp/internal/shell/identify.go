package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/pattern"

	"github.com/interlock/interlock/pdp/internal/programs"
)

// An invocation is a command, with what is known of its program.
type invocation struct {
	*programs.Program
	words   []word
	wrapper []string
	folder  string
	index   int // in Line.Commands

	name string   // of the program
	key  string   // the same with its subcommands, as in "git push"
	head []string // the words that give the key
	args []word   // what follows those
	in   folders  // where options such as -C lead

	isKnown bool
	// isInstalled says that the program is the system's, and no file of the project with the same name.
	isInstalled bool
	// unsure says that an option before a subcommand is not known, so the subcommand is a guess.
	unsure bool
}

func (w *walk) command(c *invocation) *Command { return &w.Commands[c.index] }

var unknownProgram programs.Program

func (w *walk) lookUp(name string) *programs.Program {
	if p := w.Programs.Find(name); p != nil {
		return p
	}
	return &unknownProgram
}

var pythonName = pattern.Lazy(`^python[\d.]*$`)

// identify finds a command's program and subcommands.
func (w *walk) identify(c *invocation) {
	first := c.words[0].text
	c.name, c.head, c.args, c.in = path.Base(first), []string{first}, c.words[1:], folders{c.folder}
	c.isInstalled = names("/bin/ /usr/bin/").Has(strings.TrimSuffix(first, c.name)) || first == c.name
	if at := strings.IndexByte(c.name, '@'); at > 0 { // a version, as after npx
		c.name, c.isInstalled = c.name[:at], false
	}
	if strings.HasPrefix(c.name, "python") && pythonName().MatchString(c.name) {
		c.name = "python"
		if len(c.args) > 1 && c.args[0].text == "-m" && (c.args[1].text == "pip" || w.lookUp(c.args[1].text).Checker) {
			c.name, c.head, c.args = c.args[1].text, known(c.words[:3]), c.args[2:]
		}
	}
	c.key, c.Program = c.name, &unknownProgram
	if strings.Contains(c.name, " ") {
		return
	}
	c.Program = w.lookUp(c.key)
	c.isKnown = c.Program != &unknownProgram
	for w.Programs.HasSubcommands(c.key) {
		if !w.descend(c) {
			break
		}
	}
}

// descend moves past the options before a subcommand, and past that if it is known.
func (w *walk) descend(c *invocation) (found bool) {
	isSubcommand := func(arg word) bool {
		return !strings.Contains(arg.text, " ") && w.Programs.Find(c.key+" "+arg.text) != nil
	}
	rest, in, unlisted := w.leading(c)
	if unlisted != "" && c.key == "git" { // such as -c alias.a=push
		w.hidden("what git %s does", unlisted)
	}
	switch at := slices.IndexFunc(c.args, isSubcommand); {
	case unlisted != "" && at >= 0:
		w.otherArguments(c, c.args[:at])
		rest, c.unsure = c.args[at:], true
	case unlisted != "":
		return false
	case len(rest) == 0 || !isSubcommand(rest[0]):
		w.Hides = w.Hides || len(rest) > 0 && rest[0].unknown && (c.Reader == nil || c.Leading != nil)
		if c.Leading != nil && c.Tasks == nil {
			c.args, c.in = rest, in
		}
		return false
	}
	c.key, c.head, c.args, c.in = c.key+" "+rest[0].text, append(c.head, rest[0].text), rest[1:], in
	c.Program = w.lookUp(c.key)
	return true
}

// leading reads the options before a subcommand, up to the first that is not listed there.
func (w *walk) leading(c *invocation) (rest []word, in folders, unlisted string) {
	form := c.Leading
	if form == nil {
		form = new(programs.Form)
	}
	for rest, in = c.args, c.in; len(rest) > 0 && rest[0].isOption(); {
		var options []option
		options, rest = nextOptions(rest, form.AllValued())
		for _, o := range options {
			if !takes(form, o) {
				return rest, in, o.name
			}
			if form.Chdir.Has(o.name) {
				in = w.workIn(in, o.value.text)
			}
		}
	}
	return rest, in, ""
}

// workIn follows an option such as git -C, which moves the whole command.
func (w *walk) workIn(from folders, target string) folders {
	to := w.enterFrom(from, target)
	for _, folder := range to {
		w.path(Path{Folder: folder, Word: ".", Use: Read})
	}
	return to
}

// setPlain takes the words of a command without the options that change only how it works.
func (w *walk) setPlain(c *invocation, args []word) {
	if plain := slices.Concat(c.head, known(args)); !c.unsure && !slices.Equal(plain, w.command(c).Words) {
		w.command(c).Plain = plain
	}
}
