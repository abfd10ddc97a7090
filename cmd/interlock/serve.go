package main

import (
	"errors"
	"log/slog"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/interlock/interlock/internal/httpapi"
	"github.com/interlock/interlock/pdp"
)

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve [--listen ADDRESS] [--http HOST:PORT]",
		Short: "Offer decisions over gRPC on a Unix socket, and over HTTP",
		Example: "  interlock serve --policy rules.yaml --listen unix:///tmp/interlock.sock\n" +
			"  interlock serve --policy rules.yaml --http 127.0.0.1:8181",
		Args: cobra.NoArgs,
	}
	source, web := localFlags(cmd).withState().lasting(), httpFlags(cmd)
	web.Open = httpapi.OpenPaths()
	console := consoleFlags(cmd)
	var socket, address string
	cmd.Flags().Func("listen", "offer gRPC on the socket at `ADDRESS`, such as unix:///run/interlock.sock", nonEmpty(&socket))
	cmd.Flags().Func("http", "offer the console, AuthZEN and /v1/decide at `HOST:PORT`", nonEmpty(&address))
	cmd.MarkFlagsOneRequired("listen", "http")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if address == "" && web.Tokens+web.Issuer != "" {
			return errors.New("--tokens and --oidc-issuer guard only --http; for the socket's admin API, use --admin-tokens")
		}
		ctx, stop := untilSignal(cmd)
		defer stop()
		source.options = append(source.options, pdp.WithAdminTokens(console.Tokens))
		source.hide(web.private()...)
		p, err := source.open()
		if err != nil {
			return err
		}
		defer closeOrLog(p)
		if address != "" {
			if err := console.mount(web, p.Console, onTerminal()); err != nil {
				return err
			}
		}
		servers, ctx := errgroup.WithContext(ctx)
		if socket != "" {
			listener, err := pdp.Listen(socket)
			if err != nil {
				return err
			}
			slog.Info("serving", "address", socket, "revision", p.Revision())
			servers.Go(func() error { return p.Serve(ctx, listener) })
		}
		if address != "" {
			servers.Go(func() error { return web.serve(ctx, address, httpapi.New(p)) })
		}
		return servers.Wait()
	}
	return cmd
}
