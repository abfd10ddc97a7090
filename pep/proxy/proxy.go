// Package proxy puts a guard in front of MCP servers that it does not share a
// process with. Clients and servers may each be on stdio, streamable HTTP or HTTP+SSE.
//
// It relays JSON as it was written, and changes only what a decision asks it to:
// the arguments of a call, the tools in a list, and the masks in what a server sends.
package proxy

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"strings"

	"go.opentelemetry.io/otel/trace"

	"github.com/interlock/interlock/internal/share"
	"github.com/interlock/interlock/internal/tracing"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/ticket"
	"github.com/interlock/interlock/pep/proxy/internal/merge"
	"github.com/interlock/interlock/pep/proxy/internal/rpc"
	"github.com/interlock/interlock/pep/proxy/internal/session"
	"github.com/interlock/interlock/pep/proxy/internal/upstream"
	"github.com/interlock/interlock/pep/proxy/internal/web"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// Options configures a proxy. The zero value suits a program that is the proxy.
type Options struct {
	// Root is the folder that relative paths start from. Without it, that is a stdio
	// client's first root, else the first folder on the server's command line,
	// else the server's Dir, else the guard's root.
	Root string
	// Session names the conversation. Clients with one name and one caller share its
	// labels. The default is a name for each connection.
	Session string
	// HookFolder and HostProcess are the Folder and the Process.ID that the hook of the client's host has. With
	// both, a call that the hook has passed is neither asked about nor counted again.
	HookFolder, HostProcess string
	// Logins is the folder in which `interlock login` keeps its tokens, .local/state/interlock/logins in the
	// user's home. A server with a URL and no Authorization header gets its caller's. Without it, none does.
	Logins string
	// MaxMessageSize is the most bytes in a message. The default, 64 MiB, is also
	// the most that it can be.
	MaxMessageSize int
	// Stderr takes the servers' own. The default is this process's.
	Stderr io.Writer
	// Logger defaults to [slog.Default].
	Logger *slog.Logger
	// Tracing, if set, records a span for each call, between the client's and the server's.
	Tracing trace.TracerProvider
}

// A Proxy guards servers. It reaches them anew for each client, so that clients share
// no process and no session.
type Proxy struct {
	guard    *pep.Guard
	servers  []*server
	merges   bool
	options  Options
	budgets  session.Budgets
	gathered *share.Budget
	web      *web.Handler
	end      context.CancelFunc
}

// New returns a proxy that a client cannot tell from the one server.
func New(guard *pep.Guard, server Server, options Options) (*Proxy, error) {
	return newProxy(guard, []Server{server}, false, options)
}

// Merge returns a proxy that serves several servers as one. A client sees a tool or a
// prompt as SERVER__NAME, and the policy sees the two apart.
func Merge(guard *pep.Guard, servers []Server, options Options) (*Proxy, error) {
	servers = slices.SortedFunc(slices.Values(servers), func(a, b Server) int { return strings.Compare(a.Name, b.Name) })
	if err := checkPrefixes(servers); err != nil {
		return nil, err
	}
	return newProxy(guard, servers, true, options)
}

func newProxy(guard *pep.Guard, servers []Server, merges bool, options Options) (_ *Proxy, err error) {
	options.MaxMessageSize = cmp.Or(options.MaxMessageSize, pb.MaxMessageSize)
	options.Logger = cmp.Or(options.Logger, slog.Default())
	options.Stderr = cmp.Or[io.Writer](options.Stderr, os.Stderr)
	switch {
	case options.MaxMessageSize < 0 || options.MaxMessageSize > pb.MaxMessageSize:
		return nil, fmt.Errorf("the message size must be from 1 to %d bytes, not %d", pb.MaxMessageSize, options.MaxMessageSize)
	case len(servers) == 0:
		return nil, errors.New("there is no server")
	case options.Root != "":
		if options.Root, err = folder(options.Root); err != nil {
			return nil, fmt.Errorf("the root: %w", err)
		}
	}
	p := &Proxy{guard: guard, merges: merges, options: options, budgets: session.NewBudgets(), gathered: share.New(merge.MaxGathered)}
	for _, given := range servers {
		s, err := newServer(given)
		if err != nil && merges {
			err = fmt.Errorf("the server %q: %w", given.Name, err)
		}
		if err != nil {
			return nil, err
		}
		p.servers = append(p.servers, s)
	}
	var life context.Context
	life, p.end = context.WithCancel(context.Background())
	open := func(caller *pb.Principal, sender pep.Option, id string) rpc.Opener {
		return p.opener(life, client{principal: caller, sender: sender, session: cmp.Or(options.Session, sessionName(id)), shared: true})
	}
	p.web = web.New(web.Config{Limit: options.MaxMessageSize, Log: options.Logger, Caller: guard.Principal, Sender: guard.CallerIn, Open: open})
	return p, nil
}

// ServeHTTP is an MCP endpoint, at whatever path it is given. The caller of a request
// is the one that the guard finds in its context, and sessions and tasks are bound to
// that caller. Authentication, and checks of Host and Origin, must come before it.
func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) { p.web.ServeHTTP(w, r) }

// Close ends the sessions of HTTP clients, and their servers' process trees.
func (p *Proxy) Close() {
	p.web.Close()
	p.end()
}

// sessionName keeps a session's ID, which is a credential, out of the audit log.
func sessionName(id string) string {
	if id == "" {
		return ""
	}
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(id)))
}

// A client is whom the servers are opened for.
type client struct {
	principal *pb.Principal
	sender    pep.Option // of the HTTP request that opens them, or nil
	session   string
	shared    bool
	died      func() bool // for [session.Config]
}

func (p *Proxy) opener(life context.Context, c client) rpc.Opener {
	var members []merge.Member
	for _, s := range p.servers {
		options := p.upstreamOptions(s)
		options.Login = s.login(p.options.Logins, c.principal.GetId())
		open := p.guarded(life, c, s, upstream.Link(life, s.Server, options))
		members = append(members, merge.Member{Name: s.Name, Prefix: prefix(s.Name), Open: open})
	}
	if !p.merges {
		return members[0].Open
	}
	return merge.Open(members, p.gathered.Of(c.principal.GetId()), p.options.Logger)
}

func (p *Proxy) guarded(life context.Context, c client, s *server, open rpc.Opener) rpc.Opener {
	guard := p.guard.With(pep.WithPrincipal(func(context.Context) *pb.Principal { return c.principal }), pep.WithOrigin(s.origin()), s.secrets)
	if c.sender != nil {
		guard = guard.With(c.sender)
	}
	if s.Name != "" {
		guard = guard.With(pep.WithServer(s.Name))
	}
	passed := func(call pep.Call) *pb.Resumption {
		return ticket.Box(p.options.HookFolder).Passed(ticket.Call{
			Host: p.options.HostProcess, Caller: c.principal.GetId(), Server: s.Name, Tool: call.Tool, Args: call.Args,
		})
	}
	return session.Guard(life, session.Config{
		Guard: guard, Log: p.logger(s), Tracer: tracing.Tracer(p.options.Tracing), ID: c.session, Root: p.options.Root, Fallback: s.root,
		Tasks: &s.tasks, Caller: c.principal.GetId(), Shared: c.shared, OverHTTP: s.URL != "",
		Budgets: p.budgets, Holder: s.Name + "\x00" + c.principal.GetId(), Died: c.died, Passed: passed,
	}, open)
}

func (p *Proxy) upstreamOptions(s *server) upstream.Options {
	mask := func(log io.Writer) io.WriteCloser {
		return p.guard.With(s.secrets).MaskLog(log, cmp.Or(p.options.Root, s.root))
	}
	return upstream.Options{Limit: p.options.MaxMessageSize, Stderr: p.options.Stderr, Mask: mask, Log: p.logger(s)}
}

func (p *Proxy) logger(s *server) *slog.Logger {
	if s.Name == "" {
		return p.options.Logger
	}
	return p.options.Logger.With("server", s.Name)
}
