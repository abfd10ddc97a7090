package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/pdp"
)

func stateCommand() *cobra.Command {
	migrate := &cobra.Command{
		Use:     "migrate --from FOLDER [--to URL]",
		Short:   "Copy a state and its audit log from a folder to an empty PostgreSQL database",
		Example: "  interlock state migrate --from ~/.local/state/interlock --to postgres://interlock@db.example.com/interlock",
		Args:    cobra.NoArgs,
	}
	var from string
	to := os.Getenv("INTERLOCK_STATE")
	migrate.Flags().Func("from", "the `FOLDER`, which no process may have open", nonEmpty(&from))
	migrate.Flags().Func("to", "the database's `URL` (default: $INTERLOCK_STATE)", nonEmpty(&to))
	migrate.RunE = func(cmd *cobra.Command, _ []string) error {
		if from == "" {
			return errors.New("--from must name the state's folder")
		}
		ctx, stop := untilSignal(cmd)
		defer stop()
		records, err := pdp.MigrateState(ctx, from, to)
		if err == nil {
			_, err = fmt.Printf("The state is in the database now, and so is its audit log (records: %d).\n"+
				"Use the folder no more: the two would each spend the same approvals and limits.\n", records)
		}
		return err
	}
	return group("state", "Move the state", migrate)
}
