package shell

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/pattern"

	"github.com/interlock/interlock/pdp/internal/programs"
)

// run takes one command, after the words of any wrapper.
func (w *walk) run(words []word, wrapper []string, folder string) move {
	here := within(folders{folder})
	if len(words) == 0 || !w.step() {
		return here
	}
	w.wrapping++
	if w.wrapping > maxWrapping {
		w.fail(errors.New("it has too many commands inside one another"))
	}
	defer func() { w.wrapping-- }()
	if words[0].unknown {
		w.Hides = true
		w.mention(words, folder)
		return here
	}
	texts := known(words)
	c := &invocation{words: words, wrapper: wrapper, folder: folder, index: len(w.Commands)}
	w.Commands = append(w.Commands, Command{Words: texts, Wrapper: wrapper, Written: texts})
	if first := words[0].text; strings.Contains(first, "/") && !strings.HasPrefix(first, "/") {
		w.path(Path{Folder: folder, Word: first, Use: Read})
	}
	w.identify(c)
	w.describe(c)
	if c.isKnown && c.Use == "" && asksVersion(c) {
		w.path(Path{Folder: folder, Word: ".", Use: Read})
		return here
	}
	if c.Wraps != nil {
		return w.unwrap(c)
	}
	if moved, ok := w.builtIn(c); ok {
		return moved
	}
	switch c.Syntax {
	case "shell":
		w.shell(c)
	case "opaque", "runner":
		w.opaque(c)
	default:
		w.program(c)
	}
	if at := slices.Index(texts, "--"); c.name == "interlock" && at >= 0 { // it starts that server
		w.run(words[at+1:], texts[:at+1], folder)
	}
	return here
}

// builtIn takes the commands that change the shell itself, or have it evaluate text.
func (w *walk) builtIn(c *invocation) (_ move, ok bool) {
	here, args := folders{c.folder}, c.args
	switch first := c.words[0].text; {
	case first == "cd" || first == "pushd" && len(args) == 1:
		return w.cd(args, c.folder), true
	case first == "eval":
		return within(here.and(w.joined(args, c.folder))), true
	case first == "trap" && len(args) > 1 && !args[0].isOption():
		w.joined(args[:1], c.folder)
		w.unknown("when trap runs its command")
	case first == "printf" && len(args) > 0 && strings.HasPrefix(args[0].text, "-v"),
		(first == "test" || first == "[") && slices.ContainsFunc(args, func(arg word) bool { return arg.text == "-v" }):
		w.unknown("what %s -v evaluates", first)
	case (first == "test" || first == "[") && compares(first, args):
	case first == "printf" && storesCount(args):
		w.unknown("the variable that printf %%n sets")
	case first == "set" && len(args) == 0:
		w.unknown("the variables that set prints")
	case first == "set" && slices.ContainsFunc(args, changesReading):
		w.opaque(c)
	case (first == "break" || first == "continue") && (len(args) > 0 || c.wrapper != nil || w.scripts > 1):
		w.unknown("where %s leads", first)
	case (first == "source" || first == ".") && len(args) == 1 && w.activates(args[0].text, c.folder):
		w.command(c).Group = programs.Tasks
		w.vars = ""
	default:
		return move{}, false
	}
	return within(here), true
}

func (w *walk) activates(script, folder string) bool {
	if w.Remote || !programs.Activates(filepath.ToSlash(filepath.Clean(script))) || strings.Contains(script, "..") {
		return false
	}
	w.path(Path{Folder: folder, Word: ".", Use: RunIn})
	w.path(Path{Folder: folder, Word: script, Use: Read})
	exists, _ := w.Disk.Entry(join(folder, script))
	return exists
}

// opaque takes a command that changes how the shell works, or runs others, in a way that is not followed.
func (w *walk) opaque(c *invocation) {
	readsInput := len(c.args) > 0 && (c.args[0].unknown || isOrdinary(c.args[0].text)) && names(". source").Has(c.name)
	w.Hides = w.Hides || c.Syntax == "runner" || readsInput
	w.unknown("what %s does", c.name)
	w.mentionFor(c.name, "", c.args, c.folder)
	w.command(c).Group = ""
	w.vars = ""
}

func known(words []word) []string {
	var texts []string
	for _, word := range words {
		if word.unknown {
			break
		}
		texts = append(texts, word.text)
	}
	return texts
}

var (
	countVerb = pattern.Lazy(`%[-+ #'\d.*hjlLtz]*n`)
	textVerb  = pattern.Lazy(`%%|%-?[\d.]*s`)
)

// storesCount reports whether the format among the arguments of printf has %n.
func storesCount(args []word) bool {
	at := slices.IndexFunc(args, func(arg word) bool { return arg.text != "--" })
	return at >= 0 && countVerb().MatchString(strings.ReplaceAll(args[at].text, "%%", ""))
}

// printsOnly reports whether a command prints its arguments and evaluates none, as zsh does for %d.
func printsOnly(name string, args []word) bool {
	if name != "printf" {
		return names("echo basename dirname").Has(name)
	}
	return len(args) > 0 && !args[0].unknown && !args[0].isOption() && !strings.Contains(textVerb().ReplaceAllString(args[0].text, ""), "%")
}

// changesReading is false for the arguments of set in set -euxo pipefail.
func changesReading(arg word) bool {
	return strings.Trim(arg.text, "-+euxo") != "" && !names("pipefail errexit nounset xtrace").Has(arg.text)
}

// joined takes arguments that are put together and run as a line.
func (w *walk) joined(args []word, folder string) folders {
	if texts := known(args); len(texts) == len(args) {
		return w.script(strings.Join(texts, " "), folders{folder})
	}
	w.Hides = true
	return folders{folder}
}

// shell takes a call of sh or its like.
func (w *walk) shell(c *invocation) {
	args, isScript := c.args, false
	for len(args) > 0 && args[0].isOption() {
		if names("--norc --noprofile --login").Has(args[0].text) {
			args = args[1:]
			continue
		}
		var options []option
		options, args = nextOptions(args, "-o")
		for _, o := range options {
			isScript = isScript || o.name == "-c"
			if !names("-c -e -u -x -l -n -o").Has(o.name) || changesReading(o.value) {
				w.hidden("what %s %s does", c.name, o.name)
			}
		}
	}
	switch {
	case len(args) == 0 || args[0].text == "-" || strings.HasPrefix(args[0].text, "+") || !isScript && isOrdinary(args[0].text):
		w.hidden("the commands that %s reads", c.name)
	case isScript:
		defer func(was variables) { w.vars = was }(w.vars)
		w.joined(args[:1], c.folder)
		w.mention(args[1:], c.folder)
		w.command(c).Entry = entry(known(c.words[:len(c.words)-len(args)]))
		if c.isInstalled {
			w.command(c).Group = programs.Readers
		}
	default:
		w.changed = true
		w.path(Path{Folder: c.folder, Word: args[0].text, Use: Read})
		w.mention(args[1:], c.folder)
		if !args[0].unknown {
			w.scriptFile(c, args)
		}
	}
}

// scriptFile takes the file for a command like any other, but no program of that name.
func (w *walk) scriptFile(c *invocation, args []word) {
	script, before := known(args), known(c.words[:len(c.words)-len(args)])
	if !strings.Contains(script[0], "/") {
		script[0] = "./" + script[0]
	}
	outer := w.command(c)
	outer.Entry = entry(append(slices.Clip(before), args[0].text))
	outer.Does, outer.Danger = describeScript(script[0])
	w.Commands = append(w.Commands, Command{
		Words: script, Wrapper: slices.Concat(c.wrapper, before), Written: known(args), Entry: outer.Entry, Does: outer.Does, Danger: outer.Danger,
	})
}
