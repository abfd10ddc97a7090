// Package proxy puts a guard in front of an MCP server that it does not share a
// process with.
//
// It relays JSON as it was written, and changes only what a decision asks it to:
// the arguments of a call, the tools in a list, and the masks in what the server
// sends.
package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/interlock/interlock/internal/lines"
	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/internal/child"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

// Options configures a proxy. The zero value suits a program that is the proxy.
type Options struct {
	// Root is the folder that relative paths start from. Without it, that is the
	// client's first root, else the first folder on the server's command line,
	// else the guard's root.
	Root string
	// Session names the conversation. Proxies with one name share its labels. The
	// default is a name of this connection's own.
	Session string
	// MaxMessageSize is the most bytes in a message. The default, 64 MiB, is also
	// the most that it can be.
	MaxMessageSize int
	// Stdin and Stdout lead to the client, and Stderr takes the server's own. They
	// default to those of this process.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Logger defaults to [slog.Default].
	Logger *slog.Logger
}

// Stdio starts a server, and guards it until it or its client goes away or ctx
// ends. It then ends the server's process tree, and returns the server's exit
// status, or 0 if the server had to be ended. A read of Stdin may outlast it.
//
// The server gets this process's environment, without the INTERLOCK_ variables.
func Stdio(ctx context.Context, guard *pep.Guard, command []string, options Options) (status int, err error) {
	limit := cmp.Or(options.MaxMessageSize, pb.MaxMessageSize)
	if limit < 0 || limit > pb.MaxMessageSize {
		return 0, fmt.Errorf("the message size must be from 1 to %d bytes, not %d", pb.MaxMessageSize, limit)
	}
	if len(command) == 0 {
		return 0, errors.New("there is no server command")
	}
	roots, err := newRoots(options.Root, command[1:])
	if err != nil {
		return 0, err
	}
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stderr = cmp.Or[io.Writer](options.Stderr, os.Stderr)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "INTERLOCK_") })
	server, err := child.Start(cmd)
	if err != nil {
		return 0, fmt.Errorf("cannot start the server: %w", err)
	}

	calls, cancel := context.WithCancel(ctx)
	defer cancel()
	s := newSession(calls, guard, roots, cmp.Or[io.Writer](options.Stdout, os.Stdout), server, cmp.Or(options.Logger, slog.Default()))
	s.id = cmp.Or(options.Session, s.id)
	go guard.WatchTools(calls, s.refilter)
	clientDone := relay(lines.NewReader(cmp.Or[io.Reader](options.Stdin, os.Stdin), limit), s.fromClient, s.longFromClient)
	serverDone := relay(lines.NewReader(server, limit), s.fromServer, s.longFromServer)
	select {
	case <-clientDone:
	case <-s.client.broken:
	case <-serverDone:
	case <-server.Exited():
	case <-ctx.Done():
	}
	s.holds.end()
	defer s.holds.close()
	status = server.Stop(func() {
		<-s.queue.drained()
		server.Close()
	}, ctx.Done())
	select {
	case <-s.delivered(serverDone):
	case <-ctx.Done():
	}
	return status, nil
}

// relay handles lines in the background, and closes its result after the last.
func relay(in *lines.Reader, handle func([]byte), handleLong func(*lines.TooLongError)) <-chan struct{} {
	done := make(chan struct{})
	go func() {
		defer close(done)
		for {
			line, err := in.Next()
			switch long, isLong := errors.AsType[*lines.TooLongError](err); {
			case isLong:
				handleLong(long)
			case err != nil:
				return
			default:
				handle(line)
			}
		}
	}()
	return done
}
