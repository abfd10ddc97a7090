package wrap

import (
	"strings"
	"testing"
)

func TestDialectsThereAndBack(t *testing.T) {
	const proxy = `"proxy", "--server", "a", `
	for _, c := range []struct {
		name, before, after string
		needsBackup         bool
	}{
		{
			"c.toml", "\ufeff# mine\r\n[mcp_servers.a] # why\r\ncommand = \"npx\" # how\r\nargs = [\r\n  # first\r\n  '-y', # yes\r\n]\r\n\r\n[mcp_servers.a.env]\r\nK = \"hush\"",
			"\ufeff# mine\r\n[mcp_servers.a] # why\r\ncommand = \"interlock\" # how\r\nargs = [\r\n  # first\r\n  \"proxy\",\r\n  \"--server\",\r\n  \"a\",\r\n  \"--\",\r\n  \"npx\",\r\n  '-y', # yes\r\n]\r\n\r\n[mcp_servers.a.env]\r\nK = \"hush\"", false,
		},
		{"c.toml", "[mcp_servers.a]\ncommand = \"x\"\n[other]\n", "[mcp_servers.a]\ncommand = \"interlock\"\nargs = [" + proxy + "\"--\", \"x\"]\n[other]\n", false},
		{"c.toml", "[mcp_servers]\na = { command = \"x\" }\n", "[mcp_servers]\na = { command = \"interlock\", args = [" + proxy + "\"--\", \"x\"] }\n", false},
		{"c.toml", "mcp_servers.a.command = 'C:\\x'", "mcp_servers.a.command = \"interlock\"\nmcp_servers.a.args = [" + proxy + `"--", "C:\\x"]`, true},
		{"c.toml", "[mcp_servers.a]\nargs = []\ncommand = \"x\"\n", "[mcp_servers.a]\nargs = [" + proxy + "\"--\", \"x\"]\ncommand = \"interlock\"\n", true},
		{
			"c.toml", "[mcp_servers.a]\nurl = \"https://h\"\nhttp_headers = { K = \"hush\" }\n",
			"[mcp_servers.a]\ncommand = \"interlock\"\nargs = [" + proxy + `"--upstream", "https://h", "--header-env", "K=INTERLOCK_HEADER_K"]` + "\n\n[mcp_servers.a.env]\nINTERLOCK_HEADER_K = \"hush\"\n", true,
		},
		{
			"o.json", `{"mcp": {"a": {"type": "local", /* c */ "command": ["x", "hush"], "enabled": true}, "b": {"enabled": false}}}`,
			`{"mcp": {"a": {"type": "local", /* c */ "command": ["interlock", ` + proxy + `"--", "x", "hush"], "enabled": true}, "b": {"enabled": false}}}`, false,
		},
		{
			"o.json", `{"mcp": {"a": {"type": "remote", "url": "https://h", "oauth": false}}}`,
			`{"mcp": {"a": {"type": "local", "command": ["interlock","proxy","--server","a","--upstream","https://h"]}}}`, true,
		},
	} {
		rewritten := func(text string, o Options, earlier ...[]byte) string {
			after, changes, err := Rewrite(c.name, []byte(text), earlier, o)
			if err != nil || strings.Contains(changes[0].Before+changes[0].After, "hush") {
				t.Fatalf("%s: got %v and %v", text, changes, err)
			}
			return string(after)
		}
		equal(t, "wrapped", rewritten(c.before, wrapping), c.after)
		equal(t, "wrapped twice", rewritten(c.after, wrapping), c.after)
		equal(t, "undone", rewritten(c.after, undoing, []byte(c.before), []byte(c.after)), c.before)
		if undone := rewritten(c.after, undoing); !c.needsBackup {
			equal(t, "undone without a backup", undone, c.before)
		} else if strings.Contains(undone, "proxy") {
			t.Errorf("undone without a backup: got %s", undone)
		}
	}
}

func TestDialectsSayWhatTheyCannotDo(t *testing.T) {
	for _, c := range [][3]string{
		{"c.toml", "[mcp_servers.a]\nurl = \"https://h\"\nbearer_token_env_var = \"T\"", "NOT GUARDED: Codex would not apply its bearer_token_env_var"},
		{"c.toml", "\n[mcp_servers.a]\ncommand = \"x\"\nargs = \"y\"", `line 2: the server "a": args must be an array`},
		{"c.toml", "key = hush", "line 1, column 7: this is not valid TOML"},
		{"c.toml", "model = \"m\"", "no server"},
		{"o.json", `{"mcp": {"a": {"type": "remote", "url": "https://h/{env:T}"}}}`, "NOT GUARDED: its url holds a variable"},
		{"o.json", `{"mcp": {"a": {"type": "remote", "url": "https://h", "oauth": {}}}}`, "NOT GUARDED: it has OAuth"},
		{"o.json", `{"mcp": {"a": {"type": "local", "command": "x"}}}`, "command must be an array"},
	} {
		var got string
		if after, changes, err := Rewrite(c[0], []byte(c[1]), nil, wrapping); err != nil {
			got = err.Error()
		} else if string(after) == c[1] {
			got = changes[0].Note
		}
		if !strings.Contains(got, c[2]) {
			t.Errorf("%s: got %q, want %q", c[1], got, c[2])
		}
	}
}
