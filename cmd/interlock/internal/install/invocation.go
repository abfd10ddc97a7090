package install

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// An invocation is how Interlock is run, apart from its subcommand.
type invocation struct {
	program string
	// flags has each value as a word of its own, after its flag.
	flags []string
}

// sourceFlags say where decisions come from, and localFlags mean nothing beside --pdp.
var (
	sourceFlags = []string{"--policy", "--policy-key", "--pdp"}
	localFlags  = []string{"--state", "--engine", "--poll"}
)

// hookOnlyFlag is the one that a proxy lacks, and the one with no word for its value.
const hookOnlyFlag = "--trust-rewrites"

func (v invocation) hook(h host) []string {
	return slices.Concat([]string{v.program, "hook", h.Name}, v.flags)
}

// shown returns a command for a person to read. A URL's query may be a secret.
func shown(argv []string) string {
	words := make([]string, len(argv))
	for i, word := range argv {
		words[i] = withoutQuery(word)
	}
	return strings.Join(words, " ")
}

func withoutQuery(word string) string {
	if address, _, asks := strings.Cut(word, "?"); asks && strings.Contains(address, "://") {
		return address + "?…"
	}
	return word
}

// value returns that of a flag, or "".
func (v invocation) value(flag string) string {
	if i := slices.Index(v.flags, flag); i >= 0 && i+1 < len(v.flags) {
		return v.flags[i+1]
	}
	return ""
}

// only returns those of the flags that are set, with their values.
func (v invocation) only(flags ...string) (words []string) {
	for _, flag := range flags {
		if value := v.value(flag); value != "" {
			words = append(words, flag, value)
		}
	}
	return words
}

// without removes flags that take a value.
func (v invocation) without(flags ...string) invocation {
	v.flags = slices.Clone(v.flags)
	for i := len(v.flags) - 2; i >= 0; i-- {
		if slices.Contains(flags, v.flags[i]) {
			v.flags = slices.Delete(v.flags, i, i+2)
		}
	}
	return v
}

// invocationOf takes the words of `interlock hook HOST`.
func invocationOf(argv []string) *invocation {
	v := &invocation{program: argv[0]}
	for i := 2; i < len(argv); i++ {
		switch flag, value, joined := strings.Cut(argv[i], "="); {
		case !strings.HasPrefix(flag, "--"): // the host
		case flag == hookOnlyFlag:
			v.flags = append(v.flags, argv[i])
		case joined:
			v.flags = append(v.flags, flag, value)
		case i+1 < len(argv):
			i++
			v.flags = append(v.flags, flag, argv[i])
		}
	}
	return v
}

// hookCall returns the first command of a shell line, if that runs Interlock's hook.
func hookCall(line string) (call *syntax.CallExpr) {
	parsed, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil
	}
	syntax.Walk(parsed, func(n syntax.Node) bool {
		if first, ok := n.(*syntax.CallExpr); ok && call == nil {
			call = first
		}
		return call == nil
	})
	if call == nil || len(call.Args) < 3 || call.Args[1].Lit() != "hook" {
		return nil
	}
	program, _ := expand.Literal(nil, call.Args[0])
	namesHost := slices.ContainsFunc(call.Args[2:], func(w *syntax.Word) bool { return slices.Contains(HostNames(), w.Lit()) })
	if !namesHost || !isInterlock(program) {
		return nil
	}
	return call
}

func isInterlock(program string) bool {
	name := program[strings.LastIndexAny(program, `/\`)+1:]
	return strings.HasPrefix(strings.ToLower(name), "interlock") || name == filepath.Base(os.Args[0])
}

// parseLine reads a line that [hookCall] accepts, as far as it means the same in every project.
func parseLine(line, home string) (*invocation, error) {
	call := hookCall(line)
	config := &expand.Config{Env: expand.ListEnviron("HOME=" + home), NoUnset: true}
	argv, err := expand.Fields(config, call.Args...)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", errByHand, err)
	}
	for _, assigned := range call.Assigns {
		state, err := expand.Literal(config, assigned.Value)
		if err != nil || assigned.Name.Value != "INTERLOCK_STATE" {
			return nil, fmt.Errorf("%w: it sets %s", errByHand, assigned.Name.Value)
		}
		argv = append(argv, "--state", state)
	}
	return invocationOf(argv), nil
}

var errByHand = errors.New("its Interlock hook cannot be carried over, so take that out first")
