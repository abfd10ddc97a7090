// Package console is the web console: static pages, a login, and the admin API as JSON.
// It decides nothing about roles, which the admin API checks by itself.
package console

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"golang.org/x/time/rate"

	"github.com/interlock/interlock/internal/identity"
	"github.com/interlock/interlock/pdp/internal/admin"
)

// Options says who may log in, and under what names the console is reached.
type Options struct {
	Tokens func() admin.Tokens
	// Client has no issuer unless people may sign in at one. Roles then maps the values of its
	// roles claim to the names of roles.
	Client    identity.Client
	Roles     map[string]string
	Hosts     []string
	PublicURL string
	Log       *slog.Logger
}

type console struct {
	Options
	service    *admin.Service
	signIn     *identity.SignIn // nil without an issuer
	roles      map[string]admin.Role
	failures   [64]*rate.Limiter // by a hash of the address
	complaints rate.Sometimes
}

type operatorKey struct{}

// New returns what answers for "/" and below [identity.ConsolePath].
func New(service *admin.Service, o Options) (_ http.Handler, err error) {
	c := &console{Options: o, complaints: rate.Sometimes{Interval: time.Minute}}
	for i := range c.failures {
		c.failures[i] = rate.NewLimiter(failuresPerSecond, failureBurst)
	}
	c.service = service.For(func(ctx context.Context) (admin.Operator, error) {
		if operator, ok := ctx.Value(operatorKey{}).(admin.Operator); ok {
			return operator, nil
		}
		return admin.Operator{}, errNoLogin
	})
	if err := c.trustIssuer(); err != nil {
		return nil, err
	}
	const root = identity.ConsolePath
	mux := http.NewServeMux()
	mux.Handle("GET /{$}", http.RedirectHandler(root, http.StatusFound))
	for _, page := range []string{"{$}", "tools", "approvals", "approvals/{id}", "decisions", "decisions/{id}", "policy", "callback"} {
		mux.HandleFunc("GET "+root+page, servePage)
	}
	mux.HandleFunc("GET "+root+"assets/{version}/{name...}", serveAsset)
	mux.Handle("POST "+root+"auth/ways", endpoint(c.ways))
	mux.Handle("POST "+root+"auth/token", c.limited(c.byToken))
	mux.Handle("POST "+root+"auth/start", endpoint(c.start))
	mux.Handle("POST "+root+"auth/finish", c.limited(c.byIssuer))
	mux.Handle("POST "+root+"auth/logout", endpoint(c.logout))
	mux.Handle("POST "+root+"api/{method}", endpoint(c.call))
	guarded, err := identity.SameOrigin(identity.Options{Hosts: o.Hosts, PublicURL: o.PublicURL}, mux)
	if err != nil {
		return nil, err
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		setHeaders(w.Header())
		guarded.ServeHTTP(w, r)
	}), nil
}

// With no Trusted Types policy allowed, the browser refuses to turn any string into markup or script.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

func setHeaders(h http.Header) {
	h.Set("Content-Security-Policy", contentPolicy)
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Referrer-Policy", "strict-origin") // with none at all, some browsers send the origin "null"
	h.Set("Cross-Origin-Opener-Policy", "same-origin")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")
}
