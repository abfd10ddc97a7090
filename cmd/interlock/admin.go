package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"strings"

	"github.com/spf13/cobra"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	"github.com/interlock/interlock/internal/abridge"
	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp"
)

// An action is what an operating command does with the admin API.
type action func(ctx context.Context, admin *pdp.Admin, args []string) error

// operating returns a command whose subcommands are clients of the admin API.
func operating(name, short string, commands ...*cobra.Command) *cobra.Command {
	return adminFlags(group(name, short, commands...))
}

// adminFlags adds those that say where the admin API is.
func adminFlags(cmd *cobra.Command) *cobra.Command {
	cmd.PersistentFlags().String("state", "", stateUsage)
	cmd.PersistentFlags().String("pdp", "", "go through the decision point at "+pdpUsage+" and $INTERLOCK_ADMIN_TOKEN")
	cmd.MarkFlagsMutuallyExclusive("state", "pdp")
	return cmd
}

func (do action) run(cmd *cobra.Command, args []string) error {
	ctx, stop := untilSignal(cmd)
	defer stop()
	admin, err := openAdmin(cmd)
	if err != nil {
		return err
	}
	err = do(ctx, admin, args)
	if refusal, ok := errors.AsType[statusError](err); ok {
		err = errors.New(wire.Visible(refusal.GRPCStatus().Message()))
	}
	if err != nil && ctx.Err() != nil {
		err = interrupted
		if endless(cmd) {
			err = nil
		}
	}
	return errors.Join(err, admin.Close())
}

// A statusError is an error of the admin API.
type statusError interface {
	error
	GRPCStatus() *status.Status
}

// endless reports whether a signal is how a command is meant to end.
func endless(cmd *cobra.Command) bool { return cmd.Name() == "watch" || cmd.Flags().Changed("follow") }

func openAdmin(cmd *cobra.Command) (*pdp.Admin, error) {
	folder, address := cmd.Flag("state"), cmd.Flag("pdp")
	switch {
	case address.Changed:
		return pdp.DialAdmin(address.Value.String(), strings.TrimSpace(os.Getenv("INTERLOCK_ADMIN_TOKEN")), pdpTLS(address.Value.String())...)
	case folder.Changed && folder.Value.String() == "":
		return nil, errors.New("the path after --state is empty")
	}
	return pdp.OpenAdmin(folder.Value.String(), accountName())
}

// accountName is the operator's name where access to this machine is the credential.
func accountName() string {
	if account, err := user.Current(); err == nil {
		return strings.ToLower(account.Username)
	}
	return fmt.Sprint("uid ", os.Getuid())
}

func jsonFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("json", false, "print one JSON object a line")
}

// each visits the messages of a stream.
func each[T any](stream grpc.ServerStreamingClient[T], err error, visit func(*T) error) error {
	for err == nil {
		var next *T
		if next, err = stream.Recv(); err == nil {
			err = visit(next)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// printJSON writes what could steer a terminal as escapes, so the line stays JSON.
func printJSON(v any) error {
	line, err := json.Marshal(v)
	if err == nil {
		_, err = fmt.Println(wire.Visible(string(line)))
	}
	return err
}

// arguments returns arguments as JSON: an object, or a string if they were cut.
func arguments(text string) any {
	if json.Valid([]byte(text)) {
		return json.RawMessage(text)
	}
	return text
}

// printRow writes cells, which may hold an agent's text, with tabs between them.
func printRow(out io.Writer, cells ...string) error {
	for i, cell := range cells {
		cells[i] = wire.Visible(cell)
	}
	_, err := fmt.Fprintln(out, strings.Join(cells, "\t"))
	return err
}

func toolName(server, tool string) string { return strings.TrimPrefix(server+"/"+tool, "/") }

// brief shortens text for a table.
func brief(text string) string { return abridge.JSON(text, 80) }
