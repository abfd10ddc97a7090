// Package hook answers the hooks that a coding agent runs before its tools.
package hook

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pep"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// Options configures a hook.
type Options struct {
	// Principal is the caller, or nil for an anonymous one.
	Principal *pb.Principal
	// Project is the folder that the agent was started in, if known.
	Project string
	// TrustRewrites relies on the host to run changed arguments, with no question to its user.
	TrustRewrites bool
}

// decideTimeout is generous, since a search is decided by a walk of its folder.
const decideTimeout = 20 * time.Second

// ClaudeCode reads one PreToolUse event, and returns what to print: nothing, if
// there is no objection. On an error, the caller must block the call.
//
// It never answers "allow", which would skip the user's own permission prompt.
func ClaudeCode(ctx context.Context, decider pep.Decider, in io.Reader, o Options) ([]byte, error) {
	e, err := readEvent(in)
	if err != nil {
		return nil, fmt.Errorf("the hook's input: %w", err)
	}
	server, tool := e.names()
	guard := pep.New(decider, pep.WithServer(server), pep.WithTimeout(decideTimeout), pep.WithLogger(slog.New(slog.DiscardHandler)),
		pep.WithPrincipal(func(context.Context) *pb.Principal { return o.Principal }))
	call := pep.Call{
		ID: e.ID, Tool: tool, Args: e.arguments(), Session: e.Session, Root: e.Cwd, CanAskUser: true,
		// Left to the host, a tool that runs commands would be a way around allowed_commands.
		HostTool: server == "" && !e.takesCommand(),
	}
	if !o.TrustRewrites {
		call.OnRewrite = pb.EffectAsk
	}
	// The event's cwd follows the agent's cd, which must not shrink the project.
	if below, err := filepath.Rel(o.Project, e.Cwd); err == nil && filepath.IsLocal(below) {
		call.Project = o.Project
	}
	d := guard.Check(ctx, call)

	out := answer{Event: preToolUse}
	if d.Rewritten != "" {
		out.Input = jsontext.Value(d.Rewritten)
	}
	switch {
	case d.Rule == pep.RuleUnavailable:
		return nil, errors.New(d.Reason)
	case d.Allowed && d.Rewritten != "" && d.Approval != "" && !o.TrustRewrites:
		// An approval also answers call.rewrite, but does not make the host apply the change.
		out.Decision = pb.EffectAsk
		out.Reason = "Interlock asks: the call was approved with these arguments."
	case d.Allowed && (d.Rewritten == "" || server == "" && !o.TrustRewrites):
		return nil, nil // at most a path was made absolute, as the host itself does
	case d.Allowed: // the changed arguments are all that there is to say
	case d.Effect == pb.EffectAsk && d.AskUser:
		out.Decision = pb.EffectAsk
		out.Reason = wire.Visible(fmt.Sprintf("Interlock asks: %s (rule %s).", d.Reason, strings.Join(d.Rules, ", ")))
	default:
		out = answer{Event: preToolUse, Decision: pb.EffectDeny, Reason: d.Message}
	}
	text, err := json.Marshal(map[string]answer{"hookSpecificOutput": out}, jsontext.AllowInvalidUTF8(true))
	return append(text, '\n'), err
}

// An answer's reason goes to the user for an ask, and to the agent for a deny.
type answer struct {
	Event    string         `json:"hookEventName"`
	Decision string         `json:"permissionDecision,omitzero"`
	Reason   string         `json:"permissionDecisionReason,omitzero"`
	Input    jsontext.Value `json:"updatedInput,omitzero"`
}
