package wrap

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/interlock/interlock/cmd/interlock/internal/jsonedit"
)

// A server is one entry of a client's list.
type server struct {
	name, label string
	value       *hujson.Value
	jsonedit.Object
}

const unguarded = "NOT GUARDED: "

func (s server) isRemote() bool { return s.Get("url") != nil && s.Get("command") == nil }

func (s server) args() (args []string) {
	for _, element := range jsonedit.ArrayOf(s.Get("args")).Elements {
		args = append(args, jsonedit.TextOf(&element))
	}
	return args
}

func (s server) guarded(o Options) bool {
	command, args := jsonedit.TextOf(s.Get("command")), s.args()
	program := strings.ToLower(command[strings.LastIndexAny(command, `/\`)+1:])
	return len(args) > 0 && args[0] == "proxy" && (command == o.Command || strings.HasPrefix(program, "interlock"))
}

// check refuses an entry that clients would refuse, or read in different ways.
func (s server) check() error {
	kinds := map[string]hujson.Kind{"command": '"', "url": '"', "type": '"', "args": '[', "env": '{', "headers": '{'}
	for i, m := range s.Members {
		name := jsonedit.TextOf(&m.Name)
		switch want, known := kinds[name]; {
		case !known:
		case s.Index(name) != i:
			return fmt.Errorf("%s occurs twice", name)
		case m.Value.Value.Kind() != want:
			return fmt.Errorf("%s must be %s", name, map[hujson.Kind]string{'"': "a string", '[': "an array", '{': "an object"}[want])
		}
	}
	if s.Get("command") != nil && s.Get("url") != nil {
		return errors.New("it has both a command and a url: remove the one that is not used")
	}
	return nil
}

func (s server) wrap(o Options) error {
	if err := s.check(); err != nil {
		return err
	}
	command, prefix := jsonedit.TextOf(s.Get("command")), slices.Concat([]string{"proxy"}, o.Source, []string{"--server", s.name})
	switch {
	case s.guarded(o):
		return s.setSource(o.Source)
	case strings.Contains(s.name, "${"):
		return leftAlone(unguarded + "the client would take its name for a variable")
	case s.isRemote():
		return s.wrapRemote(o, prefix)
	case command == "":
		return leftAlone(unguarded + "it has neither a command nor a url")
	case isCommandLine(command):
		return leftAlone(unguarded + "its command holds arguments: move them to args")
	}
	s.setCommand(o.Command, append(prefix, "--", command))
	return nil
}

// isCommandLine tells "npx -y server", which some clients split, from a path with a space.
func isCommandLine(command string) bool {
	first, _, spaced := strings.Cut(command, " ")
	_, errWhole := os.Stat(command)
	info, errFirst := os.Stat(first)
	return spaced && errWhole != nil && (!strings.ContainsAny(first, `/\`) || errFirst == nil && !info.IsDir())
}

// setCommand also puts words before the arguments.
func (s server) setCommand(command string, words []string) {
	s.Get("command").Value = hujson.String(command)
	if s.Get("args") == nil {
		s.InsertAfter(s.Index("command"), "args", new(hujson.Array))
	}
	jsonedit.Splice(jsonedit.ArrayOf(s.Get("args")), 0, 0, words...)
}

// setSource gives a server that is guarded already another policy, if one is named. It never drops a key.
func (s server) setSource(source []string) error {
	flags, _ := splitProxy(s.args())
	var old []flag
	var words []string
	for _, f := range flags {
		switch {
		case len(source) == 0:
		case f.name == "--policy" || f.name == "--pdp" || f.name == "--policy-key":
			old = append(old, f)
			words = append(words, f.name, f.value)
		case source[0] == "--pdp" && slices.Contains([]string{"--state", "--engine", "--poll", "--candidate"}, f.name):
			return leftAlone("it keeps its policy, since its " + f.name + " cannot go with --pdp")
		}
	}
	if slices.Equal(words, source) {
		return leftAlone("it is guarded already")
	}
	if slices.Contains(words, "--policy-key") && !slices.Contains(source, "--policy-key") {
		return leftAlone("it keeps its policy, since it has a --policy-key: name a key too, or undo first")
	}
	if old == nil {
		old = []flag{{at: 1}}
	}
	for _, f := range slices.Backward(old[1:]) {
		jsonedit.Splice(jsonedit.ArrayOf(s.Get("args")), f.at, f.words)
	}
	jsonedit.Splice(jsonedit.ArrayOf(s.Get("args")), old[0].at, old[0].words, source...)
	return nil
}

func (s server) unwrap(o Options) error {
	if !s.guarded(o) {
		return leftAlone("it is not behind the proxy")
	}
	if err := s.check(); err != nil {
		return err
	}
	args := s.args()
	flags, command := splitProxy(args)
	if len(command) == 0 {
		return s.unwrapRemote(flags)
	}
	s.Get("command").Value = hujson.String(command[0])
	jsonedit.Splice(jsonedit.ArrayOf(s.Get("args")), 0, len(args)-len(command)+1)
	if len(command) == 1 {
		s.Remove(s.Index("args"))
	}
	return nil
}

// A flag is one of the proxy's, with its place among the arguments.
type flag struct {
	name, value string
	at, words   int
}

// splitProxy reads the arguments of a guarded server. Without a "--", each flag is
// taken to have a value, and the command starts at the first other word.
func splitProxy(args []string) (flags []flag, command []string) {
	at := 1
	for at < len(args) && strings.HasPrefix(args[at], "-") && args[at] != "--" {
		name, value, joined := strings.Cut(args[at], "=")
		f := flag{name, value, at, 1}
		if !joined && at+1 < len(args) && args[at+1] != "--" {
			f.value, f.words = args[at+1], 2
		}
		flags = append(flags, f)
		at += f.words
	}
	if at < len(args) && args[at] == "--" {
		at++
	}
	return flags, args[at:]
}

func (f flag) show() string {
	switch f.name {
	case "--policy":
		if address, _, asks := strings.Cut(f.value, "?"); asks && strings.Contains(address, "://") {
			return address + "?…"
		}
		return f.value
	case "--policy-key", "--pdp", "--server", "--transport", "--header-env":
		return f.value
	case "--upstream":
		return showURL(f.value)
	default:
		return "…"
	}
}
