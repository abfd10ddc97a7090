package main

import (
	"fmt"
	"net/http"
	"os"
	"testing"

	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/server"
)

func TestWrappedRemoteServerIsGuardedAndGetsItsHeader(t *testing.T) {
	t.Parallel()
	s, tools := site{t: t}, server.NewStreamableHTTPServer(shop())
	url := s.host(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer hush" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		tools.ServeHTTP(w, r)
	}))
	file := writeFile(t, "mcp.json", fmt.Sprintf(`{"mcpServers":{"shop":{"type":"http","url":%q,"headers":{"Authorization":"Bearer hush"}}}}`, url))
	s.run("", "wrap", "--command", "interlock", "--policy", writeFile(t, "rules.yaml", "tools: {shop/refund: {}}"), file)

	text, err := os.ReadFile(file)
	check(t, err)
	var config struct {
		McpServers map[string]struct {
			Command string
			Args    []string
			Env     map[string]string
		}
	}
	s.decode(string(text), &config)
	entry, env := config.McpServers["shop"], []string{"GORACE=" + quickExit}
	for name, value := range entry.Env {
		env = append(env, name+"="+value)
	}
	send := senderOf(s.client(transport.NewStdio(entry.Command, env, entry.Args...), legacy))
	for tool, want := range map[string]string{"refund": "allow", "wipe": "deny"} {
		if got, _ := send(t.Context(), tool, "{}"); got != want {
			t.Errorf("%s: got %s, want %s", tool, got, want)
		}
	}
}
