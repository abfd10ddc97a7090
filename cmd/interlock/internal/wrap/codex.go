package wrap

// codex is the dialect of Codex's config.toml.
var codex = dialect{
	section: "mcp_servers",
	keys:    []string{"command", "args", "url", "env", "http_headers"},
	shared: func(entry table) (table, error) {
		for _, key := range []string{"bearer_token_env_var", "env_http_headers", "http_headers_helper", "oauth", "oauth_resource", "scopes", "auth"} {
			if entry["url"] != nil && entry[key] != nil {
				return nil, leftAlone(unguarded + "Codex would not apply its " + key + " to a proxy: add the proxy by hand")
			}
		}
		return renamed(entry, "command", "command", "args", "args", "url", "url", "env", "env", "http_headers", "headers"), nil
	},
	own: func(shared table) table {
		return renamed(shared, "command", "command", "args", "args", "url", "url", "env", "env", "headers", "http_headers")
	},
}
