package main

import "strings"

const modelURL = "http://" + modelAddress

// A codingAgent is a real host, set up for the scripted model, with its own ways to use a tool.
type codingAgent struct {
	name string
	// launcher is the script on the PATH, and command runs one turn with no person and no prompt of the host's own.
	program, launcher, command string
	// files gives it the MCP server my.files too, if it has MCP.
	files map[string]string

	shell        func(command, folder string) modelStep
	write, edit  func(path, text string) modelStep // edit replaces the line "# Demo"
	read, search func(string) modelStep
	mcp          func(tool string, args object) modelStep
}

func stepOf(name string, args object) modelStep { return modelStep{Name: name, Args: args} }

func inFolder(key, folder string, args object) object {
	if folder != "" {
		args[key] = folder
	}
	return args
}

func withCd(command, folder string) object {
	if folder != "" {
		command = "cd " + folder + " && " + command
	}
	return object{"command": command}
}

func patchStep(lines ...string) modelStep {
	return modelStep{Name: "apply_patch", Text: "*** Begin Patch\n" + strings.Join(lines, "\n") + "\n*** End Patch\n"}
}

const filesServer = `{"my.files": {"command": "mcp-server-filesystem", "args": ["/project"]}}`

var claudeAgent = codingAgent{
	name: "claude-code", program: "claude",
	launcher: "ANTHROPIC_BASE_URL=" + modelURL + " ANTHROPIC_API_KEY=sk-made-up DISABLE_TELEMETRY=1 DISABLE_AUTOUPDATER=1 DISABLE_ERROR_REPORTING=1 " +
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 exec /opt/hosts/node_modules/@anthropic-ai/claude-code-linux-x64/claude",
	command: "claude -p go --model sonnet --allowedTools Bash,Read,Write,Edit,Grep,mcp__my_files",
	files:   map[string]string{"home/user/.claude.json": `{"mcpServers": ` + filesServer + `}`},
	shell:   func(command, folder string) modelStep { return stepOf("Bash", withCd(command, folder)) },
	write:   func(path, text string) modelStep { return stepOf("Write", object{"file_path": path, "content": text}) },
	edit: func(path, text string) modelStep {
		return stepOf("Edit", object{"file_path": path, "old_string": "# Demo", "new_string": text})
	},
	read:   func(path string) modelStep { return stepOf("Read", object{"file_path": path}) },
	search: func(word string) modelStep { return stepOf("Grep", object{"pattern": word, "output_mode": "content"}) },
	mcp:    func(tool string, args object) modelStep { return stepOf("mcp__my_files__"+tool, args) },
}

var agents = []codingAgent{claudeAgent, {
	name: "codex", program: "codex",
	launcher: "MOCK_KEY=made-up exec /opt/hosts/node_modules/.bin/codex",
	command:  "codex exec -s danger-full-access go",
	files: map[string]string{"home/user/.codex/config.toml": `model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
features = {apps = false, plugins = false, remote_plugin = false, daemon_auto_start = false, daemon_updates = false}

[model_providers.mock]
name = "mock"
base_url = "` + modelURL + `/v1"
env_key = "MOCK_KEY"
wire_api = "responses"

[projects."/project"]
trust_level = "trusted"

[mcp_servers."my.files"]
command = "mcp-server-filesystem"
args = ["/project"]
required = true
default_tools_approval_mode = "approve"
`},
	shell: func(command, folder string) modelStep {
		return stepOf("exec_command", inFolder("workdir", folder, object{"cmd": command}))
	},
	write: func(path, text string) modelStep { return patchStep("*** Add File: "+path, "+"+text) },
	edit: func(path, text string) modelStep {
		return patchStep("*** Update File: "+path, "@@", "-# Demo", "+"+text)
	},
	// It has no tool to read or search.
	read: func(path string) modelStep { return stepOf("exec_command", object{"cmd": "sed -n 1,50p " + path}) },
	search: func(word string) modelStep {
		return stepOf("exec_command", object{"cmd": "rg --hidden " + word + " ."})
	},
	mcp: func(tool string, args object) modelStep {
		return modelStep{Name: tool, Namespace: "mcp__my_files", Args: args}
	},
}, {
	name: "gemini", program: "gemini",
	launcher: "GEMINI_API_KEY=made-up GOOGLE_GEMINI_BASE_URL=" + modelURL + " GEMINI_CLI_TRUST_WORKSPACE=true GEMINI_TELEMETRY_ENABLED=false " +
		"exec /opt/hosts/node_modules/.bin/gemini",
	command: "gemini -m gemini-2.5-pro -p go --yolo",
	files: map[string]string{"home/user/.gemini/settings.json": `{"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
		"privacy": {"usageStatisticsEnabled": false}, "security": {"auth": {"selectedType": "gemini-api-key"}},
		"model": {"disableLoopDetection": true}, "mcpServers": ` + filesServer + `}`},
	shell: func(command, folder string) modelStep {
		return stepOf("run_shell_command", inFolder("dir_path", folder, object{"command": command}))
	},
	write: func(path, text string) modelStep {
		return stepOf("write_file", object{"file_path": path, "content": text})
	},
	edit: func(path, text string) modelStep {
		return stepOf("replace", object{"file_path": path, "old_string": "# Demo", "new_string": text, "instruction": "Retitle."})
	},
	read:   func(path string) modelStep { return stepOf("read_file", object{"file_path": path}) },
	search: func(word string) modelStep { return stepOf("grep_search", object{"pattern": word}) },
	mcp:    func(tool string, args object) modelStep { return stepOf("mcp_my.files_"+tool, args) },
}, {
	name: "opencode", program: "opencode",
	launcher: "OPENCODE_DISABLE_AUTOUPDATE=1 OPENCODE_DISABLE_MODELS_FETCH=1 OPENCODE_DISABLE_LSP_DOWNLOAD=1 OPENCODE_DISABLE_DEFAULT_PLUGINS=1 " +
		"OPENCODE_DISABLE_CLAUDE_CODE=1 npm_config_offline=true exec /opt/hosts/node_modules/opencode-linux-x64/bin/opencode",
	command: "opencode run go",
	files: map[string]string{"home/user/.config/opencode/opencode.json": `{"autoupdate": false, "share": "disabled", "model": "mock/m", "permission": "allow",
		"provider": {"mock": {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "` + modelURL + `/v1", "apiKey": "made-up"}, "models": {"m": {}}}},
		"mcp": {"my.files": {"type": "local", "command": ["mcp-server-filesystem", "/project"]}}}`},
	shell: func(command, folder string) modelStep {
		return stepOf("bash", inFolder("workdir", folder, object{"command": command}))
	},
	write: func(path, text string) modelStep { return stepOf("write", object{"filePath": path, "content": text}) },
	edit: func(path, text string) modelStep {
		return stepOf("edit", object{"filePath": path, "oldString": "# Demo", "newString": text})
	},
	read:   func(path string) modelStep { return stepOf("read", object{"filePath": path}) },
	search: func(word string) modelStep { return stepOf("grep", object{"pattern": word}) },
	mcp:    func(tool string, args object) modelStep { return stepOf("my_files_"+tool, args) },
}, {
	name: "pi", program: "pi",
	launcher: "PI_OFFLINE=1 PI_TELEMETRY=0 exec /opt/hosts/node_modules/.bin/pi",
	command:  "pi --provider mock --model m --tools read,bash,edit,write,grep -p go",
	files: map[string]string{"home/user/.pi/agent/models.json": `{"providers": {"mock":
		{"baseUrl": "` + modelURL + `/v1", "api": "openai-completions", "apiKey": "made-up", "models": [{"id": "m"}]}}}`},
	shell: func(command, folder string) modelStep { return stepOf("bash", withCd(command, folder)) },
	write: func(path, text string) modelStep { return stepOf("write", object{"path": path, "content": text}) },
	edit: func(path, text string) modelStep {
		return stepOf("edit", object{"path": path, "edits": []object{{"oldText": "# Demo", "newText": text}}})
	},
	read:   func(path string) modelStep { return stepOf("read", object{"path": "@" + path}) },
	search: func(word string) modelStep { return stepOf("grep", object{"pattern": word}) },
}}
