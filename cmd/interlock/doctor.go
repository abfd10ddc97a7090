package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/cmd/interlock/internal/install"
	"github.com/interlock/interlock/internal/wire"
)

func doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor [HOST...]",
		Short: "Tell whether each coding agent's guard really decides",
		Long: "Read each host's configuration, and give its hook a call that must be denied.\n" +
			"The status is 0 only if every host that is present is guarded.",
		ValidArgs: install.HostNames(),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, stop := untilSignal(cmd)
			defer stop()
			return examine(ctx, args)
		},
	}
}

// examine prints how hosts are guarded, and fails unless all are.
func examine(ctx context.Context, hosts []string) error {
	reports, err := install.Doctor(ctx, hosts)
	if err != nil {
		return err
	}
	if len(reports) == 0 {
		fmt.Println("NOT GUARDED: no coding agent was found, and nothing is installed.")
		return foundFault
	}
	for _, r := range reports {
		if len(r.Faults) > 0 {
			fmt.Printf("%s: NOT GUARDED\n", r.Host)
			err = foundFault
		} else {
			fmt.Printf("%s: guarded by %s\n", r.Host, wire.Visible(cmp.Or(r.Source, "the embedded policy")))
		}
		for _, fault := range r.Faults {
			fmt.Println("  " + wire.Visible(fault))
		}
		for _, note := range r.Notes {
			fmt.Println("  note: " + wire.Visible(note))
		}
	}
	return err
}
