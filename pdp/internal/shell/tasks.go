package shell

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/pattern"

	"github.com/interlock/interlock/pdp/internal/programs"
)

// A request is what a task runner is asked to run.
type request struct {
	// tasks holds indexes of the arguments.
	tasks []int
	in    folders
	// leads says that only listed options stand before the first task, and sure that the runner gets no others at all.
	leads, sure bool
}

// task takes a command that runs some of the project's tasks.
func (w *walk) task(c *invocation) {
	if c.Tasks == nil {
		return
	}
	if c.Syntax == "make" {
		w.makeOptions(c)
	}
	r := w.request(c)
	if c.Tasks.Name != "" {
		w.describeTask(w.command(c), c, r, c.Tasks.Name)
		return
	}
	if len(r.tasks) == 0 {
		w.command(c).Entry = "" // it would allow every task
		return
	}
	first := r.tasks[0]
	if c.Syntax == "make" {
		w.makefileAfter(c, c.args[first:])
	}
	if r.leads {
		w.setPlain(c, c.args[first:])
	}
	w.describeTask(w.command(c), c, r, c.args[first].text)
	for _, at := range r.tasks[1:] {
		if !w.step() {
			return
		}
		more := Command{Words: known(slices.Concat(c.words[:len(c.words)-len(c.args)+first], c.args[at:at+1]))}
		if r.leads && first > 0 {
			more.Plain = slices.Concat(c.head, known(c.args[at:at+1]))
		}
		w.describeTask(&more, c, r, c.args[at].text)
		switch command := w.command(c); {
		case c.Syntax == "make": // so that an entry for make test does not allow make test deploy
			more.Wrapper, more.Written = known(c.words[:len(c.words)-len(c.args)+at]), known(c.args[at:])
			w.Commands = append(w.Commands, more)
		case more.Group == "" && !command.Danger:
			command.Group, command.Does, command.Danger = "", more.Does, more.Danger
		}
	}
}

func (w *walk) request(c *invocation) request {
	r, form := request{in: c.in, leads: true, sure: true}, c.Leading
	if form == nil {
		form = new(programs.Form)
	}
	takesMany := c.Tasks.Each || c.Syntax == "make"
	for args := c.args; len(args) > 0; {
		arg, named := args[0], len(r.tasks) > 0 || c.Tasks.Name != ""
		if named && !takesMany && (arg.text == "--" || c.Tasks.Passes) {
			break
		}
		isListed := true
		if arg.isOption() {
			args, isListed = w.runnerOptions(c, form, args, &r)
		} else {
			name, text, assigns := strings.Cut(arg.text, "=")
			switch {
			case assigns && c.Syntax == "make":
				isListed = w.makeVariable(name, text)
			case arg.unknown:
				isListed = false
			case takesMany || !named:
				r.tasks = append(r.tasks, len(c.args)-len(args))
			}
			args = args[1:]
		}
		r.leads, r.sure = r.leads && (named || isListed), r.sure && isListed
	}
	return r
}

// runnerOptions reads the options in args[0].
func (w *walk) runnerOptions(c *invocation, form *programs.Form, args []word, r *request) (rest []word, isListed bool) {
	options, rest := nextOptions(args, form.AllValued()+" "+c.Valued())
	isListed = true
	for i, o := range options {
		switch isLast := i == len(options)-1; {
		case c.Tasks.Counts.Has(o.name) && isNumber(o.value.text):
			if isLast && !o.hasValue && len(rest) > 0 && rest[0].text != "" && isNumber(rest[0].text) {
				rest = rest[1:]
			}
		case c.Tasks.Counts != "" && i > 0 && isNumber(o.name[1:]): // the 4 in -j4
		case !takes(form, o):
			isListed = false
		case form.Chdir.Has(o.name):
			r.in = w.workIn(r.in, o.value.text)
		}
	}
	return rest, isListed
}

func isNumber(text string) bool { return strings.Trim(text, digits+".") == "" }

func (w *walk) describeTask(command *Command, c *invocation, r request, name string) {
	title := excerpt(strings.Join(c.head, " "))
	declared, sendsOut := !w.Remote, false
	for _, folder := range r.in {
		w.path(Path{Folder: folder, Word: ".", Use: RunIn})
		d := w.declaration(c.Tasks, folder, name)
		declared, sendsOut = declared && d.Found, sendsOut || d.SendsOut
	}
	if command.Entry = entry(c.head); c.Tasks.Name == "" {
		command.Entry = entry(append(slices.Clip(c.head), name))
	}
	if !r.leads || c.unsure {
		command.Entry = ""
	}
	command.Does = title + " runs the task " + excerpt(name)
	switch {
	case sendsOut || programs.Publishes(name) || !declared && c.Tasks.Passes && sendsByVerb(c.args):
		command.Does, command.Danger = command.Does+", which seems to deploy or publish", true
	case !programs.IsRoutine(name):
		command.Does += ", which is no test, check or build by its name"
	case !r.sure || c.unsure || !c.isInstalled:
		command.Does += ", in a way that may run something else"
	case !declared:
		command.Does += ", which the project does not declare"
	default:
		command.Group = programs.Tasks
	}
}

// declaration looks in the first of a runner's files.
func (w *walk) declaration(runner *programs.Runner, folder, name string) declaration {
	for folder = w.realFolderIfLocal(folder); !w.Remote; folder = filepath.Dir(folder) {
		for file := range runner.Files.All() {
			d := declaredIn(w.Disk, filepath.Join(folder, file), name)
			if d.Found && programs.IsRoutine(name) {
				w.path(Path{Folder: folder, Word: ".", Use: RunIn})
			}
			if d.Exists {
				return d
			}
		}
		if !runner.Upward || folder == filepath.Dir(folder) {
			break
		}
	}
	return declaration{}
}

func (w *walk) realFolderIfLocal(folder string) string {
	if w.Remote {
		return folder
	}
	return w.realFolder(folder)
}

func (w *walk) isChecker(words []string) bool {
	if len(words) > 2 && pythonName().MatchString(path.Base(words[0])) && words[1] == "-m" {
		return w.lookUp(words[2]).Checker
	}
	return w.lookUp(path.Base(words[0])).Checker
}

var endsInExtension = pattern.Lazy(`\.(\w+|\{[\w,]+\})$`)

// checker takes a program that tests, lints or formats the files that it is given.
func (w *walk) checker(c *invocation) {
	if !c.Checker {
		return
	}
	for i, arg := range c.args {
		if arg.open != nil {
			w.supply(arg.open, Path{Folder: c.folder})
		}
		// It expands a quoted glob itself, and may print the files. An extension keeps that to source code.
		at := strings.IndexAny(arg.text, "*?")
		isLabel := i > 0 && c.Labels.Has(c.args[i-1].text)
		if at >= 0 && !arg.isOption() && !isLabel && !endsInExtension().MatchString(arg.text) {
			w.path(Path{Folder: c.folder, Word: path.Dir(arg.text[:at]), Use: Search})
		}
	}
	if first := c.head[0]; !w.Remote && !strings.Contains(first, "..") && programs.IsToolFolder(path.Dir(path.Clean(first))) {
		if exists, _ := w.Disk.Entry(join(c.folder, first)); exists {
			w.command(c).Group = programs.Tasks
		}
	}
}
