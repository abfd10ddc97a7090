package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/cmd/interlock/internal/httpapi"
)

// httpFlags adds the flags that say who may call over TCP.
func httpFlags(cmd *cobra.Command) *httpapi.Server {
	o, flags := new(httpapi.Server), cmd.Flags()
	flags.Func("tokens", "on TCP, admit the callers in `FILE`: each line is CALLER TOKEN [roles=A,B] [scopes=A,B]", nonEmpty(&o.Tokens))
	flags.Func("oidc-issuer", "on TCP, admit the holders of JWTs from the issuer at `URL`", nonEmpty(&o.Issuer))
	flags.Func("oidc-audience", "the `AUDIENCE` that such a JWT must be for", nonEmpty(&o.Audience))
	flags.StringSliceVar(&o.Scopes, "oidc-scope", nil, "tell clients to ask that issuer for the `SCOPE` (default: none, or for Entra the URL with /.default)")
	flags.StringVar(&o.RolesClaim, "oidc-roles-claim", "roles", "the `CLAIM` with a caller's roles, or a path such as realm_access.roles")
	flags.StringSliceVar(&o.Hosts, "allow-host", nil, "also answer requests for the host `NAME`")
	flags.StringSliceVar(&o.Origins, "allow-origin", nil, "let web pages from `ORIGIN` call, such as https://app.example.com")
	flags.Func("public-url", "the `URL` at which clients reach a reverse proxy before this server", nonEmpty(&o.PublicURL))
	flags.Func("tls-cert", "on TCP, serve TLS with the certificate chain in `FILE`, which may be replaced at any time", nonEmpty(&o.Certificate))
	flags.Func("tls-key", "the `FILE` with that certificate's key", nonEmpty(&o.Key))
	cmd.MarkFlagsRequiredTogether("oidc-issuer", "oidc-audience")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	return o
}

// nonEmpty sets a flag that an unset shell variable must not turn off.
func nonEmpty(field *string) func(string) error {
	return func(text string) error {
		*field = text
		if text == "" {
			return errors.New("it is empty")
		}
		return nil
	}
}

// credentialFiles is for [source.hide].
func credentialFiles(o *httpapi.Server) (files []string) {
	for _, file := range []string{o.Tokens, o.Key} {
		if file != "" {
			files = append(files, file)
		}
	}
	return files
}
