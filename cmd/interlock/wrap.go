package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/cmd/interlock/internal/wrap"
	"github.com/interlock/interlock/internal/wire"
)

func wrapCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "wrap CONFIG",
		Short:   "Put the proxy before each server in an MCP client's configuration file",
		Example: "  interlock wrap --policy rules.yaml .mcp.json\n  interlock wrap --undo .mcp.json",
		Args:    cobra.ExactArgs(1),
	}
	var options wrap.Options
	var policy, key, address string
	cmd.Flags().Func("policy", servedUsage, nonEmpty(&policy))
	cmd.Flags().Func("policy-key", keyUsage, nonEmpty(&key))
	cmd.Flags().Func("pdp", "have the proxies ask the decision point at `ADDRESS`", nonEmpty(&address))
	cmd.Flags().Func("command", "the `PROGRAM` that the client starts as Interlock (default: this one's absolute path)", nonEmpty(&options.Command))
	cmd.Flags().BoolVar(&options.Undo, "undo", false, "take the proxy out again, and keep any other edit")
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "show the change, and write nothing")
	noLogin := cmd.Flags().Bool("no-login", false, "wrap a hosted server without asking it whether it needs a sign-in")
	choice := choiceFlags(cmd)
	cmd.MarkFlagsMutuallyExclusive("policy", "pdp", "undo")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if !*noLogin {
			options.Admit = admission(cmd.Context(), options.DryRun)
		}
		if options.Source, err = wrap.SourceFlags(policy, key, address); err != nil {
			return err
		}
		if options.Command == "" {
			if options.Command, err = ownPath(); err != nil {
				return fmt.Errorf("name this program with --command: %w", err)
			}
		}
		result, err := wrap.File(args[0], *choice, options)
		if err != nil {
			return err
		}
		printWrapped(args[0], result)
		if slices.ContainsFunc(result.Changes, wrap.Change.IsUnguarded) {
			return exitStatus(1)
		}
		return nil
	}
	return cmd
}

func choiceFlags(cmd *cobra.Command) *wrap.Choice {
	choice := new(wrap.Choice)
	cmd.Flags().StringArrayVar(&choice.Only, "only", nil, "change only the server of this `NAME`; repeat it for more")
	cmd.Flags().StringArrayVar(&choice.Skip, "skip", nil, "leave out the server of this `NAME`; repeat it for more")
	cmd.MarkFlagsMutuallyExclusive("only", "skip")
	return choice
}

// ownPath leaves links unresolved, since a package manager's outlive an upgrade.
func ownPath() (string, error) {
	path, err := exec.LookPath(os.Args[0])
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

func printWrapped(path string, result wrap.Result) {
	for _, change := range result.Changes {
		fmt.Println(wire.Visible(change.Server))
		for _, line := range [][2]string{{"- ", change.Before}, {"+ ", change.After}, {"", change.Note}} {
			if line[1] != "" {
				fmt.Println("  " + line[0] + wire.Visible(line[1]))
			}
		}
	}
	switch {
	case result.Backup != "":
		fmt.Printf("Changed %s, and kept what it held in %s. Restart the client.\n", path, result.Backup)
	case slices.ContainsFunc(result.Changes, func(c wrap.Change) bool { return c.After != "" }):
		fmt.Println("This was a dry run: nothing was written.")
	default:
		fmt.Println("Nothing was changed.")
	}
}
