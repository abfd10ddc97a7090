package pdp

import (
	"context"
	"errors"
	"net"

	"github.com/interlock/interlock/pdp/internal/admin"
	"github.com/interlock/interlock/pdp/internal/server"
)

// Listen opens an address for [PDP.Serve]: HOST:PORT, or a socket such as
// unix:///run/interlock.sock, with mode 0600. It replaces a stale socket, but not
// a live one or any other file.
func Listen(address string) (net.Listener, error) { return server.Listen(address) }

// A ServeOption says how a server and its clients know each other. Files are in
// PEM, and are read again for each new connection.
type ServeOption func(*server.Options)

// WithTLS names the server's certificate chain and key.
func WithTLS(certificateFile, keyFile string) ServeOption {
	return func(o *server.Options) { o.TLS.Certificate, o.TLS.Key = certificateFile, keyFile }
}

// WithClientCA admits only clients with a certificate from an authority in a file.
func WithClientCA(file string) ServeOption { return func(o *server.Options) { o.TLS.CA = file } }

// WithTokenCheck admits a call of the decision API only with a bearer token for which
// check returns nil. Its error is logged, and must not quote the token.
func WithTokenCheck(check func(ctx context.Context, token string) error) ServeOption {
	if check == nil {
		return WithTokenHolder(nil)
	}
	return WithTokenHolder(func(ctx context.Context, token string) (string, error) { return token, check(ctx, token) })
}

// WithTokenHolder is like [WithTokenCheck], but names whom a token stands for. All the
// tokens of one holder then have one share of the server's limits.
func WithTokenHolder(holder func(ctx context.Context, token string) (string, error)) ServeOption {
	return func(o *server.Options) { o.TokenHolder = holder }
}

// Serve offers the PDP over gRPC, with reflection and health, until ctx ends. Held
// calls are then left to other replicas, and the rest get two seconds to finish. It
// closes the listener.
//
// A TCP address beyond loopback needs [WithTLS], and [WithClientCA] or [WithTokenCheck].
func (p *PDP) Serve(ctx context.Context, listener net.Listener, options ...ServeOption) error {
	tokens, err := adminTokens(admin.NewTokens(), p.config.tokenFile, p.config.log)
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	operator := func(ctx context.Context) (admin.Operator, error) { return tokens().Operator(ctx) }
	o := server.Options{Operator: operator, Admin: p.adminServer(operator), Ready: p.serving, Limits: server.DefaultLimits, Log: p.config.log}
	for _, option := range options {
		option(&o)
	}
	return server.Serve(ctx, listener, p.point, o)
}

// Drain has the health checks tell clients to go elsewhere, ahead of a stop. Calls
// are still answered.
func (p *PDP) Drain() { p.drain() }
