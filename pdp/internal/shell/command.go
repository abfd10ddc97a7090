package shell

import (
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// run takes one command, after the words of any wrapper.
func (w *walk) run(words []word, wrapper []string, folder string) outcome {
	here := stay(folders{folder})
	if len(words) == 0 || !w.step() {
		return here
	}
	w.wrapping++
	if w.wrapping > maxWrapping {
		w.fail(errors.New("it has too many commands inside one another"))
	}
	defer func() { w.wrapping-- }()
	if words[0].unknown {
		w.mention(words, folder)
		return here
	}
	texts := known(words)
	w.Commands = append(w.Commands, Command{texts, wrapper, texts})
	if first := words[0].text; strings.Contains(first, "/") && !path.IsAbs(first) {
		w.path(Path{Folder: folder, Word: first, Use: Read})
	}

	name, args := path.Base(words[0].text), words[1:]
	if wr, length := findWrapper(name, args); length > 0 {
		return w.unwrap(wr, words, length, wrapper, folder)
	}
	switch first := words[0].text; {
	case first == "cd" || first == "pushd" && len(args) == 1:
		return w.cd(args, folder)
	case first == "eval":
		return stay(here.ok.and(w.joined(args, folder).either()))
	case first == "printf" && len(args) > 0 && strings.HasPrefix(args[0].text, "-v"),
		(first == "test" || first == "[") && slices.ContainsFunc(args, func(arg word) bool { return arg.text == "-v" }):
		w.unknown("what %s -v evaluates", first)
	case shells.has(name):
		w.shell(words, wrapper, folder)
	case first == "printf" && storesCount(args):
		w.unknown("the variable that printf %%n sets")
	case first == "set" && len(args) == 0:
		w.unknown("the variables that set prints")
	case name == "find":
		w.find(args, folder)
	case opaque.has(name), first == "set" && slices.ContainsFunc(args, changesReading):
		w.unknown("what %s does", name)
		w.mentionFor(name, args, folder)
	default:
		w.program(name, words, folder)
	}
	if name == "make" {
		w.make(words)
	}
	if at := slices.Index(texts, "--"); name == "interlock" && at >= 0 { // it starts that server
		w.run(words[at+1:], texts[:at+1], folder)
	}
	return here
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

var countVerb = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`%[-+ #'\d.*hjlLtz]*n`) })

// storesCount reports whether the format among the arguments of printf has %n.
func storesCount(args []word) bool {
	at := slices.IndexFunc(args, func(arg word) bool { return arg.text != "--" })
	return at >= 0 && countVerb().MatchString(strings.ReplaceAll(args[at].text, "%%", ""))
}

// changesReading is false for the arguments of set in set -euxo pipefail.
func changesReading(arg word) bool {
	return strings.Trim(arg.text, "-+euxo") != "" && !names("pipefail errexit nounset xtrace").has(arg.text)
}

// joined takes arguments that are put together and run as a line.
func (w *walk) joined(args []word, folder string) outcome {
	if texts := known(args); len(texts) == len(args) {
		return w.script(strings.Join(texts, " "), folders{folder})
	}
	return stay(folders{folder})
}

// shell takes a call of sh or its like.
func (w *walk) shell(words []word, wrapper []string, folder string) {
	args, isScript := words[1:], false
	for len(args) > 0 && args[0].isOption() {
		if names("--norc --noprofile --login").has(args[0].text) {
			args = args[1:]
			continue
		}
		var options []option
		options, args = nextOptions(args, "-o")
		for _, o := range options {
			isScript = isScript || o.name == "-c"
			if !names("-c -e -u -x -l -o").has(o.name) || changesReading(o.value) {
				w.unknown("what %s %s does", words[0].text, o.name)
			}
		}
	}
	switch {
	case len(args) == 0 || args[0].text == "-" || strings.HasPrefix(args[0].text, "+") || !isScript && isOrdinary(args[0].text):
		w.unknown("the commands that %s reads", words[0].text)
	case isScript:
		w.joined(args[:1], folder)
		w.mention(args[1:], folder)
	default:
		// The file is a command like any other, but no program of that name.
		if !args[0].unknown {
			script := known(args)
			if !strings.Contains(script[0], "/") {
				script[0] = "./" + script[0]
			}
			w.Commands = append(w.Commands, Command{script, slices.Concat(wrapper, known(words[:len(words)-len(args)])), known(args)})
		}
		w.changed = true
		w.mention(args, folder)
	}
}
