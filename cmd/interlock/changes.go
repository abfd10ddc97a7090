package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/cmd/interlock/internal/jsondiff"
	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func changesCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "changes", Short: "Show how tools differ from their pinned definitions", Args: cobra.NoArgs}
	asJSON, all := jsonFlag(cmd), cmd.Flags().Bool("all", false, "also show definitions that their servers no longer list")
	cmd.RunE = action(func(ctx context.Context, admin *pdp.Admin, _ []string) error {
		changes, err := listChanges(ctx, admin, *all)
		if err == nil && len(changes) == 0 && !*asJSON {
			fmt.Fprintln(os.Stderr, "No tool has changed.")
		}
		for _, c := range changes {
			if *asJSON {
				err = errors.Join(err, printJSON(map[string]any{
					"id": c.Id, "server": c.Server, "origin": c.Origin, "tool": c.Tool, "seen": c.Seen.AsTime(), "withdrawn": c.Withdrawn,
					"pinned": arguments(c.PinnedJson), "changed": arguments(c.ChangedJson),
				}))
			} else {
				_, errPrint := fmt.Printf("%sTo accept it: interlock tools accept %s\n\n", describeChange(c), c.Id)
				err = errors.Join(err, errPrint)
			}
		}
		return err
	}).run
	return cmd
}

func acceptCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "accept [SERVER/]NAME|ID", Short: "Pin a tool's changed definition", Args: cobra.ExactArgs(1)}
	cmd.RunE = action(func(ctx context.Context, admin *pdp.Admin, args []string) error {
		changes, err := listChanges(ctx, admin, true)
		changes = slices.DeleteFunc(changes, func(c *pb.ToolChange) bool {
			return !slices.Contains([]string{c.Id, c.Tool, toolName(c.Server, c.Tool)}, args[0])
		})
		switch {
		case err != nil:
			return err
		case len(changes) > 1: // only a name with one change is sure to mean what the person saw
			return fmt.Errorf("%q has had %d changes: run `interlock tools changes`, and accept the one that you read by its ID", args[0], len(changes))
		case len(changes) == 0 || changes[0].Withdrawn && changes[0].Id != args[0]:
			return fmt.Errorf("%q has no change to accept: `interlock tools changes` shows those that do", args[0])
		}
		response, err := admin.AcceptToolChange(ctx, &pb.AcceptToolChangeRequest{Id: changes[0].Id})
		if err == nil {
			_, err = fmt.Print("Accepted: ", describeChange(response.GetChange()))
		}
		return err
	}).run
	return cmd
}

func listChanges(ctx context.Context, admin *pdp.Admin, all bool) (changes []*pb.ToolChange, err error) {
	stream, err := admin.ListToolChanges(ctx, &pb.ListToolChangesRequest{All: all})
	err = each(stream, err, func(next *pb.ListToolChangesResponse) error {
		changes = append(changes, next.GetChange())
		return nil
	})
	return changes, err
}

// describeChange returns whole lines. The server's text is in them as text.
func describeChange(c *pb.ToolChange) string {
	title := toolName(c.Server, c.Tool)
	title += ", changed " + c.Seen.AsTime().Local().Format(time.DateTime)
	if c.Withdrawn {
		title += " and no longer listed"
	}
	lines := jsondiff.Lines([]byte(c.PinnedJson), []byte(c.ChangedJson))
	if len(lines) == 0 {
		lines = []string{"The difference is within something that is masked as a secret."}
	}
	var text strings.Builder
	text.WriteString(wire.Visible(title) + "\n")
	for _, line := range lines {
		text.WriteString("  " + wire.Visible(line) + "\n")
	}
	return text.String()
}
