package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/internal/certs"
	"github.com/interlock/interlock/internal/identity"
)

// httpOptions is the flags that say who may call over TCP.
type httpOptions struct {
	identity.Options
	certificate, key string
	// listening, if set, is told the server's URL.
	listening func(url string)
}

func httpFlags(cmd *cobra.Command) *httpOptions {
	o, flags := new(httpOptions), cmd.Flags()
	flags.Func("tokens", "on TCP, admit the callers in `FILE`: each line is CALLER TOKEN [roles=A,B] [scopes=A,B]", nonEmpty(&o.Tokens))
	flags.Func("oidc-issuer", "on TCP, admit the holders of JWTs from the issuer at `URL`", nonEmpty(&o.Issuer))
	flags.Func("oidc-audience", "the `AUDIENCE` that such a JWT must be for", nonEmpty(&o.Audience))
	flags.StringSliceVar(&o.Scopes, "oidc-scope", nil, "tell clients to ask that issuer for the `SCOPE` (default: none, or for Entra the URL with /.default)")
	flags.StringVar(&o.RolesClaim, "oidc-roles-claim", "roles", "the `CLAIM` with a caller's roles, or a path such as realm_access.roles")
	flags.StringSliceVar(&o.Hosts, "allow-host", nil, "also answer requests for the host `NAME`")
	flags.StringSliceVar(&o.Origins, "allow-origin", nil, "let web pages from `ORIGIN` call, such as https://app.example.com")
	flags.Func("public-url", "the `URL` at which clients reach a reverse proxy before this server", nonEmpty(&o.PublicURL))
	flags.Func("tls-cert", "on TCP, serve TLS with the certificate chain in `FILE`, which may be replaced at any time", nonEmpty(&o.certificate))
	flags.Func("tls-key", "the `FILE` with that certificate's key", nonEmpty(&o.key))
	cmd.MarkFlagsRequiredTogether("oidc-issuer", "oidc-audience")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	return o
}

// nonEmpty sets a flag that an unset shell variable must not turn off.
func nonEmpty(field *string) func(string) error {
	return func(text string) error {
		if *field = text; text == "" {
			return errors.New("it is empty")
		}
		return nil
	}
}

// private returns the files with credentials, for [source.hide].
func (o *httpOptions) private() (files []string) {
	for _, file := range []string{o.Tokens, o.key} {
		if file != "" {
			files = append(files, file)
		}
	}
	return files
}

// serve offers handler at HOST:PORT to the callers that the flags admit, until ctx
// ends. The requests' contexts end with it, and they then get two seconds.
func (o *httpOptions) serve(ctx context.Context, address string, handler http.Handler) error {
	auth, err := identity.New(o.Options)
	if err != nil {
		return err
	}
	at, err := auth.Resolve(address)
	if err != nil {
		return err
	}
	listener, err := o.listen(at)
	if err != nil {
		return err
	}
	server := &http.Server{ // with no limit on writing, since a stream of events has no end
		Handler: auth.Wrap(handler), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		BaseContext: func(net.Listener) context.Context { return ctx },
		ErrorLog:    slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	defer server.Close()
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
		defer cancel()
		_ = server.Shutdown(grace) // Close ends what is left
		return nil
	}
}

func (o *httpOptions) listen(at *net.TCPAddr) (net.Listener, error) {
	source, err := certs.Open(certs.Files{Certificate: o.certificate, Key: o.key}, slog.Default())
	if err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	listener, err := net.Listen("tcp", at.String())
	if err != nil {
		return nil, err
	}
	scheme, listener := "http", identity.Limit(listener)
	if o.key != "" {
		scheme, listener = "https", tls.NewListener(listener, source.Server("h2", "http/1.1"))
	} else if !at.IP.IsLoopback() {
		slog.Warn("tokens cross the network in the clear, unless a reverse proxy adds TLS: see --tls-cert")
	}
	url := scheme + "://" + listener.Addr().String()
	if slog.Info("listening", "url", url); o.listening != nil {
		o.listening(url)
	}
	return listener, nil
}
