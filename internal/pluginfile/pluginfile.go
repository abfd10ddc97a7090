// Package pluginfile knows the form in which a coding agent's plugin may list its MCP servers:
// at the top of a file, under no key.
package pluginfile

import "encoding/json"

// Is reports whether every member of a JSON object is a server. A file of settings has other
// members too, and Claude Code's gives the type "command" to commands that are no servers.
func Is(text []byte) bool {
	var members map[string]struct{ Command, URL, ServerURL, HTTPURL, Type string }
	if json.Unmarshal(text, &members) != nil {
		return false
	}
	for _, m := range members {
		if m.Command+m.URL+m.ServerURL+m.HTTPURL == "" || m.Type == "command" {
			return false
		}
	}
	return len(members) > 0
}
