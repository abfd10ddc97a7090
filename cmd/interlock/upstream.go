package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/internal/servername"
	"github.com/interlock/interlock/internal/variables"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/proxy"
)

// upstreams is the flags that say what a proxy stands before.
type upstreams struct {
	server           proxy.Server
	file             string
	headers, fromEnv []string
}

func upstreamFlags(cmd *cobra.Command) *upstreams {
	u, flags := new(upstreams), cmd.Flags()
	flags.StringVar(&u.server.Name, "server", "", "the server's `NAME`, for server/tool keys in the settings")
	flags.Func("upstream", "guard the server at `URL`", nonEmpty(&u.server.URL))
	flags.StringVar(&u.server.Transport, "transport", "", "that server's transport, by `NAME`: http or sse (default: find out)")
	flags.StringArrayVar(&u.headers, "header", nil, "send it a `HEADER`, such as 'Authorization: Bearer ${TOKEN}'")
	flags.StringArrayVar(&u.fromEnv, "header-env", nil, "send it a header whose whole value is in a variable, as `HEADER=VARIABLE`")
	flags.Func("servers", "guard the mcpServers in a client's configuration `FILE`, as one server", nonEmpty(&u.file))
	cmd.MarkFlagsMutuallyExclusive("servers", "upstream")
	cmd.MarkFlagsMutuallyExclusive("servers", "server")
	return u
}

// private returns the files that may hold credentials.
func (u *upstreams) private() []string {
	if u.file == "" {
		return nil
	}
	return []string{u.file}
}

// read returns what makes the proxy, given the words after the flags.
func (u *upstreams) read(command []string) (func(*pep.Guard, proxy.Options) (*proxy.Proxy, error), error) {
	switch remote := u.server.URL != ""; {
	case (len(command) > 0) == (remote || u.file != ""):
		return nil, errors.New("name the server in one way: interlock proxy [flags] -- COMMAND [ARGUMENT...], --upstream URL or --servers FILE")
	case !remote && (u.server.Transport != "" || len(u.headers)+len(u.fromEnv) > 0):
		return nil, errors.New("--transport, --header and --header-env are for --upstream")
	case u.file != "":
		servers, err := proxy.ReadServers(u.file)
		return func(g *pep.Guard, o proxy.Options) (*proxy.Proxy, error) { return proxy.Merge(g, servers, o) }, err
	}
	server := u.server
	var errURL, errHeader error
	server.Command = command
	server.URL, errURL = variables.Expand(server.URL)
	server.Header, errHeader = u.header()
	return func(g *pep.Guard, o proxy.Options) (*proxy.Proxy, error) { return proxy.New(g, server, o) }, errors.Join(errURL, errHeader)
}

// label gives the origin of a server with no name a word that operators can read.
func (u *upstreams) label(command []string) string {
	if u.file != "" || u.server.Name != "" {
		return ""
	}
	address, _ := variables.Expand(u.server.URL) // read has checked it
	return cmp.Or(servername.ForCommand(command), servername.ForURL(address))
}

func (u *upstreams) header() (http.Header, error) {
	header := http.Header{}
	for _, line := range u.headers {
		name, value, found := strings.Cut(line, ":")
		if !found {
			return nil, errors.New("--header takes 'Name: value'")
		}
		value, err := variables.Expand(value)
		if err != nil {
			return nil, fmt.Errorf("--header %s: %w", name, err)
		}
		header.Add(strings.TrimSpace(name), strings.TrimSpace(value))
	}
	for _, pair := range u.fromEnv {
		name, variable, _ := strings.Cut(pair, "=")
		value, set := os.LookupEnv(variable)
		if !set {
			return nil, errors.New("--header-env takes HEADER=VARIABLE, and the variable must be set")
		}
		header.Add(name, strings.TrimSpace(value))
	}
	return header, nil
}
