package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/cmd/interlock/internal/configfile"
	"github.com/interlock/interlock/cmd/interlock/internal/install"
	"github.com/interlock/interlock/internal/abridge"
	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp/authoring"
)

func allowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "allow {DECISION-ID | --last}",
		Short: "Make the narrowest edit to the policy that passes a call, and add the call as a test",
		Long: "Show the edit, and make it if you agree. The status is 1 if nothing was changed,\n" +
			"because you said no or because no narrow edit passes the call.",
		Example: "  interlock allow --last\n  interlock allow 01a2b121-6c36-7c1d-818e-1345a28a41f9 --yes",
		Args:    cobra.MaximumNArgs(1),
	}
	var options authoring.AllowOptions
	cmd.Flags().Func("policy", "edit the policy at `PATH` (default: the decision's own)", nonEmpty(&options.Policy))
	cmd.Flags().Func("state", stateUsage, nonEmpty(&options.State))
	last := cmd.Flags().Bool("last", false, "take the last call that asked or was denied")
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		id := strings.ToLower(strings.TrimSpace(cmp.Or(args...)))
		if *last == (id != "") {
			return errors.New("name one call: by its decision's ID, or with --last")
		}
		options.State = stateOrInstalled(options.State)
		amendment, err := authoring.Allow(cmd.Context(), id, options)
		if amendment != nil {
			r := amendment.Record
			printVisible("Call      %s %s", wire.Name(r.CallKind, r.Server, r.Tool), abridge.JSON(r.Args, 1000))
			printVisible("Recorded  %s by %s: %s", describeEffect(r.Effect, r.Shadow), strings.Join(r.Rules, ", "), r.Reason)
		}
		if errors.Is(err, authoring.ErrNoEdit) {
			fmt.Fprintln(os.Stderr, "interlock:", wire.Visible(err.Error()))
			return exitStatus(1)
		} else if err != nil {
			return err
		}
		printAmendment(amendment)
		if !*yes && !confirm("Make this change? [y/N] ") {
			fmt.Println("\nNothing was changed. --yes makes the change without asking.")
			return exitStatus(1)
		}
		var changes []configfile.Change
		for _, f := range amendment.Files {
			changes = append(changes, configfile.Change(f))
		}
		if err := configfile.ReplaceAll(changes); err != nil {
			return fmt.Errorf("nothing was changed: %w", err)
		}
		fmt.Println("Changed. Such a call passes from now on.")
		if slices.ContainsFunc(amendment.Edits, func(e authoring.Edit) bool { return e.Key == "forbidden_dirs" }) {
			fmt.Println("Run `interlock install` to bring a sandbox's file rules up to date.")
		}
		return nil
	}
	return cmd
}

// stateOrInstalled finds the state that the hooks were given, where the user's shell names none.
func stateOrInstalled(flag string) string {
	if flag != "" || os.Getenv("INTERLOCK_STATE") != "" {
		return flag
	}
	return install.State()
}

func printVisible(format string, args ...any) {
	fmt.Println(wire.Visible(fmt.Sprintf(format, args...)))
}

func printAmendment(a *authoring.Amendment) {
	fmt.Println()
	for _, edit := range a.Edits {
		printVisible("Add %s", describeEdit(edit))
		printCaution(edit)
	}
	for _, f := range a.Files {
		fmt.Println()
		printVisible("%s", f.Path)
		printLinesOnlyIn("-", f.Before, f.After)
		printLinesOnlyIn("+", f.After, f.Before)
	}
	fmt.Println()
}

func describeEdit(edit authoring.Edit) string {
	if edit.Key == "tools" {
		return fmt.Sprintf("%q to tools, with mode: auto", edit.Entry)
	}
	return fmt.Sprintf("%q to %s", edit.Entry, edit.Key)
}

func printCaution(edit authoring.Edit) {
	if edit.Caution != "" {
		printVisible("  CAUTION: %s", edit.Caution)
	}
}

func printLinesOnlyIn(sign string, text, other []byte) {
	isBreak := func(r rune) bool { return r == '\r' || r == '\n' }
	others := strings.FieldsFunc(string(other), isBreak)
	for _, line := range strings.FieldsFunc(string(text), isBreak) {
		if i := slices.Index(others, line); i >= 0 {
			others = slices.Delete(others, i, i+1)
		} else {
			printVisible("  %s %.1000s", sign, line)
		}
	}
}

// confirm takes the end of the input for a no.
func confirm(question string) bool {
	fmt.Print(question)
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n')
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}
