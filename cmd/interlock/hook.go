package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/cmd/interlock/internal/process"
	"github.com/interlock/interlock/pdp"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/hook"
)

// hookCommand takes the host as an argument: a misspelt subcommand would print
// help, with a status that blocks nothing. Errors and panics have status 2, which does.
func hookCommand() *cobra.Command {
	var names []string
	for _, host := range hook.Hosts {
		names = append(names, host.Name)
	}
	cmd := &cobra.Command{
		Use:   "hook HOST",
		Short: "Decide a coding agent's tool call, or check its output, as its hook",
		Long: "Read one event of a host from standard input: " + strings.Join(names, ", ") + ". Print what the host is to do,\n" +
			"or nothing if there is no objection. Any failure has the status 2. `interlock install` sets this up.",
		Example:   `  echo '{"tool_name":"Read","tool_input":{"file_path":".env"}}' | interlock hook claude-code`,
		ValidArgs: names,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 || (len(args) > 1) != cmd.Flags().Changed(hook.MaskedFlag) || !slices.Contains(names, args[0]) {
				return errors.New("name the host: interlock hook " + strings.Join(names, "|") + " [flags]")
			}
			return nil
		},
	}
	source, caller := sourceFlags(cmd).withState().polling(), callerFlags(cmd)
	added := contextFlag(cmd)
	trust := cmd.Flags().Bool("trust-rewrites", true, "rely on the host to run changed arguments; with =false, a call that needs them asks")
	onlyCheck := cmd.Flags().Bool(hook.PlainOutputFlag, false, "read a command's output instead, and exit with 0 only if it needs no mask")
	masked := cmd.Flags().Bool(hook.MaskedFlag, false, "run the command after -- instead, and mask its output")
	for _, name := range []string{hook.PlainOutputFlag, hook.MaskedFlag} { // hosts' shells use these
		cmd.Flags().Lookup(name).Hidden = true
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		program, _ := os.Executable() // without it, each failing command's output is taken to need a mask
		options := hook.Options{
			Principal: caller(), Context: added.JSON(), TrustRewrites: *trust, Folder: source.hookFolder(),
			Process: &hook.Process{Environment: os.Environ(), Hook: append([]string{program}, os.Args[1:]...)},
		}
		if *onlyCheck {
			return checkPlainOutput(cmd.Context(), source, options)
		}
		if *masked {
			return runMasked(args[1:], source, options)
		}
		ctx, stop := untilSignal(cmd)
		defer stop()
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		ctx, cancel := context.WithTimeoutCause(ctx, hook.Timeout, fmt.Errorf("there was no decision within %v", hook.Timeout))
		defer cancel()
		options.Process.ID, options.Process.Args, options.Process.HasTerminal = process.Host()
		done := make(chan error, 1)
		go func() { done <- answerHook(ctx, hook.Hosts[slices.Index(names, args[0])], source, options) }()
		var err error
		select {
		case err = <-done:
		case <-ctx.Done():
			select { // time to withdraw an approval, but not to wait for input
			case <-done:
			case <-time.After(time.Second):
			}
		}
		if err = cmp.Or(context.Cause(ctx), err); err != nil {
			return fmt.Errorf("the call is blocked: %w", err)
		}
		return nil
	}
	return cmd
}

// answerHook prints only once the decision is in the audit log.
func answerHook(ctx context.Context, host hook.Host, source *source, options hook.Options) error {
	closeDecider := func() error { return nil }
	open := func() (pep.Decider, error) {
		d, err := source.decider()
		if err == nil {
			closeDecider = d.Close
		}
		return d, err
	}
	answer, err := host.Answer(ctx, open, os.Stdin, options)
	if err = errors.Join(err, closeDecider()); err != nil || answer == nil {
		return err
	}
	_, err = os.Stdout.Write(answer)
	return err
}

// checkPlainOutput records nothing, since the hook after the tool checks the same output.
func checkPlainOutput(ctx context.Context, source *source, options hook.Options) error {
	source.add(pdp.WithMemoryState())
	d, err := source.decider()
	if err != nil {
		return err
	}
	defer closeOrLog(d)
	if !hook.IsPlainOutput(ctx, d, os.Stdin, options) {
		return exitStatus(1)
	}
	return nil
}

// runMasked records nothing either, and may be in a sandbox that keeps it from the state.
func runMasked(command []string, source *source, options hook.Options) error {
	source.add(pdp.WithMemoryState(), pdp.WithLogger(slog.New(slog.DiscardHandler)))
	output := hook.Mask(os.Stdout, func() (pep.Decider, error) { return source.decider() }, options)
	status, err := process.Run(command, output)
	return cmp.Or(err, output.Close(), error(exitStatus(status)))
}
