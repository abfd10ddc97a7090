package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/internal/calljson"
	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp"
	"github.com/interlock/interlock/pep"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// decideTimeout is how long a decision point may take before it counts as lost.
const decideTimeout = 10 * time.Second

func decideCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "decide [FILE]",
		Short: "Read one call a line, and print one decision a line",
		Long: "Read one call a line from FILE or standard input, and print one decision a line.\n" +
			"The status is 0 whatever the effects, and 2 if the policy or the decision point is unusable.",
		Example: `  echo '{"tool":"read_file","args":{"path":".env"}}' | interlock decide`,
		Args:    cobra.MaximumNArgs(1),
	}
	source := sourceFlags(cmd).withState()
	source.add(pdp.WithMemoryState())
	cmd.Flags().Lookup("state").Usage = "use the shared state in `FOLDER` (default: one for this run, in memory)"
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		d, err := source.decider()
		if err != nil {
			return err
		}
		defer closeOrLog(d)
		in, err := openInput(args)
		if err != nil {
			return err
		}
		defer in.Close()
		isAlone := !cmd.Flags().Changed("state") && !cmd.Flags().Changed("pdp")
		return decideAll(cmd.Context(), d, calljson.NewReader(in), os.Stdout, isAlone)
	}
	return cmd
}

func openInput(args []string) (*os.File, error) {
	if len(args) == 0 || args[0] == "-" {
		return os.Stdin, nil
	}
	return os.Open(args[0])
}

// decideAll lets no call wait for a result if no other process could bring one.
func decideAll(ctx context.Context, d pep.Decider, calls *calljson.Reader, out io.Writer, isAlone bool) error {
	probe, cancel := context.WithTimeout(ctx, decideTimeout)
	defer cancel()
	policy, err := d.FilterTools(probe, new(pb.FilterToolsRequest))
	if err != nil {
		return fmt.Errorf("the decision point is unusable: %w", err)
	}
	for {
		var decision *pb.DecideResponse
		call, err := calls.Next()
		switch _, badLine := errors.AsType[*calljson.LineError](err); {
		case badLine:
			decision = wire.Invalid(err)
			decision.Revision = policy.GetRevision()
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		default:
			call.NoWait = call.NoWait || isAlone
			if decision, err = decideOne(ctx, d, call); err != nil {
				return fmt.Errorf("the decision point is unusable: %w", err)
			}
		}
		if err := calljson.Write(out, decision); err != nil {
			return err
		}
	}
}

// decideOne starts relative paths from this process's folder, even if the
// decision point is in another.
func decideOne(ctx context.Context, d pep.Decider, call *pb.DecideRequest) (*pb.DecideResponse, error) {
	if !strings.HasPrefix(call.GetCwd(), "~") {
		cwd, _ := filepath.Abs(call.GetCwd())
		call.Cwd = cmp.Or(cwd, call.GetCwd())
	}
	ctx, cancel := context.WithTimeout(ctx, decideTimeout)
	defer cancel()
	return d.Decide(ctx, call)
}
