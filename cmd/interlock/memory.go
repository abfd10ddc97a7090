package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/pdp"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func memoryCommand() *cobra.Command {
	return operating("memory", "List and reset what rules have remembered", listMemoryCommand(), resetMemoryCommand())
}

func memoryFlags(cmd *cobra.Command) func() *pb.MemoryFilter {
	caller := optionalFlag(cmd, "caller", "only of the caller with this `ID`, or with '' of anonymous ones")
	session := optionalFlag(cmd, "session", "only of the session with this `NAME`")
	key := optionalFlag(cmd, "key", "only with this `KEY`")
	var name string
	cmd.Flags().Func("name", "only under this `NAME`; labels are under interlock.labels", nonEmpty(&name))
	return func() *pb.MemoryFilter {
		return &pb.MemoryFilter{Caller: caller(), Session: session(), Name: name, Key: key()}
	}
}

func listMemoryCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the entries", Args: cobra.NoArgs}
	asJSON, filter := jsonFlag(cmd), memoryFlags(cmd)
	cmd.RunE = action(func(ctx context.Context, admin *pdp.Admin, _ []string) error {
		var rows [][]string
		stream, err := admin.ListMemory(ctx, &pb.ListMemoryRequest{Filter: filter()})
		err = each(stream, err, func(next *pb.ListMemoryResponse) error {
			e := next.GetEntry()
			if *asJSON {
				return printJSON(map[string]any{
					"scope": e.Scope, "caller": e.Caller, "session": e.Session, "name": e.Name, "key": e.Key, "value": arguments(e.ValueJson),
					"time": e.Time.AsTime(), "ends": e.Ends.AsTime(), "shadow": e.Shadow,
				})
			}
			rows = append(rows, []string{e.Caller, e.Session, inShadow(e.Scope, e.Shadow), e.Name, brief(e.Key), brief(e.ValueJson)})
			return nil
		})
		if err != nil || *asJSON {
			return err
		}
		return printSorted("CALLER\tSESSION\tSCOPE\tNAME\tKEY\tVALUE", rows)
	}).run
	return cmd
}

func inShadow(text string, isShadow bool) string {
	if isShadow {
		return text + " (shadow)"
	}
	return text
}

func printSorted(heading string, rows [][]string) (err error) {
	slices.SortFunc(rows, slices.Compare)
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, heading)
	for _, row := range rows {
		err = errors.Join(err, printRow(table, row...))
	}
	return errors.Join(err, table.Flush())
}

func resetMemoryCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "reset", Short: "Forget the entries that fit", Args: cobra.NoArgs}
	filter, all := memoryFlags(cmd), cmd.Flags().Bool("all", false, "forget everything")
	cmd.MarkFlagsOneRequired("caller", "session", "name", "key", "all")
	cmd.RunE = action(func(ctx context.Context, admin *pdp.Admin, _ []string) error {
		response, err := admin.ResetMemory(ctx, &pb.ResetMemoryRequest{Filter: filter(), All: *all})
		if err == nil {
			fmt.Printf("Entries forgotten: %d.\n", response.GetEntries())
		}
		return err
	}).run
	return cmd
}
