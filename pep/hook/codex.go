package hook

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/pep/internal/adapter"
)

// Codex runs a call that a hook asks about, so its calls are held for an approval.
var codex = Host{
	Name: "codex",
	read: readCodex, before: answerCodex, after: replaceCodex,
	tools: map[string]builtin{
		"Bash":              {as: platformShell(), split: patchInCommand},
		"apply_patch":       {as: "Edit", split: patchIn("command")},
		"view_image":        {as: "Read", keys: map[string]string{"file_path": "path"}},
		"read_mcp_resource": {as: asResource},

		"update_plan": {}, "request_user_input": {}, "web_search": {},
	},
	commands: []Command{{preToolUse, blockOnFailure}, {postToolUse, blockOnFailure}},
	probe:    `{"hook_event_name":"PreToolUse","turn_id":"probe","cwd":%[1]s,"tool_name":"view_image","tool_input":{"path":%[2]s}}`,
}

var patchFailure = regexp.MustCompile(`^Exit code: [1-9]`)

func readCodex(text []byte, e *event) (err error) {
	var in struct {
		claudeEvent
		IsRemote bool `json:"tool_target_is_remote"`
	}
	if err := decode(text, &in); err != nil {
		return err
	}
	if err := in.into(e, preToolUse, postToolUse); err != nil {
		return err
	}
	// The event's cwd is any folder that the model has chosen. The hook itself runs in the session's.
	if e.Project == "" {
		if e.Project, err = os.Getwd(); err != nil {
			return err
		}
	}
	output, _ := rawjson.Text(in.Response)
	e.failed = e.tool == "apply_patch" && patchFailure.MatchString(output)
	e.isForeign = in.IsRemote // its paths are not on this disk
	e.ownFolders = append(below(codexHome(), "memories", "skills", "plugins"), homeOr("", ".agents", "skills"))
	return e.nameMCP(func() []string { return codexServers(e.Project) })
}

func codexHome() string { return homeOr("CODEX_HOME", ".codex") }

var serverTable = regexp.MustCompile(`(?m)^\s*\[\s*mcp_servers\s*\.\s*(?:"([^"]+)"|'([^']+)'|([\w-]+))`)

func codexServers(project string) (servers []string) {
	for _, folder := range []string{codexHome(), filepath.Join(repositoryOf(project), ".codex"), filepath.Join(project, ".codex")} {
		text, _ := os.ReadFile(filepath.Join(folder, "config.toml")) // most are not there
		for _, match := range serverTable.FindAllStringSubmatch(string(text), -1) {
			servers = append(servers, cmp.Or(match[1:]...))
		}
	}
	return servers
}

var patchDocument = regexp.MustCompile(`^apply_patch <<'(\w+)'$`)

// patchInCommand takes a command that is nothing but a patch in a here-document for that patch.
func patchInCommand(input rawjson.Object) ([]use, error) {
	lines := strings.Split(strings.TrimSpace(adapter.Text(input, "command")), "\n")
	start := patchDocument.FindStringSubmatch(lines[0])
	if start == nil || slices.Index(lines, start[1]) != len(lines)-1 {
		return nil, nil
	}
	return splitPatch(strings.Join(lines[1:len(lines)-1], "\n"))
}

// answerCodex says allow beside changed arguments, which Codex otherwise ignores.
func answerCodex(_ *event, v verdict) any {
	return claudeAnswer{Event: preToolUse, Decision: v.effect, Reason: v.reason, Input: v.input}.wrapped()
}

func replaceCodex(_ *event, r replacement) (any, error) {
	return map[string]string{"decision": "block", "reason": r.text()}, nil
}
