package main

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/spf13/cobra"
)

// drainFlag returns what puts off the end of a context by the flag's time, or until a second signal.
func drainFlag(cmd *cobra.Command) func(signalled context.Context) (context.Context, context.CancelFunc) {
	var delay time.Duration
	cmd.Flags().Func("drain", "when asked to stop, say so to health checks and go on answering for this `TIME`, such as 5s", func(text string) (err error) {
		if delay, err = time.ParseDuration(text); err != nil || delay < 0 {
			return errors.New("it must be a time, such as 5s")
		}
		return nil
	})
	return func(signalled context.Context) (context.Context, context.CancelFunc) {
		if delay == 0 {
			return context.WithCancel(signalled)
		}
		ctx, cancel := context.WithCancel(context.WithoutCancel(signalled))
		stop := context.AfterFunc(signalled, func() {
			defer cancel()
			again, stop := untilSignal(cmd)
			defer stop()
			slog.Info("draining", "for", delay.String())
			select {
			case <-time.After(delay):
			case <-again.Done():
			case <-ctx.Done():
			}
		})
		return ctx, func() {
			stop()
			cancel()
		}
	}
}
