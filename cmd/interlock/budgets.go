package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/pdp"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func budgetsCommand() *cobra.Command {
	return operating("budgets", "List and reset what has been spent, also under rate limits", listBudgetsCommand(), resetBudgetsCommand())
}

func budgetFlags(cmd *cobra.Command) func() *pb.BudgetFilter {
	var rule string
	cmd.Flags().Func("rule", "only under the rule with this `ID`", nonEmpty(&rule))
	key := optionalFlag(cmd, "key", "only with this `KEY`, as it is listed")
	return func() *pb.BudgetFilter { return &pb.BudgetFilter{Rule: rule, Key: key()} }
}

func listBudgetsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the budgets in use", Args: cobra.NoArgs}
	asJSON, filter := jsonFlag(cmd), budgetFlags(cmd)
	cmd.RunE = action(func(ctx context.Context, admin *pdp.Admin, _ []string) error {
		var rows [][]string
		stream, err := admin.ListBudgets(ctx, &pb.ListBudgetsRequest{Filter: filter()})
		err = each(stream, err, func(next *pb.ListBudgetsResponse) error {
			b, window := next.GetBudget(), "for good"
			if *asJSON {
				return printJSON(map[string]any{
					"rule": b.Rule, "key": b.Key, "spent": arguments(b.Spent), "limit": arguments(cmp.Or(b.Limit, "null")),
					"window_seconds": b.Window.AsDuration().Seconds(), "shadow": b.Shadow,
				})
			}
			if b.Window != nil {
				window = b.Window.AsDuration().String()
			}
			rows = append(rows, []string{inShadow(b.Rule, b.Shadow), b.Key, b.Spent, b.Limit, window})
			return nil
		})
		if err != nil || *asJSON {
			return err
		}
		return printSorted("RULE\tKEY\tSPENT\tLIMIT\tWINDOW", rows)
	}).run
	return cmd
}

func resetBudgetsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "reset", Short: "Start the budgets that fit again from 0", Args: cobra.NoArgs}
	filter, all := budgetFlags(cmd), cmd.Flags().Bool("all", false, "reset every budget and rate limit")
	cmd.MarkFlagsOneRequired("rule", "key", "all")
	cmd.RunE = action(func(ctx context.Context, admin *pdp.Admin, _ []string) error {
		response, err := admin.ResetBudgets(ctx, &pb.ResetBudgetsRequest{Filter: filter(), All: *all})
		if err == nil {
			fmt.Printf("Budgets reset: %d.\n", response.GetBudgets())
		}
		return err
	}).run
	return cmd
}
