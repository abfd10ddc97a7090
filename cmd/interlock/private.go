package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/pdp"
)

// untilInputEnds ends when standard input does, which happens however the parent exits.
func untilInputEnds(ctx context.Context, cmd *cobra.Command) context.Context {
	signal.Ignore(syscall.SIGPIPE) // a log line to a parent that is gone must not cut the audit log short
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		_, _ = io.Copy(io.Discard, cmd.InOrStdin()) // an error is an end too
	}()
	return ctx
}

// servePrivately offers gRPC on a socket in a new folder, and prints the address once it listens.
func servePrivately(ctx context.Context, out io.Writer, p *pdp.PDP) error {
	folder, err := os.MkdirTemp("", "interlock")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	path, err := filepath.Abs(filepath.Join(folder, "s"))
	if err != nil {
		return err
	}
	address := "unix://" + path
	listener, err := pdp.Listen(address)
	if err != nil {
		return err
	}
	if _, err := fmt.Fprintln(out, address); err != nil {
		return errors.Join(err, listener.Close())
	}
	return p.Serve(ctx, listener)
}
