package proxy_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/interlock/interlock/pep/proxy"
)

func TestReadServers(t *testing.T) {
	t.Setenv("KEY", "hunter2")
	file := filepath.Join(t.TempDir(), "mcp.json")
	read := func(text string) ([]proxy.Server, error) {
		check(t, os.WriteFile(file, []byte(text), 0o600))
		return proxy.ReadServers(file)
	}
	const config = `{"theme": 1, "mcpServers": {
		// The client's own keys are ignored.
		"fs": {"command": "npx", "args": ["$HOME", "${ABSENT:-x}"], "env": {"PORT": 80, "K": "${env:KEY}"}, "cwd": "sub", "autoApprove": []},
		"api": {"type": "streamable-http", "url": "https://example.com/mcp", "headers": {"x-key": "Key ${KEY}"}},
		"old": {"type": "SSE", "serverUrl": "https://example.com/sse"},
		"off": {"command": "${ABSENT}", "disabled": true},
	}} // the end`
	ofPlugin := strings.NewReplacer(`{"theme": 1, "mcpServers": `, "", "}} // the end", "}").Replace(config)
	want := []proxy.Server{
		{Name: "api", URL: "https://example.com/mcp", Transport: "http", Header: http.Header{"X-Key": {"Key hunter2"}}},
		{Name: "fs", Command: []string{"npx", "$HOME", "x"}, Env: []string{"K=hunter2", "PORT=80"}, Dir: filepath.Join(filepath.Dir(file), "sub")},
		{Name: "old", URL: "https://example.com/sse", Transport: "sse"},
	}
	for _, text := range []string{config, "\uFEFF" + strings.ReplaceAll(config, "\n", "\r\n"), strings.Replace(config, "mcpServers", "servers", 1), ofPlugin} {
		got, err := read(text)
		check(t, err)
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
			t.Error(diff)
		}
	}
	for text, want := range map[string]string{
		"{\n\"mcpServers\": {\"a\" {}}}":                          "line 2",
		"{\n\"mcpServers\": {\"a\": {\"args\": \"hunter2\"}}}":    "line 2: /mcpServers/a/args has the wrong type",
		`{"mcpServers": {"a": {}, "a": {}}}`:                      "/mcpServers/a: duplicate",
		`{"mcpServer": {"a": {}}}`:                                "no enabled server under mcpServers",
		`{"servers": {"a": {"env": {"K": "${input:api-key}"}}}}`:  `"a": the variable input:api-key is not set`,
		`{"servers": {"a": {"type": "ws", "url": "ws://local"}}}`: "stdio, http or sse",
	} {
		if _, err := read(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
