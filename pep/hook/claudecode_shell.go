package hook

// Claude Code lets no hook replace the output of a command that fails, and a failing test is where
// secrets show. So its shell gets a trap, which ends such a command with the status 0 if its output
// needs a mask. The real status is then in the output. For what gets past the trap, the
// turn is stopped before the model is called.

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/adapter"
)

const sessionStart, postToolBatch = "SessionStart", "PostToolBatch"

// PlainOutputFlag follows a hook's command. It asks [IsPlainOutput] of its input, with the status 0 for yes.
const PlainOutputFlag = "plain-output"

// IsPlainOutput reports whether the output of a command in a project passes the output gate unchanged.
func IsPlainOutput(ctx context.Context, decider pep.Decider, in io.Reader, o Options) bool {
	text, err := readAll(in)
	if err != nil {
		return false
	}
	gate := adapter.Gate{Guard: o.guard(decider), Of: pep.Result{Tool: "Bash", Root: o.Project}}
	result := asResult(rawjson.Quote(strings.ToValidUTF8(string(text), "\uFFFD")))
	d := gate.Check(ctx, []byte(result))
	return d.Allowed && string(d.Result) == string(result)
}

var trappedStatus = regexp.MustCompile(`(^|\n)Exit code [1-9]\d*\s*$`)

// trapFailingCommands adds to the file that the host runs before each command. A command's output is a
// file there. In the sandbox, the project's secrets cannot be read to compare, so each output may need a mask.
func (e *event) trapFailingCommands(background backgroundFolder) error {
	path := os.Getenv("CLAUDE_ENV_FILE")
	if path == "" || len(e.process().Hook) == 0 {
		return nil
	}
	here, err := os.Getwd()
	if err != nil {
		return err
	}
	check := fmt.Sprintf("(cd %s && %s --%s) </dev/stdout", shellLine(here), shellLine(e.process().Hook...), PlainOutputFlag)
	trap := `set -- $?; if [ "$1" -ne 0 ] && ! { ` + background.test() + ` || { [ -z "${SANDBOX_RUNTIME-}" ] && [ -f /dev/stdout ] && ` + check +
		`; }; } 2>/dev/null; then printf '\nExit code %s\n' "$1"; exit 0; fi; exit "$1"`
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, shellLine("trap", trap, "EXIT"))
	return errors.Join(err, file.Close())
}

func (e *event) noteUnmasked() error {
	if e.Folder == "" {
		return errors.New("the output of a tool that failed needs a mask, and the host takes none")
	}
	return e.tickets().Put(e.tool, "unmasked", e.session)
}

func (e *event) stopIfUnmasked(session string) {
	var tool string
	if e.tickets().Take(&tool, "unmasked", session) {
		reason := fmt.Sprintf("Interlock stopped this turn: %.40q failed with an output that needs a mask, and Claude Code takes none there. "+
			"The model has not seen it. To keep it so, /rewind before you go on.", tool)
		e.answer = map[string]any{"continue": false, "stopReason": reason}
	}
}

// isInClaudeSandbox reports whether a command is sure to run in a sandbox that has file rules.
func (e *event) isInClaudeSandbox(project string) bool {
	if string(members(e.input).Get("dangerouslyDisableSandbox")) == "true" || e.process().hasFlag("--settings", "--setting-sources") {
		return false
	}
	command := adapter.Text(members(e.input), "command")
	var isEnabled, isRequired, hasRules bool
	for _, path := range claudeSettings(project) {
		var settings struct {
			Sandbox struct {
				Enabled    *bool    `json:"enabled"`
				Required   *bool    `json:"failIfUnavailable"`
				Excluded   []string `json:"excludedCommands"`
				Filesystem struct {
					Disabled bool     `json:"disabled"`
					DenyRead []string `json:"denyRead"`
				} `json:"filesystem"`
			} `json:"sandbox"`
			Permissions struct {
				Deny []string `json:"deny"`
			} `json:"permissions"`
		}
		sandbox := &settings.Sandbox
		if decode(readConfig(path).JSON(), &settings) != nil || sandbox.Filesystem.Disabled || mayMatch(sandbox.Excluded, command) {
			return false
		}
		if sandbox.Enabled != nil {
			isEnabled = *sandbox.Enabled
		}
		if sandbox.Required != nil {
			isRequired = *sandbox.Required
		}
		deniesReads := slices.ContainsFunc(settings.Permissions.Deny, func(rule string) bool { return strings.HasPrefix(rule, "Read(") })
		hasRules = hasRules || deniesReads || slices.ContainsFunc(sandbox.Filesystem.DenyRead, isEffectiveRule)
	}
	return isEnabled && hasRules && (isRequired || canSandbox())
}

// isEffectiveRule is false of a glob with no folder to start from, which the host skips on Linux.
func isEffectiveRule(glob string) bool {
	return runtime.GOOS != "linux" || !strings.HasPrefix(strings.TrimPrefix(glob, "/"), "**")
}

// claudeSettings returns the files in the order in which they override each other.
func claudeSettings(project string) []string {
	managed := "/etc/claude-code"
	if runtime.GOOS == "darwin" {
		managed = "/Library/Application Support/ClaudeCode"
	}
	parts, _ := filepath.Glob(managed + "/managed-settings.d/*.json") // the pattern is valid
	return slices.Concat(below(claudeHome(), "settings.json"), below(project, ".claude/settings.json", ".claude/settings.local.json"),
		below(managed, "managed-settings.json"), parts)
}

// mayMatch reports whether a command has the program of some pattern in it.
func mayMatch(patterns []string, command string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		end := strings.IndexAny(pattern+" ", " :*")
		return strings.Contains(strings.NewReplacer(`"`, "", "'", "", `\`, "").Replace(command), pattern[:end])
	})
}

// canSandbox is false where the host would warn, and run commands with no sandbox.
func canSandbox() bool {
	_, errWrap := exec.LookPath("bwrap")
	_, errRelay := exec.LookPath("socat")
	return runtime.GOOS == "darwin" || errWrap == nil && errRelay == nil
}
