// Package shell says what a command line would run and touch. It reads the line
// as Bash does, runs nothing, and reports what cannot be known without running it.
package shell

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/interlock/interlock/pdp/internal/disk"
	"github.com/interlock/interlock/pdp/internal/programs"
)

// Limits on one line.
const (
	maxText     = 1 << 20
	maxSteps    = 2000        // statements and commands
	maxWrapping = 16          // commands inside commands
	maxWords    = 10_000      // after expansion
	maxBytes    = 4 * maxText // in those words
	maxEntries  = 100_000     // read for globs
	maxRounds   = 3000        // steps in the later rounds of loops
	maxSupplied = 5000        // files that xargs and find give to commands
	maxFolders  = 8           // that one command may run in
)

// Environment is where a line would run.
type Environment struct {
	// Cwd is absolute. Home is empty if it is not known.
	Cwd, Home string
	// Remote says that the files are not on this disk.
	Remote bool
	Disk   disk.View
	// Programs is nil if only the built-in ones are known.
	Programs *programs.Table
	// Unasked says that nobody is asked about what is not known, so the paths are a best guess.
	Unasked bool
	// MayBeOther says that the line may be in another language, whose names have dots.
	MayBeOther bool
}

// A Line is what a command line would do.
type Line struct {
	Commands []Command
	Paths    []Path
	// Variables holds the names of those that it sets.
	Variables []string
	// Harmful holds those of them that may change what a program does.
	Harmful []string
	// Unknown describes each part that only running it would tell.
	Unknown []string
	// Hides says that one of those parts could run any command.
	Hides bool
	// Content is the bytes in its here-documents and here-strings.
	Content int
}

// A Command is one program or built-in that would run.
type Command struct {
	// Words is its name and its arguments, up to the first that is not known.
	Words []string
	// Wrapper is the words before it, such as sudo -u bob, and Written all that
	// follow those.
	Wrapper, Written []string
	// Plain is Words without the options before a subcommand or a task, or nil if that is the same.
	Plain []string
	// Group is [programs.Readers], [programs.Tasks] or empty.
	Group string
	// Entry is the leading words that say what it does. It is empty if no entry can hold them.
	Entry string
	// Does is a sentence on what it would do, and Danger says that this is hard to undo.
	Does   string
	Danger bool
	// Explicit says that an entry must name a dangerous argument. Tail is the last of Words, from that
	// argument on. It is empty if Words ends before it.
	Explicit bool
	Tail     []string
}

// A Use is what a command does with a path.
type Use int

// The uses.
const (
	Mention   Use = iota // anything, since the program is not a known one
	Exists               // whether it does, and what kind it is
	Stat                 // the same, and its size and times
	Names                // the same, or the names in the folder
	RunIn                // the folder that a program works in, and may change
	Read                 // the file, or the names in the folder
	Copy                 // all that is below it too, to where the line writes
	Search               // all that is below it, as by grep -r
	SearchTop            // the file, or the files right in the folder, as by ugrep
	ListBelow            // the names below it, as by find
	Write
	Edit
	Delete
)

// A Path is a word, or a part of one, that may name a file.
type Path struct {
	// Word starts from Folder, unless it is absolute. It is not clean.
	Folder, Word string
	Use          Use
	Redirection  bool
	// IfExists says that the word is most likely not a path, unless it leads to a file.
	IfExists bool
	// Possible says that it is among the files that a command may be given, as by xargs.
	// With Searched, a search in the same line has found it.
	Possible, Searched bool
	// Slot is set if a search can be told to leave names out.
	Slot Slot
}

// Parse reads a command line. An error is fit to show to its author.
func Parse(text string, env Environment) (*Line, error) {
	if len(text) > maxText {
		return nil, fmt.Errorf("it is longer than %d MiB", maxText>>20)
	}
	w := &walk{Environment: env, seen: map[Path]bool{}, text: text}
	w.script(text, folders{env.Cwd})
	if w.err != nil {
		return nil, w.err
	}
	w.Commands = distinct(w.Commands)
	if env.Unasked && len(w.Unknown) > 0 {
		w.addGuesses(text)
	}
	return &w.Line, nil
}

// A walk follows a line in the order that it would run.
type walk struct {
	Environment
	Line
	text string
	err  error
	seen map[Path]bool

	steps, repeated, wrapping, words, bytes, entries, looked, supplied int

	vars    variables // of the command being read
	jumps   states    // at each break and continue in this round of a loop
	lists   []*fileList
	outputs map[*syntax.CmdSubst]*output
	// input is what a pipe gives to the next statement, and output what the last one prints. Either is nil if not known.
	input, output *output

	writes    int  // paths so far that are changed
	consumers int  // commands so far that may read a part of the loop's input
	ownInput  bool // the command's input is a pipe inside the loop
	repeats   bool // this is a later round of a loop

	scripts int      // being read, one inside the other
	quoted  bool     // the text being read has other offsets than the line
	fills   bool     // what is not known in a word is filled in
	made    []string // the folders that mkdir has been given

	piped   bool // the command's input is not the tool's
	changed bool // an earlier command may have changed the disk
	linked  bool // an earlier command makes a link
	spaced  bool // an earlier command writes a name that splits into several
	staged  bool // an earlier command may have changed Git's index
	ignores bool // an earlier command changes a .gitignore
	moves   int  // changes of folder so far
}

// script follows a line of its own, which knows no variable, and may set any.
func (w *walk) script(text string, start folders) folders {
	in := start.with("")
	defer func() { w.vars, w.output = "", nil }()
	w.input = nil
	// Shells take a carriage return for a letter, and the parser for a space.
	if strings.ContainsAny(text, "\r\x00") {
		w.fail(errors.New(`it holds a carriage return or a NUL byte: end lines with \n alone`))
		return start
	}
	file, err := syntax.NewParser(syntax.Variant(syntax.LangBash)).Parse(strings.NewReader(text), "")
	if err != nil {
		w.fail(errors.New(excerpt(err.Error())))
		return start
	}
	defer func(was bool) { w.quoted, w.scripts = was, w.scripts-1 }(w.quoted)
	w.quoted, w.scripts = w.scripts > 0, w.scripts+1
	return w.list(file.Stmts, in).either().folders()
}

func (w *walk) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

// step reports whether the walk may go on.
func (w *walk) step() bool {
	if w.repeats {
		w.repeated++
	} else {
		w.steps++
	}
	if w.steps > maxSteps || w.repeated > maxRounds+maxSteps {
		w.fail(fmt.Errorf("it has more than %d commands", maxSteps/2))
	}
	return w.err == nil
}

func (w *walk) unknown(format string, args ...any) {
	const enough = 20
	if what := excerpt(fmt.Sprintf(format, args...)); len(w.Unknown) < enough && !slices.Contains(w.Unknown, what) {
		w.Unknown = append(w.Unknown, what)
	}
}

// hidden is unknown for a part that could run any command.
func (w *walk) hidden(format string, args ...any) {
	w.Hides = true
	w.unknown(format, args...)
}

func excerpt(text string) string {
	const most = 120
	if len(text) > most {
		text = text[:most] + "…"
	}
	return strings.ToValidUTF8(text, "")
}

// distinct leaves out the commands that a loop, or another reading of a line, has repeated.
func distinct(commands []Command) []Command {
	if len(commands) < 2 {
		return commands
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(commands, func(c Command) bool {
		key := strings.Join(slices.Concat([]string{c.Group, c.Does, strconv.Itoa(len(c.Wrapper))}, c.Wrapper, c.Words), "\x00")
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}
