package main

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/spf13/cobra"

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func revisionsCommand() *cobra.Command {
	var source string
	cmd := operating("revisions", "List, compare and roll back the policies that have been loaded",
		listRevisionsCommand(&source), diffCommand(&source), rollbackCommand(&source))
	cmd.PersistentFlags().Func("policy", "only those of the policy at this `PATH` or URL", func(path string) (err error) {
		source = path
		if !strings.Contains(path, "://") {
			source, err = filepath.Abs(path)
		}
		return err
	})
	return cmd
}

func listRevisionsCommand(source *string) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List revisions, oldest first", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = action(func(ctx context.Context, admin *pdp.Admin, _ []string) error {
		response, err := admin.ListRevisions(ctx, &pb.ListRevisionsRequest{Source: *source})
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		if err == nil && !*asJSON {
			err = printRow(table, "ID", "LOADED", "STANDING", "POLICY")
		}
		for _, r := range response.GetRevisions() {
			switch {
			case err != nil:
			case *asJSON:
				err = printJSON(map[string]any{"id": r.Id, "source": r.Source, "loaded": r.Loaded.AsTime(), "newest": r.Newest, "in_force": r.InForce})
			default:
				err = printRow(table, r.Id, r.Loaded.AsTime().Local().Format(time.DateTime), describeRevision(r), r.Source)
			}
		}
		if err != nil {
			return err
		}
		return table.Flush()
	}).run
	return cmd
}

func describeRevision(r *pb.Revision) string {
	switch {
	case r.InForce && r.Newest:
		return "in force"
	case r.InForce:
		return "in force by rollback"
	case r.Newest:
		return "rolled back"
	default:
		return "-"
	}
}

func diffCommand(source *string) *cobra.Command {
	cmd := &cobra.Command{Use: "diff OLD NEW", Short: "Compare the files of two revisions; the start of an ID is enough", Args: cobra.ExactArgs(2)}
	cmd.RunE = action(func(ctx context.Context, admin *pdp.Admin, ids []string) error {
		texts := map[string][2]string{}
		for i, id := range ids {
			response, err := admin.GetRevision(ctx, &pb.GetRevisionRequest{Id: id, Source: *source})
			if err != nil {
				return err
			}
			for _, f := range response.GetFiles() {
				both := texts[f.Name]
				both[i] = f.Text
				texts[f.Name] = both
			}
		}
		for _, name := range slices.Sorted(maps.Keys(texts)) {
			for line := range strings.Lines(string(diff.Diff(ids[0]+"/"+name, []byte(texts[name][0]), ids[1]+"/"+name, []byte(texts[name][1])))) {
				if err := printRow(os.Stdout, strings.Split(strings.TrimSuffix(line, "\n"), "\t")...); err != nil {
					return err
				}
			}
		}
		return nil
	}).run
	return cmd
}

func rollbackCommand(source *string) *cobra.Command {
	cmd := &cobra.Command{Use: "rollback ID", Short: "Put a revision in force, until its policy changes again", Args: cobra.ExactArgs(1)}
	cmd.RunE = action(func(ctx context.Context, admin *pdp.Admin, args []string) error {
		response, err := admin.RollBack(ctx, &pb.RollBackRequest{Id: args[0], Source: *source})
		if err != nil {
			return err
		}
		r := response.GetRevision()
		_, err = fmt.Printf("%s is now in force for %s, until that changes. Its files are left as they are.\n", r.Id, wire.Visible(r.Source))
		if response.GetCaveat() != "" {
			fmt.Fprintln(os.Stderr, wire.Visible(response.GetCaveat()))
		}
		return err
	}).run
	return cmd
}
