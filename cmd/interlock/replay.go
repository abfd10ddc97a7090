package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-isatty"
	"github.com/spf13/cobra"

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/authoring"
)

func replayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "replay --policy NEW",
		Short:   "Decide the calls in the audit log under another policy, and show what would change",
		Example: "  interlock replay --policy new/ --since 168h --fail-on-change",
		Args:    cobra.NoArgs,
	}
	var policy string
	var options authoring.ReplayOptions
	flags := cmd.Flags()
	flags.Func("policy", "the new policy's `PATH`", nonEmpty(&policy))
	cmd.MarkFlagsOneRequired("policy")
	flags.Func("state", stateUsage, nonEmpty(&options.State))
	flags.StringVar(&options.Server, "server", "", "only the calls to the server with this `NAME`")
	flags.StringVar(&options.Revision, "revision", "", "only the calls that were decided under this `ID`")
	sinceFlag(cmd, func(since time.Time) { options.Since = since })
	asJSON, strict := jsonFlag(cmd), flags.Bool("fail-on-change", false, "exit with 1 if any call would change")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		erase := func() {}
		if isatty.IsTerminal(os.Stderr.Fd()) {
			options.Progress = progressBar()
			erase = func() { fmt.Fprint(os.Stderr, "\r\x1b[K") }
		}
		report, err := authoring.Replay(cmd.Context(), policy, options)
		erase()
		if err != nil {
			return err
		}
		if *strict && report.Total == 0 && options.Server+options.Revision != "" { // a misspelt name must not pass
			return errors.New("no recorded call fits --server or --revision")
		}
		if *asJSON {
			err = printReplayJSON(report)
		} else {
			printReplay(report)
		}
		if err == nil && *strict && report.Changed > 0 {
			return exitStatus(1)
		}
		return err
	}
	return cmd
}

func progressBar() func(float64) {
	const width = 40
	shown := -1
	return func(done float64) {
		if percent := int(100 * done); percent != shown {
			shown = percent
			fmt.Fprintf(os.Stderr, "\r[%-*s] %d%%", width, strings.Repeat("=", width*percent/100), percent)
		}
	}
}

func printReplayJSON(report *authoring.Replayed) error {
	for _, c := range report.Changes {
		if err := printJSON(c); err != nil {
			return err
		}
	}
	_, err := fmt.Printf(`{"total":%d,"changed":%d,"unjudged":%d}`+"\n", report.Total, report.Changed, report.Unjudged)
	return err
}

func printReplay(report *authoring.Replayed) {
	for _, c := range report.Changes {
		fmt.Println(wire.Visible(fmt.Sprintf("%d × %s: %s by %s → %s by %s", c.Count, cmp.Or(c.Tool, "others"),
			describeEffect(c.Before.Effect, c.Before.Shadow), cmp.Or(c.Before.Rule, "any"), describeEffect(c.After.Effect, c.After.Shadow), cmp.Or(c.After.Rule, "any"))))
		fmt.Println(wire.Visible("  " + c.Examples[0].Reason))
		for _, e := range c.Examples {
			fmt.Println(wire.Visible("  " + e.ID + " " + brief(e.Args)))
		}
		fmt.Println()
	}
	fmt.Printf("Of %d calls, %d would change, and %d could not be judged.\n", report.Total, report.Changed, report.Unjudged)
	for _, cause := range slices.Sorted(maps.Keys(report.Gaps)) {
		fmt.Printf("  %d: %s\n", report.Gaps[cause], cause)
	}
}
