package main

import (
	"github.com/spf13/cobra"

	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// callerFlags adds the flags that name the caller where no token does. The
// function returns nil if none of them was given.
func callerFlags(cmd *cobra.Command) func() *pb.Principal {
	caller := new(pb.Principal)
	cmd.Flags().Func("principal", "the caller's `ID`, for rules, limits and the audit log (default: anonymous)", nonEmpty(&caller.Id))
	cmd.Flags().StringSliceVar(&caller.Roles, "role", nil, "a `ROLE` of the caller; repeat it for more")
	cmd.Flags().StringSliceVar(&caller.Scopes, "scope", nil, "a `SCOPE` of the caller; repeat it for more")
	return func() *pb.Principal {
		if caller.Id == "" && len(caller.Roles)+len(caller.Scopes) == 0 {
			return nil
		}
		return caller
	}
}
