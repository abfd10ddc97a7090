// Package hook answers the hooks that a coding agent runs before and after its tools.
//
// The core knows no host. Each host's file reads its events, gives its tools the names and the
// arguments that Claude Code's have, and writes its answers.
package hook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock/interlock/internal/bom"
	"github.com/interlock/interlock/internal/sensitive"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/ticket"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// Options configures a hook.
type Options struct {
	// Principal is the caller, or nil for an anonymous one.
	Principal *pb.Principal
	// Context is the text of a JSON object that rules see as input.context, or empty for none.
	Context string
	// Project is the folder that the agent was started in, if that is not where its host says.
	Project string
	// TrustRewrites relies on the host to run changed arguments. Without it, a call that needs them asks.
	TrustRewrites bool
	// Folder is for what a hook leaves for a later one, and for a proxy. No guarded tool may reach it.
	// Without one, no outcome is recorded, and a proxy asks again.
	Folder string
	// Process describes the host's, as far as that is known. It may be nil.
	Process *Process
}

func (o *Options) process() *Process { return cmp.Or(o.Process, &Process{}) }

// A Process is a running host.
type Process struct {
	// ID is the one that its proxies have as HostProcess.
	ID   string
	Args []string
	// HasTerminal says that its input and its output are one.
	HasTerminal bool
	// Environment holds the variables of its commands, as NAME=value. Their secrets are masked.
	Environment []string
	// Hook is the command line by which it runs the hook.
	Hook []string
}

// hasFlag reports whether the host was started with one of some flags.
func (p *Process) hasFlag(names ...string) bool {
	return slices.ContainsFunc(p.Args, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return slices.Contains(names, name)
	})
}

// A Host is a coding agent.
type Host struct {
	Name string

	read func(text []byte, e *event) error
	// tools holds the built-in ones that run, read, write or fetch.
	tools map[string]builtin
	// knowsAllTools says that any other tool is not the host's own.
	knowsAllTools bool
	// These return what to print as JSON, or nil for nothing. After is only for an output that must change.
	before func(*event, verdict) any
	after  func(*event, replacement) (any, error)

	// A host has either commands or a plugin.
	commands []Command
	plugin   string
	// probe is an event in the project %[1]s that reads the file %[2]s. Both are JSON.
	probe string
}

// Hosts are those that can be guarded.
var Hosts = []Host{claudeCode, codex, gemini, openCode, pi}

const (
	// Timeout is the longest that a hook may take. The host's own must be longer, since it then runs the call.
	Timeout = 50 * time.Second
	// decideTimeout is generous, since a search may be decided by a walk of its folder.
	decideTimeout = 20 * time.Second
)

// An event is what a host says of one use of a tool, in the host's own names.
type event struct {
	Options
	stage stage
	// id is empty if the host gives its calls none.
	session, id string
	// server is empty for one of the host's own tools.
	server, tool string
	input        jsontext.Value
	// cwd is where relative paths start.
	cwd string

	canAskUser, sandboxed bool
	// hasExactName says that the host has not respelled the name of a server's tool.
	hasExactName bool
	// isForeign says that a tool with no server is not the host's either.
	isForeign bool
	// ownFolders hold the host's plans, memory, skills and saved output.
	ownFolders []string

	// response is what the tool gave, and result the same as an MCP result where it is text.
	response, result jsontext.Value
	failed           bool
	// isInterrupted says that the user has ended the tool, which may have done its work.
	isInterrupted bool

	// answer is for an event that needs no decision.
	answer any
}

type stage int

const (
	noDecision stage = iota
	beforeTool
	afterTool
	// afterFailure has an output that the host does not let a hook replace.
	afterFailure
)

// Answer reads one event, and returns what to print: nothing, if there is no objection. It calls
// open only if it needs a decision point. On an error, the caller must block the call.
//
// It never skips the host's own permission prompt.
func (h Host) Answer(ctx context.Context, open func() (pep.Decider, error), in io.Reader, o Options) ([]byte, error) {
	e, err := h.readEvent(in, o)
	if err != nil {
		return nil, fmt.Errorf("the hook's input: %w", err)
	}
	answer := e.answer
	switch e.stage {
	case beforeTool:
		answer, err = h.checkCall(ctx, open, e)
	case afterTool, afterFailure:
		answer, err = h.checkOutput(ctx, open, e)
	}
	if err != nil || answer == nil {
		return nil, err
	}
	text, err := json.Marshal(answer, jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
	return append(text, '\n'), err
}

// ClaudeCode is [Host.Answer] for that host.
func ClaudeCode(ctx context.Context, decider pep.Decider, in io.Reader, o Options) ([]byte, error) {
	return claudeCode.Answer(ctx, func() (pep.Decider, error) { return decider, nil }, in, o)
}

func readAll(in io.Reader) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(bom.NewReader(in), pb.MaxMessageSize+1))
	if len(text) > pb.MaxMessageSize {
		return nil, fmt.Errorf("it is larger than %d MiB", pb.MaxMessageSize>>20)
	}
	return text, err
}

func (h Host) readEvent(in io.Reader, o Options) (*event, error) {
	text, err := readAll(in)
	if err != nil {
		return nil, err
	}
	e := &event{Options: o}
	if err := h.read(text, e); err != nil {
		return nil, err
	}
	if e.tool == "" && e.stage != noDecision {
		return nil, errors.New("it has no tool_name")
	}
	e.cwd, err = filepath.Abs(e.cwd)
	e.Project = cmp.Or(e.Project, e.cwd)
	return e, err
}

// decode takes half a surrogate pair, which a host leaves where it cuts a long output.
func decode(text []byte, into any) error {
	return json.Unmarshal(text, into, jsontext.AllowInvalidUTF8(true))
}

// stageOf takes an event with no name for the first, which is before a tool.
func stageOf(name string, names ...string) (stage, error) {
	at := slices.Index(names, cmp.Or(name, names[0]))
	if at < 0 {
		return 0, fmt.Errorf("the event is %.40q, but this hook belongs under %s", name, strings.Join(names, " or "))
	}
	return beforeTool + stage(at), nil
}

var secretVariable = regexp.MustCompile(`(?i)^[^=]*(token|key|secret|pass|credential)[^=]*=`)

func (o *Options) guard(decider pep.Decider) *pep.Guard {
	// Most variables that only look random name a session or a socket, and are in paths that the agent needs.
	secrets := sensitive.Scanner{Mask: []string{sensitive.Secret}}
	named := slices.DeleteFunc(slices.Clone(o.process().Environment), func(variable string) bool {
		return !secretVariable.MatchString(variable) && len(secrets.Text(variable).Findings) == 0
	})
	return pep.New(decider, pep.WithTimeout(decideTimeout), pep.WithLogger(slog.New(slog.DiscardHandler)), pep.WithEnvironment(named),
		pep.WithPrincipal(func(context.Context) *pb.Principal { return o.Principal }),
		pep.WithContext(func(context.Context) jsontext.Value { return jsontext.Value(cmp.Or(o.Context, "null")) }))
}

func (e *event) guard(decider pep.Decider) *pep.Guard {
	guard := e.Options.guard(decider).With(pep.WithServer(e.server))
	if e.server != "" && !e.hasExactName {
		return guard.With(pep.WithLooseToolNames())
	}
	return guard
}

func (o *Options) tickets() ticket.Box { return ticket.Box(o.Folder) }
