package main

import (
	"errors"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/internal/demo"
)

func demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Guard a small MCP server, and show each call and its decision",
		Long: "Guard a small MCP server, and show each call and its decision.\n" +
			"The demo works in a temporary folder, which it removes, and reaches no other machine.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			ctx, stop := untilSignal(cmd)
			defer stop()
			// Otherwise `interlock demo | head` would end before it had cleaned up.
			signal.Ignore(syscall.SIGPIPE)
			err := demo.Run(ctx, cmd.OutOrStdout())
			if ctx.Err() != nil || errors.Is(err, syscall.EPIPE) {
				return interrupted
			}
			return err
		},
	}
}
