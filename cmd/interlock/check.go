package main

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/authoring"
)

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check [POLICY] [-- COMMAND [ARGUMENT...]]",
		Short: "Find mistakes in a policy, alone or against a server's tools",
		Long: "Find mistakes in a policy, alone or against a server's tools.\n\n" +
			"The status is 0 if there is no error, 1 if there is, and 2 if the check could not be made.",
		Example: "  interlock check rules.yaml\n  interlock check --strict -- npx -y @modelcontextprotocol/server-filesystem ~/work",
	}
	path, tools := draftFlag(cmd, "a settings file, a folder or an OPA bundle at `PATH`"), toolFlags(cmd)
	server := cmd.Flags().String("server", "", "the server's `NAME`, for server/tool keys in the settings")
	strict := cmd.Flags().Bool("strict", false, "fail on warnings too")
	asJSON := cmd.Flags().Bool("json", false, "print one JSON object for each problem, and nothing else")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, stop := untilSignal(cmd)
		defer stop()
		args, err := tools.split(args)
		if err != nil {
			return err
		}
		policy, err := path.existing(args)
		if err != nil {
			return err
		}
		lists, err := tools.read(ctx)
		if err != nil {
			return err
		}
		problems, err := authoring.Check(policy, *server, lists...)
		if err != nil {
			return err
		}
		counts := map[string]int{}
		for _, p := range slices.Concat(problems, authoring.Notes(policy)) {
			counts[p.Severity]++
			if !*asJSON {
				fmt.Printf("%s: %s: %s [%s]\n", location(p.File, p.Line), p.Severity, indented(p.Message), p.Code)
			} else if err := json.NewEncoder(os.Stdout).Encode(p); err != nil {
				return err
			}
		}
		if !*asJSON && len(problems) == 0 {
			fmt.Printf("%s: ok\n", policy)
		} else if !*asJSON {
			fmt.Printf("%s, %s\n", counted(counts["error"], "error"), counted(counts["warning"], "warning"))
		}
		if counts["error"] > 0 || *strict && len(problems) > 0 {
			return foundFault
		}
		return nil
	}
	return cmd
}

func location(file string, line int) string {
	if line == 0 {
		return wire.Visible(file)
	}
	return fmt.Sprintf("%s:%d", wire.Visible(file), line)
}

// indented makes text safe on a terminal, and sets its further lines in.
func indented(text string) string {
	lines := strings.Split(strings.ReplaceAll(text, "\t", " "), "\n")
	for i := range lines {
		lines[i] = wire.Visible(lines[i])
	}
	return strings.Join(lines, "\n    ")
}
