// Package identity stands before Interlock's HTTP handlers. It turns away web
// pages and rebound names, and establishes who is calling.
package identity

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/bearer"
	"github.com/interlock/interlock/internal/fresh"
	"github.com/interlock/interlock/internal/share"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// Options says who may call. With none set, any program on this machine may,
// anonymously.
type Options struct {
	// Tokens is a file with a caller and a token on each line. A change to it applies at once.
	Tokens string
	// Reserved, if set, reports whether a token is an operator's, which no caller may have.
	Reserved func(token string) bool
	// Issuer and Audience admit the holders of that issuer's JWTs for that audience.
	Issuer, Audience string
	// Scopes are what clients are told to ask that issuer for.
	Scopes []string
	// RolesClaim is the name of the claim with the roles, or a dotted path to it.
	RolesClaim string
	// Hosts and Origins are accepted beside those of the loopback interface.
	Hosts, Origins []string
	// PublicURL is where clients reach the server, if that is through a reverse proxy.
	PublicURL string
	// Open holds the paths that need no token.
	Open []string
	// Console, if set, gets the requests for "/" and below [ConsolePath]. It has a login and
	// rules for origins of its own.
	Console http.Handler
	// Closed admits no request but those.
	Closed bool
}

// ConsolePath is where the web console is.
const ConsolePath = "/console/"

// An Authenticator admits HTTP requests. It is safe for concurrent use.
type Authenticator struct {
	site     site
	tokens   func() tokens // nil if there is no such way in
	reserved func(token string) bool
	requests *share.Budget
	issuer   *issuer
	open     []string
	console  http.Handler
}

// New checks the options and reads the token file. The issuer is not contacted
// until a token needs it, so it may start later.
func New(o Options) (*Authenticator, error) {
	auth := &Authenticator{open: o.Open, console: o.Console, reserved: o.Reserved, requests: share.New(maxRequests)}
	if o.Closed {
		auth.tokens = func() tokens { return nil }
	}
	var err error
	if auth.site, err = newSite(o); err != nil {
		return nil, err
	}
	if o.Tokens != "" {
		if auth.tokens, err = fresh.File(o.Tokens, slog.Default(), func() (tokens, error) { return readTokens(o.Tokens) }); err != nil {
			return nil, err
		}
	}
	if o.Issuer != "" || o.Audience != "" {
		if auth.issuer, err = newIssuer(o); err != nil {
			return nil, err
		}
	}
	return auth, nil
}

func (auth *Authenticator) authenticates() bool { return auth.tokens != nil || auth.issuer != nil }

// Resolve returns what to listen on for HOST:PORT. It refuses an address that
// other machines can reach, unless callers must authenticate.
func (auth *Authenticator) Resolve(address string) (*net.TCPAddr, error) {
	at, err := net.ResolveTCPAddr("tcp", address)
	switch {
	case err != nil || address == "":
		return nil, fmt.Errorf("cannot listen on %q: give HOST:PORT, such as 127.0.0.1:8080", address)
	case !at.IP.IsLoopback() && !auth.authenticates():
		return nil, fmt.Errorf("%s can be reached from other machines, so callers must authenticate: "+
			"add --tokens or --oidc-issuer, or listen on 127.0.0.1:%d", address, at.Port)
	}
	return at, nil
}

type contextKey struct{}

type admission struct {
	principal *pb.Principal
	serverURL string
}

// Principal returns the caller of the request that ctx belongs to, or nil for an
// anonymous one. It must not be changed.
func Principal(ctx context.Context) *pb.Principal {
	a, _ := ctx.Value(contextKey{}).(admission)
	return a.principal
}

// ServerURL returns the URL, with no final slash, at which that request's client
// reaches this server.
func ServerURL(ctx context.Context) string {
	a, _ := ctx.Value(contextKey{}).(admission)
	return a.serverURL
}

// Wrap passes to next only the requests that are admitted, and without their
// Authorization header, so that a caller's token can go no further.
func (auth *Authenticator) Wrap(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if auth.console != nil && (r.URL.Path == "/" || strings.HasPrefix(r.URL.Path+"/", ConsolePath)) {
			auth.console.ServeHTTP(w, r)
			return
		}
		if id := r.Header.Get("X-Request-ID"); id != "" { // AuthZEN wants it on a refusal too
			w.Header().Set("X-Request-ID", id)
		}
		if !auth.site.admit(w, r) {
			return
		}
		a := admission{serverURL: auth.site.url(r)}
		if r.URL.Path == metadataPath || strings.HasPrefix(r.URL.Path, metadataPath+"/") {
			auth.serveMetadata(w, r)
			return
		}
		isOpen := slices.Contains(auth.open, r.URL.Path)
		if auth.authenticates() && !isOpen {
			var err error
			if a.principal, err = auth.authenticate(r); err != nil {
				auth.refuse(w, r, err)
				return
			}
		}
		if !isOpen {
			leave, entered := auth.enter(w, r, a.principal)
			if !entered {
				return
			}
			defer leave()
		}
		r = r.Clone(context.WithValue(r.Context(), contextKey{}, a))
		r.Header.Del("Authorization")
		next.ServeHTTP(w, r)
	})
}

// Knows reports whether a token is among the callers' static ones.
func (auth *Authenticator) Knows(token string) bool {
	return auth.tokens != nil && auth.tokens().Holder(token) != nil
}

var errNoToken = errors.New("the request has no bearer token")

func (auth *Authenticator) authenticate(r *http.Request) (*pb.Principal, error) {
	headers := r.Header.Values("Authorization")
	if len(headers) > 1 {
		return nil, errors.New("the request has several Authorization headers")
	}
	token, ok := bearer.Parse(r.Header.Get("Authorization"))
	if !ok {
		return nil, errNoToken
	}
	return auth.Holder(r.Context(), token)
}

// Holder returns the caller that a token stands for.
func (auth *Authenticator) Holder(ctx context.Context, token string) (*pb.Principal, error) {
	var principal *pb.Principal
	if auth.tokens != nil {
		principal = auth.tokens().Holder(token)
	}
	if principal != nil && auth.reserved != nil && auth.reserved(token) {
		return nil, fmt.Errorf("the token of %s is also an admin token", principal.GetId())
	}
	if principal != nil {
		return principal, nil
	}
	if auth.issuer == nil || strings.Count(token, ".") != 2 {
		return nil, errors.New("the token is not known")
	}
	return auth.issuer.holder(ctx, token)
}

// refuse keeps the cause for the log: it can describe the configuration.
func (auth *Authenticator) refuse(w http.ResponseWriter, r *http.Request, cause error) {
	challenge, text := `Bearer realm="interlock"`, "This server needs a token, in the header Authorization: Bearer TOKEN."
	if !errors.Is(cause, errNoToken) { // which is how every OAuth client begins
		slog.Warn("refused a token", "from", r.RemoteAddr, "because", fmt.Sprintf("%.300s", cause))
		challenge, text = challenge+`, error="invalid_token"`, "The token is not valid here. The server's log says why."
	}
	if errors.Is(cause, errIssuerDown) { // a 401 would make the client discard a good token
		w.Header().Set("Retry-After", "1")
		http.Error(w, "The token cannot be checked, since its issuer does not answer.", http.StatusServiceUnavailable)
		return
	}
	if errors.Is(cause, errIssuerName) {
		http.Error(w, "The token cannot be checked, since this server has a wrong URL for its issuer. The server's log says more.", http.StatusInternalServerError)
		return
	}
	if auth.issuer != nil {
		challenge += auth.directions(r)
	}
	w.Header().Set("WWW-Authenticate", challenge)
	http.Error(w, text, http.StatusUnauthorized)
}
