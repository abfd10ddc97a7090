package main

import (
	"context"
	"errors"
	"fmt"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/cmd/interlock/internal/demo"
	"github.com/interlock/interlock/cmd/interlock/internal/httpapi"
	"github.com/interlock/interlock/pdp"
)

func demoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Guard a small MCP server, and show each call and its decision",
		Long: "Guard a small MCP server, and show each call and its decision.\n" +
			"The demo works in a temporary folder, which it removes, and reaches no other machine.",
		Args: cobra.NoArgs,
	}
	console := cmd.Flags().Bool("console", false, "open the web console instead, with scripted agents at work, until interrupted")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx, stop := untilSignal(cmd)
		defer stop()
		// Otherwise `interlock demo | head` would end before it had cleaned up.
		signal.Ignore(syscall.SIGPIPE)
		if *console {
			return demo.Live(ctx, func(p *pdp.PDP, dir string) error { return serveDemoConsole(ctx, p, dir) })
		}
		err := demo.Run(ctx, cmd.OutOrStdout())
		if ctx.Err() != nil || errors.Is(err, syscall.EPIPE) {
			return interrupted
		}
		return err
	}
	return cmd
}

func serveDemoConsole(ctx context.Context, p *pdp.PDP, dir string) error {
	console := consoleOptions{announce: func(link string) {
		link = strings.Replace(link, "#", "?window=15m#", 1)
		fmt.Printf("Scripted agents are at work, and their calls wait for your approval. No tool really runs.\n\n  %s\n\nCtrl-C ends the demo.\n", link)
		if onTerminal() {
			go demo.Browse(link, dir)
		}
	}}
	return console.serve(ctx, new(httpapi.Server), "127.0.0.1:0", p.Console)
}
