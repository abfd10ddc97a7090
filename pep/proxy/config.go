package proxy

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"

	"github.com/interlock/interlock/internal/bom"
	"github.com/interlock/interlock/internal/pluginfile"
	"github.com/interlock/interlock/internal/rawjson"
	"github.com/interlock/interlock/internal/variables"
)

// An entry is a server in a client's configuration. The keys that only clients know are ignored.
type entry struct {
	Command, Cwd            string
	Args                    []string
	Env, Headers            map[string]jsontext.Value
	Type, Transport         string
	URL, ServerURL, HTTPURL string
	EnvFile                 string
	Disabled                bool
	Enabled                 *bool
}

// ReadServers returns the servers in a client's configuration file: JSON, with or without
// comments, that has them under mcpServers or servers, or as a plugin does, at its top.
// ${NAME}, ${env:NAME} and ${NAME:-default} stand for variables of this process.
func ReadServers(file string) ([]Server, error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	entries, err := readEntries(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	var servers []Server
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		e := entries[name]
		if e.Disabled || e.Enabled != nil && !*e.Enabled {
			continue
		}
		server, err := e.server(name, filepath.Dir(file))
		if err != nil {
			return nil, fmt.Errorf("%s: the server %q: %w", file, name, err)
		}
		servers = append(servers, server)
	}
	if len(servers) == 0 {
		return nil, fmt.Errorf("%s: there is no enabled server under mcpServers or servers", file)
	}
	return servers, nil
}

func readEntries(text []byte) (map[string]entry, error) {
	text, err := hujson.Standardize(append(bom.Decode(text), '\n')) // it keeps the offsets
	if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	var config struct{ McpServers, Servers map[string]entry }
	var into any = &config
	if pluginfile.Is(text) {
		into = &config.Servers
	}
	err = json.Unmarshal(text, into, json.MatchCaseInsensitiveNames(true))
	line := func(offset int64) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok {
		return nil, fmt.Errorf("line %d: %s has the wrong type", line(wrong.ByteOffset), cmp.Or(string(wrong.JSONPointer), "the file"))
	}
	if broken, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return nil, fmt.Errorf("line %d: %s: %w", line(broken.ByteOffset), broken.JSONPointer, broken.Err)
	}
	if len(config.McpServers) > 0 && len(config.Servers) > 0 {
		return nil, errors.New("it has both mcpServers and servers")
	}
	if len(config.Servers) > 0 {
		return config.Servers, err
	}
	return config.McpServers, err
}

func (e entry) server(name, base string) (Server, error) {
	var problems []error
	expand := func(text string) string {
		text, err := variables.Expand(text)
		problems = append(problems, err)
		return text
	}
	plain := func(value jsontext.Value) string { // people write a port without quotes
		if text, ok := rawjson.Text(value); ok {
			return expand(text)
		}
		return string(value)
	}
	s := Server{Name: name, Dir: expand(e.Cwd), URL: expand(cmp.Or(e.URL, e.ServerURL, e.HTTPURL)), Header: http.Header{}}
	if s.Dir != "" && s.Dir[0] != '~' && !filepath.IsAbs(s.Dir) {
		s.Dir = filepath.Join(base, s.Dir)
	}
	if e.Command != "" {
		for _, word := range append([]string{e.Command}, e.Args...) {
			s.Command = append(s.Command, expand(word))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(e.Env)) {
		if e.Env[name].Kind() != 'n' {
			s.Env = append(s.Env, name+"="+plain(e.Env[name]))
		}
	}
	for name, value := range e.Headers {
		s.Header.Set(name, plain(value))
	}
	switch kind := cmp.Or(e.Type, e.Transport); rawjson.Loose(kind) {
	case "", "stdio", "http": // VS Code's http falls back to HTTP+SSE
	case "streamablehttp":
		s.Transport = "http"
	case "sse":
		s.Transport = "sse"
	default:
		problems = append(problems, fmt.Errorf("its type must be stdio, http or sse, not %q", kind))
	}
	if e.EnvFile != "" {
		problems = append(problems, errors.New("envFile is not read: put its variables under env"))
	}
	return s, errors.Join(problems...)
}
