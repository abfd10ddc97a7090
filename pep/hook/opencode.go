package hook

import (
	"cmp"
	_ "embed" // for the plugin
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock/interlock/internal/rawjson"
)

//go:embed plugins/opencode.js
var openCodePlugin string

var inFilePath = map[string]string{"file_path": "filePath"}

// OpenCode lets no plugin ask, so its calls are held for an approval.
var openCode = Host{
	Name: "opencode",
	read: readOpenCode, before: answerPlugin, after: replaceOpenCode,
	tools: map[string]builtin{
		"bash":              {as: platformShell(), folder: "workdir"},
		"read":              {as: "Read", keys: inFilePath},
		"lsp":               {as: "Read", keys: inFilePath},
		"write":             {as: "Write", keys: inFilePath},
		"edit":              {as: "Edit", keys: map[string]string{"file_path": "filePath", "old_string": "oldString", "new_string": "newString"}},
		"apply_patch":       {as: "Edit", split: patchIn("patchText")},
		"list":              {as: "LS"},
		"glob":              {as: "Glob"},
		"grep":              {as: "Grep", keys: map[string]string{"glob": "include"}, isOneGlob: true, canExclude: always},
		"webfetch":          {as: "WebFetch"},
		"read_mcp_resource": {as: asResource},

		"task": {}, "skill": {}, "question": {}, "todowrite": {}, "todoread": {}, "websearch": {}, "codesearch": {}, "invalid": {},
		"plan_enter": {}, "plan_exit": {}, "list_mcp_resources": {}, "list_mcp_resource_templates": {},
	},
	plugin: openCodePlugin,
	probe:  `{"on":"before","directory":%[1]s,"input":{"tool":"read"},"output":{"args":{"filePath":%[2]s}}}`,
	// The name of a tool does not say whether it is a server's.
	knowsAllTools: true,
}

func readOpenCode(text []byte, e *event) (err error) {
	var in struct {
		On        string   `json:"on"`
		Directory string   `json:"directory"`
		Servers   []string `json:"servers"`
		Input     struct {
			Tool    string         `json:"tool"`
			Session string         `json:"sessionID"`
			ID      string         `json:"callID"`
			Args    jsontext.Value `json:"args"`
		} `json:"input"`
		Output jsontext.Value `json:"output"`
	}
	if err := decode(text, &in); err != nil {
		return err
	}
	if e.stage, err = stageOf(in.On, "before", "after"); err != nil {
		return err
	}
	output := members(in.Output)
	e.session = in.Input.Session
	e.id = in.Input.ID
	e.cwd = in.Directory
	e.tool = in.Input.Tool
	e.input = output.Get("args")
	if e.stage == afterTool {
		e.input = in.Input.Args
	}
	e.response = in.Output
	e.result = in.Output
	if text := output.Get("output"); text != nil {
		e.result = asResult(text)
	}
	e.failed = !slices.Contains([]string{"", "0"}, string(output.Inner("metadata").Get("exit")))

	config := filepath.Join(homeOr("XDG_CONFIG_HOME", ".config"), "opencode")
	data := filepath.Join(homeOr("XDG_DATA_HOME", ".local", "share"), "opencode")
	e.ownFolders = slices.Concat(below(data, "plans", "tool-output"), below(config, "skill", "skills"), below(os.TempDir(), "opencode"))
	e.ownFolders = append(e.ownFolders, homeOr("", ".agents", "skills"), homeOr("", ".claude", "skills"))
	if in.Servers == nil {
		for _, path := range slices.Concat(below(config, "opencode.json", "opencode.jsonc"), below(cmp.Or(in.Directory, "."), "opencode.json", "opencode.jsonc")) {
			in.Servers = append(in.Servers, keysOf(readConfig(path).Inner("mcp"))...)
		}
	}
	if server, tool := cutServer(e.tool, "_", in.Servers); tool != "" && !slices.Contains([]string{"apply_patch", "read_mcp_resource"}, e.tool) {
		e.server, e.tool = server, tool
	}
	return nil
}

// answerPlugin is for our own plugins.
func answerPlugin(_ *event, v verdict) any {
	return struct {
		Decision string         `json:"decision"`
		Reason   string         `json:"reason,omitzero"`
		Input    jsontext.Value `json:"input,omitzero"`
	}{v.effect, v.reason, v.input}
}

// replaceOpenCode returns the members to replace in the tool's output.
func replaceOpenCode(e *event, r replacement) (any, error) {
	if members(e.response).Get("output") != nil {
		return map[string]string{"output": r.text()}, nil
	}
	structured := members(r.result).Get("structuredContent")
	if structured == nil {
		structured = rawjson.Object{}.JSON()
	}
	return map[string]jsontext.Value{"content": r.content(), "structuredContent": structured}, nil
}
