package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/cmd/interlock/internal/httpapi"
	"github.com/interlock/interlock/cmd/interlock/internal/process"
	"github.com/interlock/interlock/cmd/interlock/internal/telemetry"
	"github.com/interlock/interlock/internal/identity"
	"github.com/interlock/interlock/internal/large"
	"github.com/interlock/interlock/internal/login"
	"github.com/interlock/interlock/pdp"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/proxy"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func proxyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "proxy [flags] (-- COMMAND [ARGUMENT...] | --upstream URL | --servers FILE)",
		Short: "Stand before MCP servers, and decide each call before it gets there",
		Example: "  interlock proxy --policy rules.yaml -- npx -y @modelcontextprotocol/server-filesystem ~/work\n" +
			"  interlock proxy --policy rules.yaml --servers mcp.json --listen 127.0.0.1:8080",
	}
	cmd.Flags().SetInterspersed(false)
	source, upstream, caller, web := sourceFlags(cmd).withState().longRunning(), upstreamFlags(cmd), callerFlags(cmd), httpFlags(cmd)
	added := contextFlag(cmd)
	var options proxy.Options
	var address string
	drain := drainFlag(cmd)
	metrics := cmd.Flags().Bool("metrics", false, "with --listen, also offer /metrics to every caller")
	cmd.MarkFlagsMutuallyExclusive("metrics", "pdp")
	web.Open = httpapi.ProbePaths()
	cmd.Flags().Func("listen", "serve clients over HTTP at `HOST:PORT`, under /mcp, instead of one on stdio", nonEmpty(&address))
	cmd.Flags().StringVar(&options.Root, "root", "", "the `FOLDER` that relative paths start from "+
		"(default: a stdio client's first root, the first folder after COMMAND, or the working directory)")
	cmd.Flags().StringVar(&options.Session, "session", "", "a `NAME` under which proxies share a session's labels "+
		"(default: one for the proxies that a process starts, or with --listen one for each connection)")
	cmd.Flags().IntVar(&options.MaxMessageSize, "max-message-size", pb.MaxMessageSize, "refuse a message of more `BYTES`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ready, stop := untilSignal(cmd)
		defer stop()
		ctx, cancel := drain(ready)
		defer cancel()
		// Otherwise a client that goes away would end this process before the server's.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		switch byToken := web.Tokens != "" || web.Issuer != ""; {
		case byToken && address == "":
			return errors.New("tokens are for --listen: on stdio, --principal names the caller")
		case address == "" && (*metrics || cmd.Flags().Changed("drain")):
			return errors.New("--metrics and --drain are for --listen")
		case byToken && caller() != nil:
			return errors.New("a token names its caller, so --principal, --role and --scope cannot go with tokens, nor can --claim")
		}
		if address == "" {
			options.HostProcess = process.ClientSession()
			options.HookFolder = source.hookFolder()
			options.Session = cmp.Or(options.Session, options.HostProcess)
		}
		logins, _ := login.UsersStore() // without a home there are none
		options.Logins = string(logins)
		build, err := upstream.read(args)
		if err != nil {
			return err
		}
		source.hide(append(credentialFiles(web), upstream.private()...)...)
		routes := http.NewServeMux()
		if *metrics {
			registry, handler := telemetry.Metrics()
			source.add(pdp.WithMetrics(registry))
			routes.Handle("GET /metrics", handler)
		}
		var flush func()
		if options.Tracing, flush, err = telemetry.Traces(cmd.Context(), "interlock-proxy", version()); err != nil {
			return err
		}
		defer flush()
		source.add(pdp.WithTracing(options.Tracing))
		d, err := source.decider()
		if err != nil {
			return err
		}
		defer closeOrLog(d)
		large.LimitGarbage()
		guard := pep.New(d, pep.WithOriginLabel(upstream.label(args)), pep.WithPrincipal(func(ctx context.Context) *pb.Principal {
			return cmp.Or(identity.Principal(ctx), caller())
		}))
		if text := added.JSON(); text != "" {
			guard = guard.With(pep.WithContext(func(context.Context) json.RawMessage { return json.RawMessage(text) }))
		}
		p, err := build(guard, options)
		if err != nil {
			return err
		}
		defer p.Close()
		if address != "" {
			httpapi.Probes(ready, routes)
			for _, path := range []string{"/mcp", "/mcp/{$}", "/sse"} {
				routes.Handle(path, p)
			}
			return web.Serve(ctx, address, routes)
		}
		status, err := p.Stdio(ctx, os.Stdin, os.Stdout)
		if err != nil {
			return err
		}
		return exitStatus(status)
	}
	return cmd
}
