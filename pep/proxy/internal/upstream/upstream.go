// Package upstream reaches MCP servers: by stdio, streamable HTTP or HTTP+SSE. It
// sends a request twice only if the server has refused its token.
package upstream

import (
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/interlock/interlock/internal/login"
)

// A Server has the fields of proxy.Server.
type Server struct {
	Name string

	Command, Env []string
	Dir          string

	URL, Transport string
	Header         http.Header
}

// The transports of a server with a URL.
const (
	HTTP = "http"
	SSE  = "sse"
)

// Options has no defaults.
type Options struct {
	Limit  int // of a message, in bytes
	Stderr io.Writer
	// Mask returns a writer that masks the secrets in a log.
	Mask func(io.Writer) io.WriteCloser
	Log  *slog.Logger
	// Login is nil for a server that is not signed in to. A [Link] closes it.
	Login *login.Keeper

	refusals chan *login.Needed // to the link
}

// longestDelay ends the back-off between attempts to reach a server.
const longestDelay = 30 * time.Second

// longer returns the delay that follows another.
func longer(delay time.Duration) time.Duration {
	return min(max(2*delay, 250*time.Millisecond), longestDelay)
}
