package hook

import (
	"cmp"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep/internal/adapter"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

const beforeToolEvent, afterToolEvent = "BeforeTool", "AfterTool"

var inDirPath = map[string]string{"path": "dir_path"}

var gemini = Host{
	Name: "gemini",
	read: readGemini, before: answerGemini, after: replaceGemini,
	tools: map[string]builtin{
		"run_shell_command": {as: platformShell(), folder: "dir_path", cleanPath: geminiPath},
		"read_file":         {as: "Read", cleanPath: geminiPath},
		"write_file":        {as: "Write", cleanPath: geminiPath},
		"replace":           {as: "Edit", cleanPath: geminiPath},
		"list_directory":    {as: "LS", keys: inDirPath, cleanPath: geminiPath},
		"glob":              {as: "Glob", keys: inDirPath, cleanPath: geminiPath},
		"grep_search": {
			as: "Grep", keys: map[string]string{"path": "dir_path", "glob": "include_pattern"}, cleanPath: geminiPath,
			isOneGlob: true, canExclude: geminiHasRipgrep,
		},
		"web_fetch":         {as: "WebFetch", split: urlsInPrompt},
		"read_mcp_resource": {as: asResource},
		"read_many_files":   {as: "read_many_files"}, // its globs choose what it reads, so it gets the policy's default

		"activate_skill": {}, "ask_user": {}, "exit_plan_mode": {}, "get_internal_docs": {}, "google_web_search": {}, "write_todos": {},
	},
	commands: []Command{{beforeToolEvent, blockOnFailure}, {afterToolEvent, blockOnFailure}},
	probe:    `{"hook_event_name":"BeforeTool","cwd":%[1]s,"tool_name":"read_file","tool_input":{"file_path":%[2]s}}`,
}

var shellFailure = regexp.MustCompile(`\\n(Exit Code|Signal): [1-9A-Z]`)

func readGemini(text []byte, e *event) error {
	var in struct {
		claudeEvent
		MCP struct {
			Server string `json:"server_name"`
			Tool   string `json:"tool_name"`
		} `json:"mcp_context"`
	}
	if err := decode(text, &in); err != nil {
		return err
	}
	if err := in.into(e, beforeToolEvent, afterToolEvent); err != nil {
		return err
	}
	e.server = in.MCP.Server
	e.tool = cmp.Or(in.MCP.Tool, e.tool)
	e.hasExactName = true
	e.isForeign = e.server == "" && (strings.HasPrefix(e.tool, "mcp_") || strings.HasPrefix(e.tool, "discovered_tool_"))
	e.canAskUser = geminiIsInteractive(e.process())

	response := members(in.Response)
	output, failure := response.Get("llmContent"), response.Inner("error").Get("message")
	e.failed = failure != nil || e.tool == "run_shell_command" && shellFailure.Match(output)
	if failure != nil { // the model gets that alone
		output = failure
	}
	e.result = asResult(geminiBlocks(output))

	home := filepath.Join(homeOr("GEMINI_CLI_HOME"), ".gemini")
	e.ownFolders = append(below(home, "GEMINI.md", "skills", "extensions"), homeOr("", ".agents", "skills"))
	if inside, err := filepath.Rel(filepath.Join(home, "tmp"), in.Transcript); err == nil && filepath.IsLocal(inside) {
		project, _, _ := strings.Cut(inside, string(filepath.Separator))
		e.ownFolders = append(e.ownFolders, filepath.Join(home, "tmp", project))
	}
	return nil
}

// geminiBlocks gives the parts that are text the type that they have in MCP.
func geminiBlocks(output jsontext.Value) jsontext.Value {
	parts, err := rawjson.ParseArray(output)
	if err != nil {
		return output
	}
	for i, part := range parts {
		if text := members(part).Get("text"); text != nil {
			parts[i] = textBlock(text)
		} else if part.Kind() == '"' {
			parts[i] = textBlock(part)
		}
	}
	return rawjson.Array(parts)
}

// geminiIsInteractive is false in doubt, since with no person an ask hangs for ever.
func geminiIsInteractive(p *Process) bool {
	hasPrompt := slices.ContainsFunc(p.Args, shortPrompt.MatchString) || p.hasFlag("--prompt", "--acp", "--experimental-acp")
	return p.HasTerminal && !hasPrompt && os.Getenv("CI") != "true" && os.Getenv("GITHUB_ACTIONS") != "true"
}

var (
	shortPrompt = regexp.MustCompile(`^-[a-z]*p`)
	escape      = regexp.MustCompile(`%[0-9a-fA-F]{2}`)
)

// geminiPath undoes escapes as often as they are there, since the host does so in several places.
func geminiPath(path string) string {
	const most = 8 // what is left then is no name that a host would reach
	for range most {
		plain, err := url.PathUnescape(path)
		if err != nil || !escape.MatchString(path) {
			break
		}
		path = plain
	}
	return strings.TrimPrefix(path, "file://")
}

// geminiHasRipgrep reports whether the host trusts the one that it finds. Its other searches cannot leave a file out.
func geminiHasRipgrep() bool {
	path, _ := exec.LookPath("rg")
	path, _ = filepath.EvalSymlinks(path)
	return strings.HasPrefix(path, "/usr/") || strings.HasPrefix(path, "/opt/homebrew/")
}

func urlsInPrompt(input rawjson.Object) (uses []use, _ error) {
	isSpace := func(r rune) bool { return r == '\uFEFF' || r != '\u0085' && strings.TrimSpace(string(r)) == "" }
	for word := range strings.FieldsFuncSeq(adapter.Text(input, "url")+" "+adapter.Text(input, "prompt"), isSpace) {
		if strings.Contains(word, "://") {
			uses = append(uses, newUse("WebFetch", "url", word))
		}
	}
	return uses, nil
}

func answerGemini(_ *event, v verdict) any {
	answer := map[string]any{}
	switch v.effect {
	case pb.EffectDeny:
		answer["decision"], answer["reason"] = v.effect, v.reason
	case pb.EffectAsk:
		answer["decision"], answer["systemMessage"] = v.effect, v.reason
	}
	if v.input != nil {
		answer["hookSpecificOutput"] = map[string]any{"hookEventName": beforeToolEvent, "tool_input": v.input}
	}
	return answer
}

// replaceGemini says that the tool has run, since the model is told that its result was blocked.
func replaceGemini(_ *event, r replacement) (any, error) {
	return map[string]string{"decision": pb.EffectDeny, "reason": "The tool has run, and this is in place of its output.\n" + r.text()}, nil
}
