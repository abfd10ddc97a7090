package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/pep/hook"
)

// hookTimeout must come before the host's own, after which the call would run.
const hookTimeout = 50 * time.Second

// hookCommand takes the host as an argument: a misspelt subcommand would print
// help, with a status that blocks nothing. Errors and panics have status 2, which does.
func hookCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "hook claude-code",
		Short: "Decide a coding agent's tool call, as its PreToolUse hook",
		Long: "Read a PreToolUse event from standard input. Print a deny or an ask, or nothing if there is no objection.\n" +
			"On any error the status is 2, which blocks the call.",
		Example:   `  echo '{"tool_name":"Read","tool_input":{"file_path":".env"}}' | interlock hook claude-code`,
		ValidArgs: []string{"claude-code"},
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] != "claude-code" {
				return errors.New("name the host: interlock hook claude-code [flags]")
			}
			return nil
		},
	}
	source, caller := sourceFlags(cmd).withState().polling(), callerFlags(cmd)
	trust := cmd.Flags().Bool("trust-rewrites", false, "do not ask before a call that passes only with changed arguments: the host is known to apply them")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx, stop := untilSignal(cmd)
		defer stop()
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		ctx, cancel := context.WithTimeoutCause(ctx, hookTimeout, fmt.Errorf("there was no decision within %v", hookTimeout))
		defer cancel()
		done := make(chan error, 1)
		go func() {
			done <- answerHook(ctx, source, hook.Options{Principal: caller(), Project: os.Getenv("CLAUDE_PROJECT_DIR"), TrustRewrites: *trust})
		}()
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
func answerHook(ctx context.Context, source *source, options hook.Options) error {
	d, err := source.decider()
	if err != nil {
		return err
	}
	answer, err := hook.ClaudeCode(ctx, d, os.Stdin, options)
	if err = errors.Join(err, d.Close()); err != nil || answer == nil {
		return err
	}
	_, err = os.Stdout.Write(answer)
	return err
}
