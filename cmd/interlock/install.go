package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/cmd/interlock/internal/install"
	"github.com/interlock/interlock/cmd/interlock/internal/wrap"
	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/authoring"
)

func installCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "install [HOST...]",
		Short: "Guard your coding agents: write a policy, add hooks, and wrap MCP servers",
		Long: "Guard these hosts for this user, or all that are found: " + strings.Join(install.HostNames(), ", ") + ".\n" +
			"The status is 1 if one is left unguarded, and 2 after an error, which changes nothing.",
		Example:   "  interlock install\n  interlock install claude-code --sandbox\n  interlock install --undo",
		ValidArgs: install.HostNames(),
	}
	var options install.Options
	var policy, key, address, state string
	cmd.Flags().Func("policy", "the policy at this `PATH` or URL (default: the installed one, or else a copy of the coding preset)", nonEmpty(&policy))
	cmd.Flags().Func("policy-key", keyUsage, nonEmpty(&key))
	cmd.Flags().Func("pdp", "have hooks and proxies ask the decision point at `ADDRESS`", nonEmpty(&address))
	cmd.Flags().Func("state", stateUsage, nonEmpty(&state))
	cmd.Flags().BoolVar(&options.Sandbox, "sandbox", false, "also switch on the host's sandbox, with file rules from the policy")
	cmd.Flags().BoolVar(&options.DryRun, "dry-run", false, "show the change, and write nothing")
	undo := cmd.Flags().Bool("undo", false, "take out what install put in, and keep any other edit")
	choice := choiceFlags(cmd)
	cmd.MarkFlagsMutuallyExclusive("skip", "undo")
	cmd.MarkFlagsMutuallyExclusive("policy", "pdp", "undo")
	cmd.MarkFlagsMutuallyExclusive("state", "pdp", "undo")
	cmd.MarkFlagsMutuallyExclusive("sandbox", "pdp", "undo")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		ctx, stop := untilSignal(cmd) // so that a signal does not fall between two files
		defer stop()
		options.Hosts = args
		options.Servers = *choice
		if options.Program, err = ownPath(); err != nil {
			return err
		}
		if *undo {
			return undoInstall(options)
		}
		if options.Source, err = wrap.SourceFlags(policy, key, address); err != nil {
			return err
		}
		if options.State, err = explicitState(state); err != nil && address == "" {
			return err
		}
		result, err := install.Install(ctx, options)
		if err != nil {
			return err
		}
		printInstalled(result, options.DryRun)
		if options.DryRun {
			return nil
		}
		if err := examine(ctx, result.Hosts); err != nil || len(result.Files) == 0 {
			return err
		}
		fmt.Println("\nRestart any agent that is running. `interlock install --undo` takes all this out again.")
		return nil
	}
	return cmd
}

func undoInstall(options install.Options) error {
	result, err := install.Undo(options)
	if err != nil {
		return err
	}
	if len(result.Files) == 0 {
		fmt.Println(wire.Visible(cmp.Or(strings.Join(result.Notes, " "), "Nothing is installed, so nothing was changed.")))
		return exitStatus(1)
	}
	printInstalled(result, options.DryRun)
	return nil
}

// explicitState returns the state's location if the flag or the environment chooses it, since
// a host need not pass the environment on. Otherwise it returns "".
func explicitState(flag string) (string, error) {
	if flag+os.Getenv("INTERLOCK_STATE") == "" && (os.Getenv("XDG_STATE_HOME") == "" || install.State() != "") {
		return "", nil
	}
	location, err := authoring.LocateState(flag)
	if parsed, errURL := url.Parse(location); strings.Contains(location, "://") {
		if errURL != nil || parsed.Query().Has("password") || parsed.Query().Has("sslpassword") || strings.Contains(parsed.User.String(), ":") {
			return "", errors.New("the state's URL holds a password, which a command line would show: move that to ~/.pgpass")
		}
	}
	return location, err
}

func printInstalled(result *install.Result, dryRun bool) {
	for _, change := range result.Files {
		fmt.Println(wire.Visible(change.Path))
		for _, line := range change.Lines {
			fmt.Println("  " + wire.Visible(line))
		}
	}
	if len(result.Files) == 0 {
		fmt.Println("It is installed already: nothing was changed.")
	}
	fmt.Println()
	for _, note := range result.Notes {
		fmt.Println(wire.Visible(note) + "\n")
	}
	if dryRun {
		fmt.Println("This was a dry run: nothing was written.")
	}
}
