package hook

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep/internal/adapter"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

const preToolUse, postToolUse, postToolUseFailure = "PreToolUse", "PostToolUse", "PostToolUseFailure"

// stopOnFailure is for after a tool, where no status hides its output.
const stopOnFailure = `echo '{"continue":false,"stopReason":"Interlock failed to check an output. Run: interlock doctor"}'`

var claudeCode = Host{
	Name: "claude-code",
	read: readClaudeCode, before: answerClaudeCode, after: replaceClaudeCode,
	tools: map[string]builtin{
		"Bash": {as: "Bash"}, "Monitor": {as: "Monitor"}, "Grep": {as: "Grep"}, "Glob": {as: "Glob"}, "WebFetch": {as: "WebFetch"},
		"Read": {as: "Read"}, "Write": {as: "Write"}, "Edit": {as: "Edit"}, "MultiEdit": {as: "MultiEdit"}, "NotebookEdit": {as: "NotebookEdit"},
		"LSP":                 {as: "Read", keys: map[string]string{"file_path": "filePath"}},
		"ReadMcpResourceTool": {as: asResource},

		"Skill": {}, "SlashCommand": {}, "ExitPlanMode": {}, "AskUserQuestion": {}, "WebSearch": {}, "TodoWrite": {},
		"Agent": {}, "Task": {}, "SendMessage": {}, "ReportFindings": {}, "ScheduleWakeup": {}, "CronCreate": {}, "TaskCreate": {}, "TaskUpdate": {},
	},
	commands: []Command{
		{preToolUse, blockOnFailure}, {postToolUse, stopOnFailure}, {postToolUseFailure, blockOnFailure},
		{postToolBatch, stopOnFailure}, {sessionStart, blockOnFailure},
	},
	probe: `{"hook_event_name":"PreToolUse","cwd":%[1]s,"tool_name":"Read","tool_input":{"file_path":%[2]s}}`,
}

// A claudeEvent has the shape that Codex and Gemini CLI use too.
type claudeEvent struct {
	Name       string         `json:"hook_event_name"`
	Session    string         `json:"session_id"`
	Transcript string         `json:"transcript_path"`
	Cwd        string         `json:"cwd"`
	ID         string         `json:"tool_use_id"`
	Tool       string         `json:"tool_name"`
	Input      jsontext.Value `json:"tool_input"`
	Response   jsontext.Value `json:"tool_response"`
}

func (c *claudeEvent) into(e *event, names ...string) (err error) {
	e.session = c.Session
	e.id = c.ID
	e.cwd = c.Cwd
	e.tool = c.Tool
	e.input = c.Input
	e.response = c.Response
	e.result = asResult(c.Response)
	e.stage, err = stageOf(c.Name, names...)
	return err
}

func readClaudeCode(text []byte, e *event) error {
	var in struct {
		claudeEvent
		Error       jsontext.Value `json:"error"`
		IsInterrupt bool           `json:"is_interrupt"`
		Server      struct {
			Name string `json:"name"`
		} `json:"mcp_server"`
		Turn jsontext.Value `json:"turn_id"`
	}
	switch err := decode(text, &in); {
	case err != nil:
		return err
	case in.Turn != nil:
		return errors.New("the event is from Codex, which runs a call that asks: use `interlock hook codex`")
	case in.Name == sessionStart:
		return e.trapFailingCommands(backgroundOf(in.Session))
	case in.Name == postToolBatch:
		backgroundOf(in.Session).endBatch()
		e.stopIfUnmasked(in.Session)
		return nil
	}
	if err := in.into(e, preToolUse, postToolUse, postToolUseFailure); err != nil {
		return err
	}
	if e.tool == "Bash" {
		backgroundOf(e.session).track(e)
	}
	if e.stage == afterFailure {
		e.result = asResult(in.Error)
		e.isInterrupted = in.IsInterrupt
	}
	e.failed = e.stage == afterFailure || trappedStatus.MatchString(adapter.Text(members(in.Response), "stdout"))
	e.canAskUser = true
	e.cwd, _ = filepath.Abs(e.cwd) // it fails again later
	started := cmp.Or(e.Project, os.Getenv("CLAUDE_PROJECT_DIR"), e.cwd)
	// The event's cwd follows the agent's cd, which must not shrink the project.
	e.Project = ""
	if inside, err := filepath.Rel(started, e.cwd); err == nil && filepath.IsLocal(inside) {
		e.Project = started
	}
	e.ownFolders = claudeFolders(started, in.Transcript)
	e.sandboxed = e.stage == beforeTool && e.tool == "Bash" && e.isInClaudeSandbox(started)
	err := e.nameMCP(func() []string { return claudeServers(in.Server.Name, started) })
	if parts := strings.SplitN(e.server, ":", 3); len(parts) == 3 && parts[0] == "plugin" {
		e.server = parts[2]
	}
	return err
}

func claudeHome() string { return homeOr("CLAUDE_CONFIG_DIR", ".claude") }

// claudeServers reads the configuration only for a version that does not name the server.
func claudeServers(named, project string) []string {
	if named != "" {
		return []string{named}
	}
	user := readConfig(filepath.Join(homeOr("CLAUDE_CONFIG_DIR"), ".claude.json"))
	shared := readConfig(filepath.Join(project, ".mcp.json"))
	return slices.Concat(keysOf(user.Inner("mcpServers")), keysOf(user.Inner("projects").Inner(project).Inner("mcpServers")), keysOf(shared.Inner("mcpServers")))
}

var notInFolderName = regexp.MustCompile(`[^a-zA-Z0-9]`)

func folderName(text string) string { return notInFolderName.ReplaceAllString(text, "-") }

func claudeFolders(project, transcript string) []string {
	folders := below(claudeHome(), "plans", "skills", "plugins")
	names := []string{folderName(project), folderName(repositoryOf(project))}
	if session, ok := strings.CutSuffix(transcript, ".jsonl"); ok {
		names = append(names, filepath.Base(filepath.Dir(session)))
		folders = append(folders, session)
	}
	temporary := filepath.Join(cmp.Or(os.Getenv("CLAUDE_CODE_TMPDIR"), os.TempDir()), fmt.Sprint("claude-", os.Getuid()))
	for _, name := range slices.Compact(names) {
		folders = append(folders, filepath.Join(claudeHome(), "projects", name, "memory"), filepath.Join(temporary, name))
	}
	return folders
}

// repositoryOf returns the top of the one that a folder is in, or else that folder.
func repositoryOf(folder string) string {
	for at := folder; at != filepath.Dir(at); at = filepath.Dir(at) {
		if _, err := os.Lstat(filepath.Join(at, ".git")); err == nil {
			return at
		}
	}
	return folder
}

type claudeAnswer struct {
	Event    string         `json:"hookEventName"`
	Decision string         `json:"permissionDecision,omitzero"`
	Reason   string         `json:"permissionDecisionReason,omitzero"`
	Input    jsontext.Value `json:"updatedInput,omitzero"`
	Output   jsontext.Value `json:"updatedToolOutput,omitzero"`
	Context  string         `json:"additionalContext,omitzero"`
}

func (a claudeAnswer) wrapped() any { return map[string]claudeAnswer{"hookSpecificOutput": a} }

func answerClaudeCode(_ *event, v verdict) any {
	a := claudeAnswer{Event: preToolUse, Reason: v.reason, Input: v.input}
	if v.effect != pb.EffectAllow { // which would skip the user's own prompt
		a.Decision = v.effect
	}
	return a.wrapped()
}

// replaceClaudeCode keeps the shape of the tool's response, or else the host would ignore it.
func replaceClaudeCode(e *event, r replacement) (any, error) {
	a := claudeAnswer{Event: postToolUse, Context: r.message}
	switch {
	case e.stage == afterFailure:
		return nil, e.noteUnmasked()
	case e.response.Kind() == '"' || e.server != "" && r.result == nil:
		a.Output = rawjson.Quote(r.text())
	case e.response.Kind() == '[':
		a.Output = r.content()
	case r.result == nil:
		a.Output = emptied(e.response, r.message)
	default:
		a.Output = r.result
		a.Context = "Interlock masked values in this result. A mask is not the data: do not compute with it or save it."
	}
	return a.wrapped(), nil
}

// emptied returns a value of the same shape, with no text but a message and what tells one shape from another.
func emptied(v jsontext.Value, message string) jsontext.Value {
	switch v.Kind() {
	case '"':
		return rawjson.Quote("")
	case '[':
		return rawjson.Array(nil)
	case '{':
		object := members(v)
		for _, m := range object {
			switch {
			case m.Value.Kind() == '"' && slices.Contains([]string{"stdout", "content", "result"}, m.Name):
				object = object.With(m.Name, rawjson.Quote(message))
			case !slices.Contains([]string{"type", "mode", "status"}, m.Name):
				object = object.With(m.Name, emptied(m.Value, message))
			}
		}
		return object.JSON()
	default:
		return v
	}
}
