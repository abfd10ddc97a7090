package main

import (
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/pdp/authoring"
)

func suggestCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "suggest",
		Short:   "Propose the few edits to the policy that would remove the most asks",
		Long:    "Decide the asks in the audit log again, with each edit that could help. It changes nothing.",
		Example: "  interlock suggest --since 168h",
		Args:    cobra.NoArgs,
	}
	var options authoring.SuggestOptions
	cmd.Flags().Func("policy", "propose for the policy at `PATH` (default: that of the last call that was stopped)", nonEmpty(&options.Policy))
	cmd.Flags().Func("state", stateUsage, nonEmpty(&options.State))
	cmd.Flags().IntVar(&options.Most, "top", 5, "propose at most `N` edits")
	sinceFlag(cmd, func(since time.Time) { options.Since = since })
	asJSON := jsonFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if options.Most < 1 {
			return errors.New("--top must be 1 or more")
		}
		options.State = stateOrInstalled(options.State)
		found, err := authoring.Suggest(cmd.Context(), options)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(found)
		}
		printSuggestions(found)
		return nil
	}
	return cmd
}

func printSuggestions(found *authoring.Suggestions) {
	if found.Policy == "" {
		fmt.Println("No recorded call asked.")
		return
	}
	printVisible("%s asks about %s.", found.Policy, counted(found.Asks, "recorded call"))
	if found.Unjudged > 0 {
		fmt.Printf("%d more could not be decided again, since the log does not hold them whole.\n", found.Unjudged)
	}
	for i, s := range found.Edits {
		fmt.Println()
		printVisible("%d. Add %s: it passes %d of them", i+1, describeEdit(s.Edit), s.Passes)
		printCaution(s.Edit)
		for _, example := range s.Examples {
			printVisible("  %s  %s", example.ID, brief(example.Args))
		}
	}
	if len(found.Edits) > 0 {
		fmt.Println("\nNothing was changed. Edit the file, or run `interlock allow ID` for what one call needs.")
	} else if found.Asks > 0 {
		fmt.Println("No single entry would pass any of them.")
	}
}
