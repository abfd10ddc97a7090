package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/cmd/interlock/internal/benchmark"
	"github.com/interlock/interlock/internal/calljson"
	"github.com/interlock/interlock/internal/timing"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func benchCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bench [FILE]",
		Short: "Time a policy on your own calls, compiled and on OPA",
		Long:  "Time a policy on the calls in FILE or standard input, which are in the format of `interlock decide`.",
		Args:  cobra.MaximumNArgs(1),
	}
	policy := cmd.Flags().String("policy", "", policyUsage)
	asJSON := cmd.Flags().Bool("json", false, "print one JSON object")
	each := cmd.Flags().Duration("time", time.Second, "how long to spend on each measurement")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("policy") && *policy == "" {
			return errors.New("the policy's path is empty")
		}
		calls, err := readCalls(args)
		if err != nil {
			return err
		}
		report, err := benchmark.Run(*policy, calls, *each)
		if err != nil {
			return err
		}
		if *asJSON {
			return json.NewEncoder(os.Stdout).Encode(report)
		}
		return printBenchmark(report)
	}
	return cmd
}

func readCalls(args []string) ([]*pb.DecideRequest, error) {
	in, err := openInput(args)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	var calls []*pb.DecideRequest
	for reader := calljson.NewReader(in); ; {
		switch call, err := reader.Next(); {
		case err == nil:
			calls = append(calls, call)
		case !errors.Is(err, io.EOF):
			return nil, fmt.Errorf("%s: %w", in.Name(), err)
		case len(calls) == 0:
			return nil, fmt.Errorf("%s holds no calls", in.Name())
		default:
			return calls, nil
		}
	}
}

func printBenchmark(r *benchmark.Report) error {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintf(table, "%d calls: %d allow, %d ask, %d deny; %d fell back to OPA\n\n",
		r.Calls, r.Effects[pb.EffectAllow], r.Effects[pb.EffectAsk], r.Effects[pb.EffectDeny], r.Fallbacks)
	fmt.Fprintln(table, "\tp50\tp99\tincludes")
	row := func(name string, s timing.Summary, includes string) {
		fmt.Fprintf(table, "%s\t%v\t%v\t%s\n", name, time.Duration(s.P50), time.Duration(s.P99), includes)
	}
	row("compiled", r.Compiled, "the rules, on parsed input")
	row("opa", r.OPA, "the same, as an OPA prepared query with its index")
	row("decide", r.Decide, "parsing, path resolution, the compiled rules and the answer")
	fmt.Fprintf(table, "\nAt p50, OPA takes %.0f times as long. Each time includes one reading of the clock.\n",
		float64(r.OPA.P50)/float64(max(r.Compiled.P50, 1)))
	return table.Flush()
}
