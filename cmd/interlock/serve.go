package main

import (
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/pdp"
)

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "serve --listen ADDRESS",
		Short:   "Offer decisions over gRPC on a Unix socket",
		Example: "  interlock serve --policy rules.yaml --listen unix:///tmp/interlock.sock",
		Args:    cobra.NoArgs,
	}
	source := localFlags(cmd).withState()
	tokens := cmd.Flags().String("admin-tokens", "", "a `FILE` with an operator's name and token on each line, for the admin API")
	address := cmd.Flags().String("listen", "", "the socket's `ADDRESS`, such as unix:///run/interlock.sock")
	cobra.CheckErr(cmd.MarkFlagRequired("listen"))
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx, stop := untilSignal(cmd)
		defer stop()
		source.options = append(source.options, pdp.WithAdminTokens(*tokens))
		p, err := source.open()
		if err != nil {
			return err
		}
		defer closeOrLog(p)
		listener, err := pdp.Listen(*address)
		if err != nil {
			return err
		}
		slog.Info("serving", "address", *address, "revision", p.Revision())
		return p.Serve(ctx, listener)
	}
	return cmd
}
