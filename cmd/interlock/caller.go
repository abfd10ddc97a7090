package main

import (
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/internal/identity"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// callerFlags adds the flags that name the caller where no token does. The
// function returns nil if none of them was given.
func callerFlags(cmd *cobra.Command) func() *pb.Principal {
	caller := new(pb.Principal)
	cmd.Flags().Func("principal", "the caller's `ID`, for rules, limits and the audit log (default: anonymous)", nonEmpty(&caller.Id))
	cmd.Flags().StringSliceVar(&caller.Roles, "role", nil, "a `ROLE` of the caller; repeat it for more")
	cmd.Flags().StringSliceVar(&caller.Scopes, "scope", nil, "a `SCOPE` of the caller; repeat it for more")
	claims := pairsFlag(cmd, "claim", "a claim of the caller, as `KEY=VALUE`; repeat it for more")
	return sync.OnceValue(func() *pb.Principal {
		caller.ClaimsJson = claims.JSON()
		if caller.Id == "" && caller.ClaimsJson == "" && len(caller.Roles)+len(caller.Scopes) == 0 {
			return nil
		}
		return caller
	})
}

func contextFlag(cmd *cobra.Command) *identity.Pairs {
	return pairsFlag(cmd, "context", "what rules see in input.context, as `KEY=VALUE`; repeat it for more")
}

func pairsFlag(cmd *cobra.Command, name, usage string) *identity.Pairs {
	pairs := new(identity.Pairs)
	cmd.Flags().Func(name, usage, func(text string) error {
		key, value, _ := strings.Cut(text, "=")
		return pairs.Add(key, value)
	})
	return pairs
}
