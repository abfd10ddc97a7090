package shell

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/pattern"

	"github.com/interlock/interlock/pdp/internal/programs"
)

var (
	entryWord  = pattern.Lazy(`^[\w./@+:\[-][\w./@+:=-]*$`)
	longOption = pattern.Lazy(`^--[^=]+$`)
	verb       = pattern.Lazy(`^[a-z][\w:-]*$`)
)

// entry returns "" for words that an entry of allowed_commands cannot hold.
func entry(words []string) string {
	if slices.ContainsFunc(words, func(word string) bool { return !entryWord().MatchString(word) }) {
		return ""
	}
	return strings.Join(words, " ")
}

// describe says what a command would do, and how a policy could allow it.
func (w *walk) describe(c *invocation) {
	w.setPlain(c, c.args)
	command, title := w.command(c), excerpt(strings.Join(c.head, " "))
	more := w.naming(c)
	does, trigger, isExplicit := w.danger(c)
	switch {
	case c.isKnown && asksVersion(c), !c.unsure && fits(c.Reader, c.args):
		if does == "" || c.Syntax != "find" {
			does, trigger = "", -1
		}
		if c.isInstalled {
			command.Group = programs.Readers
		}
	case fits(c.Harmless, c.args):
		does, trigger = "", -1
	default:
		does = cmp.Or(does, c.Danger)
	}
	command.Entry = entry(slices.Concat(c.head, more))
	if args := known(c.args); trigger >= 0 && isExplicit {
		command.Explicit, command.Tail, command.Entry = true, args[min(trigger, len(args)):], ""
	}
	if narrower := entry(slices.Concat(c.head, known(c.args[:trigger+1]))); (trigger >= len(more) || command.Explicit) && narrower != "" {
		command.Entry = narrower
	}
	if c.unsure || command.Explicit && len(command.Tail) == 0 || c.Syntax == "interpreter" && len(more) == 0 {
		command.Entry = ""
	}
	switch {
	case does != "":
		command.Does, command.Danger = title+" "+does, true
	case !c.isKnown && sendsByVerb(c.args):
		command.Does, command.Danger = title+" is not a known program, and seems to deploy or publish", true
	case c.Syntax == "interpreter" && c.Tasks == nil && len(more) > 0 && scriptSends(more[len(more)-1], c.args[len(more):]):
		command.Does, command.Danger = title+" runs code that seems to deploy or publish", true
	case !c.isKnown && !c.isInstalled:
		command.Does, command.Danger = describeScript(c.head[0])
	default:
		command.Does = title + " " + c.ordinarily(command.Group)
	}
}

func (c *invocation) ordinarily(group string) string {
	switch {
	case !c.isKnown:
		return "is not a known program"
	case c.unsure:
		return "has an option that is not known"
	case !c.isInstalled:
		return "is a file, which may be any program"
	case c.Wraps != nil:
		return cmp.Or(c.Does, "runs another command")
	case group == programs.Readers:
		return "only reads"
	case c.Reader != nil && c.Does == "":
		return "may do more than read, with these arguments"
	case c.Checker:
		return "runs checks on the project, and may change its files"
	default:
		return cmp.Or(c.Does, "may change files or run code")
	}
}

// sendsByVerb is true if a word such as deploy stands where a subcommand or a goal may: anywhere but after a long option.
func sendsByVerb(args []word) bool {
	for i, arg := range args {
		isValue := i > 0 && longOption().MatchString(args[i-1].text)
		if !isValue && programs.IsSendingVerb(arg.text) {
			return true
		}
	}
	return false
}

// scriptSends is true of deploy.py and of twine upload, but not of test_deploy.py.
func scriptSends(script string, args []word) bool {
	name := strings.TrimSuffix(path.Base(script), path.Ext(script))
	return programs.Publishes(name) && !strings.Contains(name, "test") || sendsByVerb(args)
}

func describeScript(file string) (does string, danger bool) {
	if programs.Publishes(path.Base(file)) {
		return excerpt(file) + " is a script whose name says that it deploys or publishes", true
	}
	return excerpt(file) + " is not a known program", false
}

// asksVersion is true of node --version, and of the same for help.
func asksVersion(c *invocation) bool {
	last := c.words[len(c.words)-1].text
	isAlone := len(c.words) == len(c.head)+1 && c.Syntax != "opaque" && c.Syntax != "runner"
	if strings.Contains(c.key, " ") {
		return isAlone && last == "--help"
	}
	// A dangerous program may have a version that knows neither.
	return isAlone && (c.Danger == "" || c.Leading != nil) && (last == "--version" || last == "--help")
}

// naming returns the arguments that say what a command does, beyond its known subcommands.
func (w *walk) naming(c *invocation) []string {
	args := known(c.args)
	switch {
	case len(args) == 0:
		return nil
	case c.Syntax == "interpreter" && len(args) > 1 && args[0] == "-m":
		return args[:2]
	case c.Syntax == "interpreter" || c.Syntax == "endpoint":
		if c.args[0].isOption() || args[0] == "-" {
			return nil
		}
		return args[:1]
	case (!c.isKnown || w.Programs.HasSubcommands(c.key) || c.Checker) && verb().MatchString(args[0]):
		return args[:1]
	default:
		return nil
	}
}

// danger returns what some argument makes a program do, and that argument's index, or -1. Of several
// explicit dangers it is the last, so that an entry which names it names them all.
func (w *walk) danger(c *invocation) (does string, at int, isExplicit bool) {
	at = -1
	for _, d := range c.Dangers {
		for i, arg := range c.args {
			if w.triggers(c, d.When, i) {
				if at < 0 || d.Explicit && (i > at || !isExplicit) {
					does, at, isExplicit = d.Does, i, d.Explicit
				}
				break
			}
			w.Hides = w.Hides || arg.open != nil && arg.open.computed && c.Syntax != "find" && (!arg.open.printable || c.name == "git")
		}
	}
	return does, at, isExplicit
}

func (w *walk) triggers(c *invocation, when names, at int) bool {
	arg := c.args[at]
	isValue := at > 0 && (c.Labels.Has(c.args[at-1].text) && !arg.isOption() || c.Text.Has(c.args[at-1].text))
	switch {
	case arg.unknown || isValue:
		return false
	case arg.text != "FILE" && when.Match(arg.text):
		return true
	case arg.isOption():
		options, _ := nextOptions(c.args[at:at+1], c.Valued()+" "+c.Labels)
		return c.Syntax != "find" && given(options, when) != ""
	case when.Has("FILE") && !w.Remote:
		exists, _ := w.Disk.Entry(join(c.in[0], arg.text))
		return exists || strings.ContainsAny(arg.text, "*?")
	default:
		return false
	}
}
