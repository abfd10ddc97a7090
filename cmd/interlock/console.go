package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/mattn/go-isatty"
	"github.com/spf13/cobra"

	"github.com/interlock/interlock/cmd/interlock/internal/httpapi"
	"github.com/interlock/interlock/internal/fresh"
	"github.com/interlock/interlock/internal/identity"
	"github.com/interlock/interlock/pdp"
)

func consoleCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "console",
		Short: "Serve the web console of the state, and print a link that logs in",
		Args:  cobra.NoArgs,
	}
	var state string
	web, console, flags := new(httpapi.Server), consoleFlags(cmd), cmd.Flags()
	address := flags.String("http", "127.0.0.1:8182", "serve at `HOST:PORT`")
	flags.Func("state", stateUsage, nonEmpty(&state))
	flags.StringSliceVar(&web.Hosts, "allow-host", nil, "also answer requests for the host `NAME`")
	flags.Func("public-url", "the `URL` at which browsers reach a reverse proxy before this server", nonEmpty(&web.PublicURL))
	flags.Func("tls-cert", "serve HTTPS with the certificate chain in `FILE`", nonEmpty(&web.Certificate))
	flags.Func("tls-key", "the `FILE` with that certificate's key", nonEmpty(&web.Key))
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx, stop := untilSignal(cmd)
		defer stop()
		admin, err := pdp.OpenAdmin(state, accountName())
		if err != nil {
			return err
		}
		return errors.Join(console.serve(ctx, web, *address, admin.Console), admin.Close())
	}
	return cmd
}

// consoleOptions is the flags that say who may log in.
type consoleOptions struct {
	pdp.ConsoleOptions
	// announce, if set, is given a link that logs in, whatever other ways there are.
	announce func(link string)
}

func consoleFlags(cmd *cobra.Command) *consoleOptions {
	o, flags := new(consoleOptions), cmd.Flags()
	flags.StringVar(&o.Tokens, "admin-tokens", "", "admit the operators in `FILE`: each line is NAME TOKEN [role=viewer|approver|admin]")
	flags.Func("console-issuer", "let people sign in to the console at the OpenID issuer at `URL`", nonEmpty(&o.OIDC.Issuer))
	flags.Func("console-client", "the console's client `ID` there; any secret goes in $INTERLOCK_CONSOLE_SECRET", nonEmpty(&o.OIDC.ClientID))
	flags.StringSliceVar(&o.OIDC.Scopes, "console-scope", nil, "also ask that issuer for the `SCOPE`, such as email or groups")
	flags.StringVar(&o.OIDC.NameClaim, "console-name-claim", "sub", "the `CLAIM` with a person's name")
	flags.StringVar(&o.OIDC.RolesClaim, "console-roles-claim", "roles", "the `CLAIM` with a person's roles or groups")
	flags.StringToStringVar(&o.OIDC.Roles, "console-role", nil, "make a value of that claim a role, as `VALUE=ROLE` (default: interlock-admin=admin, and so on)")
	cmd.MarkFlagsRequiredTogether("console-issuer", "console-client")
	return o
}

// An opener is [pdp.PDP.Console] or [pdp.Admin.Console].
type opener func(pdp.ConsoleOptions) (http.Handler, error)

// serve offers nothing but the console.
func (o *consoleOptions) serve(ctx context.Context, web *httpapi.Server, address string, open opener) error {
	web.Closed = true
	if err := o.mount(web, open, true); err != nil {
		return err
	}
	return web.Serve(ctx, address, http.NotFoundHandler())
}

// onTerminal reports whether a person reads the output, and not a log.
func onTerminal() bool { return isatty.IsTerminal(os.Stdout.Fd()) }

// mount adds the console to a server. With no other way to log in, it makes a link, if it may print one.
func (o *consoleOptions) mount(web *httpapi.Server, open opener, mayPrint bool) (err error) {
	forTeam := o.announce == nil && o.Tokens+o.OIDC.Issuer+os.Getenv("INTERLOCK_ADMIN_TOKEN") != ""
	if !forTeam && mayPrint {
		o.Owner, o.OwnerToken = accountName(), rand.Text()
	}
	o.Hosts = web.Hosts
	o.PublicURL = web.PublicURL
	o.OIDC.ClientSecret = strings.TrimSpace(os.Getenv("INTERLOCK_CONSOLE_SECRET"))
	if web.Console, err = open(o.ConsoleOptions); errors.Is(err, pdp.ErrNoConsole) {
		return nil // decisions are offered all the same, and the log has said why the state is in memory
	}
	web.Listening = func(url string) {
		url = strings.TrimSuffix(cmp.Or(web.PublicURL, strings.Replace(url, "//[::]:", "//localhost:", 1)), "/") + identity.ConsolePath
		switch link := url + "#token=" + o.OwnerToken; {
		case forTeam:
			slog.Info("the console needs a login", "at", url)
		case !mayPrint:
			slog.Info("nobody can log in to the console, since its link goes only to a terminal: see --admin-tokens, or run `interlock console`")
		case o.announce != nil:
			o.announce(link)
		default:
			fmt.Printf("The console, as an admin: %s\n", link)
		}
	}
	return err
}

// checkApart refuses a token that an agent has too, which would let it approve its own calls.
// If a file gains one later, it admits no caller.
func (o *consoleOptions) checkApart(web *httpapi.Server) error {
	if web.Tokens == "" {
		return nil
	}
	auth, err := identity.New(identity.Options{Tokens: web.Tokens})
	if err != nil {
		return err
	}
	operators, _ := fresh.File(o.Tokens, slog.Default(), func() ([]string, error) {
		text, _ := os.ReadFile(o.Tokens) // if it cannot be read, opening the console says so
		return strings.Fields(string(text) + " " + os.Getenv("INTERLOCK_ADMIN_TOKEN")), nil
	})
	if slices.ContainsFunc(operators(), auth.Knows) {
		return errors.New("an admin token is also a caller's in --tokens, which would let that caller approve its own calls: give each its own")
	}
	web.Reserved = func(token string) bool { return slices.Contains(operators(), token) }
	return nil
}
