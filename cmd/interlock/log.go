package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"
)

// logFlags sets the default logger. It returns what reports the error that ends the program.
func logFlags(root *cobra.Command) (fail func(error)) {
	level := new(slog.LevelVar)
	options := &slog.HandlerOptions{Level: level}
	slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, options)))
	var asJSON bool
	root.PersistentFlags().Func("log-format", "write the log in `FORMAT`: text (default) or json", func(format string) error {
		switch asJSON = format == "json"; {
		case asJSON:
			slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, options)))
		case format != "text":
			return errors.New("it must be text or json")
		}
		return nil
	})
	root.PersistentFlags().Func("log-level", "log from `LEVEL` up: info (default), warn or error", func(name string) error {
		if level.UnmarshalText([]byte(name)) != nil {
			return errors.New("it must be info, warn or error")
		}
		return nil
	})
	return func(err error) {
		if asJSON {
			slog.Error("failed", "cause", err)
		} else {
			fmt.Fprintln(os.Stderr, "interlock:", err)
		}
	}
}
