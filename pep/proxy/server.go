package proxy

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/interlock/interlock/internal/login"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/tasks"
	"github.com/interlock/interlock/pep/proxy/internal/upstream"
)

// A Server is an MCP server: a Command or a URL.
type Server struct {
	// Name is for server/tool keys in the settings, and for input.server.
	Name string

	// Command starts a stdio server. It gets this process's environment without the
	// INTERLOCK_ variables, and then Env, whose entries are NAME=value.
	Command, Env []string
	// Dir is its working directory, if not this process's.
	Dir string

	// Transport is "http" for streamable HTTP, "sse" for HTTP+SSE, or "" to find out.
	URL, Transport string
	// Header goes with each request, unless its value is blank. No header of a client's does, but for Mcp-Param ones.
	Header http.Header
}

// A server is what all clients share of one.
type server struct {
	upstream.Server
	root    string
	tasks   tasks.Calls
	secrets pep.Option
}

func newServer(given Server) (*server, error) {
	s := &server{Server: upstream.Server(given), secrets: pep.WithEnvironment(given.environment())}
	switch {
	case len(s.Command) > 0 && s.URL != "":
		return nil, errors.New("it has both a command and a URL")
	case s.URL != "":
		return s, s.checkRemote()
	case len(s.Command) == 0 || s.Command[0] == "":
		return nil, errors.New("there is no server command or URL")
	case s.Dir != "":
		var err error
		if s.Dir, err = folder(s.Dir); err != nil {
			return nil, fmt.Errorf("its working directory: %w", err)
		}
	}
	s.root = s.Dir
	for _, argument := range slices.Backward(s.Command[1:]) {
		if argument != "" && argument[0] != '~' && !filepath.IsAbs(argument) {
			argument = filepath.Join(s.Dir, argument)
		}
		if path, err := folder(argument); err == nil {
			s.root = path
		}
	}
	return s, nil
}

// environment returns all that a server is given in which a secret may be, in the form of variables.
func (s Server) environment() []string {
	variables := []string{"COMMAND=" + strings.Join(s.Command, " "), "URL=" + s.URL}
	for name, values := range s.Header {
		for _, value := range values {
			variables = append(variables, name+"="+value)
		}
	}
	if s.URL != "" {
		return variables
	}
	return slices.Concat(variables, os.Environ(), s.Env)
}

// checkRemote quotes neither the URL nor a header's value, which may hold a key.
func (s *server) checkRemote() error {
	if u, err := url.Parse(s.URL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return errors.New("the server's URL must start with http:// or https:// and a host")
	}
	if !slices.Contains([]string{"", upstream.HTTP, upstream.SSE}, s.Transport) {
		return fmt.Errorf("the transport must be http or sse, not %q", s.Transport)
	}
	given := s.Header
	s.Header = http.Header{}
	for name, values := range given {
		for _, value := range values {
			if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
				return fmt.Errorf("the header %.20q has a character that HTTP does not allow", name)
			}
			if !login.IsBlank(name, value) {
				s.Header.Add(name, value)
			}
		}
	}
	return nil
}

// login returns nil if there are no logins, or if the server cannot be sent a token.
func (s *server) login(folder, caller string) *login.Keeper {
	account, err := login.NewAccount(s.URL, caller)
	if folder == "" || err != nil || s.Header.Get("Authorization") != "" {
		return nil
	}
	return login.Store(folder).Keeper(account, len(s.Header) > 0)
}

// origin tells one server without a name from another.
func (s *server) origin() string { return fmt.Sprintf("%q%q", s.URL, s.Command) }

// folder expands ~ itself, since no shell reads a client's configuration.
func folder(path string) (string, error) {
	if home, err := os.UserHomeDir(); err == nil && (path == "~" || strings.HasPrefix(path, "~/")) {
		path = filepath.Join(home, path[1:])
	}
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder", path)
	}
	return filepath.Abs(path)
}

// prefix keeps to the characters that every client allows in a tool's name.
func prefix(name string) string {
	return strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' {
			return r
		}
		return '_'
	}, name) + "__"
}

func checkPrefixes(servers []Server) error {
	for i, a := range servers {
		if a.Name == "" {
			return errors.New("each of several servers needs a name")
		}
		for j, b := range servers {
			if i != j && strings.HasPrefix(prefix(b.Name), prefix(a.Name)) {
				return fmt.Errorf("the tools of the servers %q and %q could not be told apart, since both would start with %q: rename one", a.Name, b.Name, prefix(a.Name))
			}
		}
	}
	return nil
}
