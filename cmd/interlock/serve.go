package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/interlock/interlock/cmd/interlock/internal/httpapi"
	"github.com/interlock/interlock/cmd/interlock/internal/telemetry"
	"github.com/interlock/interlock/internal/large"
	"github.com/interlock/interlock/pdp"
)

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve [--listen ADDRESS] [--http HOST:PORT] [--private]",
		Short: "Offer decisions over gRPC and over HTTP",
		Example: "  interlock serve --policy rules.yaml --listen unix:///tmp/interlock.sock\n" +
			"  interlock serve --policy rules.yaml --listen :9443 --tls-cert pdp.pem --tls-key pdp.key --tokens tokens\n" +
			"  interlock serve --policy rules.yaml --http 127.0.0.1:8181",
		Args: cobra.NoArgs,
	}
	source, web, console, drain := localFlags(cmd).withState().longRunning(), httpFlags(cmd), consoleFlags(cmd), drainFlag(cmd)
	rpc := grpcFlags(cmd, web)
	web.Open = httpapi.OpenPaths()
	var address string
	cmd.Flags().Func("http", "offer the console, AuthZEN, /v1/decide and /metrics at `HOST:PORT`", nonEmpty(&address))
	private := cmd.Flags().Bool("private", false, "offer gRPC on a new socket, print its address, and stop when standard input ends")
	cmd.MarkFlagsOneRequired("listen", "http", "private")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if address == "" && len(rpc.addresses) == 0 && !*private {
			return errors.New("there is nothing to offer: add --listen, --http or --private")
		}
		if address == "" && !rpc.hasTCP && web.Tokens+web.Issuer+web.Key != "" {
			return errors.New("--tokens, --oidc-issuer and --tls-cert guard only TCP; for the socket's admin API, use --admin-tokens")
		}
		if err := rpc.check(); err != nil {
			return err
		}
		if err := console.checkApart(web); err != nil {
			return err
		}
		ready, stop := untilSignal(cmd)
		defer stop()
		if *private {
			ready = untilInputEnds(ready, cmd)
		}
		source.hide(credentialFiles(web)...)
		registry, metrics := telemetry.Metrics()
		traces, flush, err := telemetry.Traces(cmd.Context(), "interlock", version())
		if err != nil {
			return err
		}
		defer flush()
		source.add(pdp.WithAdminTokens(console.Tokens), pdp.WithMetrics(registry), pdp.WithTracing(traces))
		p, err := source.open()
		if err != nil {
			return err
		}
		defer closeOrLog(p)
		large.LimitGarbage()
		if address != "" {
			if err := console.mount(web, p.Console, onTerminal()); err != nil {
				return err
			}
		}
		defer context.AfterFunc(ready, p.Drain)()
		ctx, cancel := drain(ready)
		defer cancel()
		servers, ctx := errgroup.WithContext(ctx)
		for _, at := range rpc.addresses {
			servers.Go(func() error { return rpc.serve(ctx, at, p) })
		}
		if *private {
			servers.Go(func() error { return servePrivately(ctx, cmd.OutOrStdout(), p) })
		}
		if address != "" {
			routes := httpapi.New(p)
			routes.Handle("GET /metrics", metrics)
			httpapi.Probes(ready, routes)
			servers.Go(func() error { return web.Serve(ctx, address, routes) })
		}
		return servers.Wait()
	}
	return cmd
}
