package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/internal/login"
	"github.com/interlock/interlock/internal/wire"
)

func logoutCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "logout (URL | ID)",
		Short: "Forget the login to a hosted MCP server, and revoke its tokens",
		Long:  "Forget the login to a hosted MCP server, and revoke its tokens. The status is 1 if there was none.",
		Args:  cobra.ExactArgs(1),
	}
	find := accountFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		store, err := login.UsersStore()
		if err != nil {
			return err
		}
		account, err := find(store, args[0])
		if err != nil {
			return err
		}
		unrevoked, err := store.Forget(cmd.Context(), account)
		switch {
		case errors.Is(err, login.ErrNoLogin):
			fmt.Println("That caller has no login at that URL. `interlock login --list` shows those that there are.")
			return exitStatus(1)
		case err != nil:
			return err
		}
		fmt.Printf("Signed out of %s.\n", wire.Visible(account.Host()))
		if unrevoked != nil {
			fmt.Printf("Its tokens are forgotten here, but not revoked: %s.\n", wire.Visible(unrevoked.Error()))
		}
		return nil
	}
	return cmd
}
