package hook

import (
	_ "embed" // for the extension
	"path/filepath"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep/internal/adapter"
)

//go:embed plugins/pi.js
var piPlugin string

var inPath = map[string]string{"file_path": "path"}

var pi = Host{
	Name: "pi",
	read: readPi, before: answerPlugin, after: replacePi,
	tools: map[string]builtin{
		"bash":  {as: "Bash"},
		"read":  {as: "Read", keys: inPath, cleanPath: piPath},
		"write": {as: "Write", keys: inPath, cleanPath: piPath},
		"edit":  {as: "Edit", split: piEdit},
		"ls":    {as: "LS", cleanPath: piPath},
		"find":  {as: "Glob", cleanPath: piPath},
		"grep":  {as: "Grep", cleanPath: piPath, isOneGlob: true, canExclude: always},
	},
	plugin: piPlugin,
	probe:  `{"type":"tool_call","cwd":%[1]s,"toolName":"read","input":{"path":%[2]s}}`,
}

func readPi(text []byte, e *event) (err error) {
	var in struct {
		Type    string         `json:"type"`
		Session string         `json:"session"`
		Cwd     string         `json:"cwd"`
		HasUI   bool           `json:"hasUI"`
		Tool    string         `json:"toolName"`
		ID      string         `json:"toolCallId"`
		Input   jsontext.Value `json:"input"`
		Content jsontext.Value `json:"content"`
		IsError bool           `json:"isError"`
	}
	if err := decode(text, &in); err != nil {
		return err
	}
	e.session = in.Session
	e.id = in.ID
	e.cwd = in.Cwd
	e.tool = in.Tool
	e.input = in.Input
	e.canAskUser = in.HasUI
	e.result = asResult(in.Content)
	e.failed = in.IsError
	e.ownFolders = []string{filepath.Join(homeOr("PI_CODING_AGENT_DIR", ".pi", "agent"), "skills"), homeOr("", ".agents", "skills")}
	e.stage, err = stageOf(in.Type, "tool_call", "tool_result")
	return err
}

var otherSpaces = regexp.MustCompile(`[\x{A0}\x{2000}-\x{200A}\x{202F}\x{205F}\x{3000}]`)

func piPath(path string) string {
	return otherSpaces.ReplaceAllString(strings.TrimPrefix(path, "@"), " ")
}

// piEdit takes all of a call's edits for one.
func piEdit(input rawjson.Object) ([]use, error) {
	var edits []struct {
		Old string `json:"oldText"`
		New string `json:"newText"`
	}
	if err := decode(input.Get("edits"), &edits); err != nil {
		return nil, err
	}
	var before, after []string
	for _, edit := range edits {
		before = append(before, edit.Old)
		after = append(after, edit.New)
	}
	path := piPath(adapter.Text(input, "path"))
	return []use{newUse("Edit", "file_path", path, "old_string", strings.Join(before, "\n"), "new_string", strings.Join(after, "\n"))}, nil
}

func replacePi(_ *event, r replacement) (any, error) {
	return map[string]jsontext.Value{"content": r.content()}, nil
}
