package main

import (
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/pep"
	"github.com/interlock/interlock/pep/proxy"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func proxyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "proxy [flags] -- COMMAND [ARGUMENT...]",
		Short:   "Start a stdio MCP server, and decide each tool call before it gets there",
		Example: "  interlock proxy --policy rules.yaml -- npx -y @modelcontextprotocol/server-filesystem ~/work",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("name the server's command: interlock proxy [flags] -- COMMAND [ARGUMENT...]")
			}
			return nil
		},
	}
	cmd.Flags().SetInterspersed(false)
	source := sourceFlags(cmd).withState()
	var options proxy.Options
	server := cmd.Flags().String("server", "", "the server's `NAME`, for server/tool keys in the settings")
	cmd.Flags().StringVar(&options.Root, "root", "", "the `FOLDER` that relative paths start from "+
		"(default: the client's first root, the first folder after COMMAND, or the working directory)")
	cmd.Flags().StringVar(&options.Session, "session", "", "a `NAME` under which proxies share a session's labels (default: one for this connection)")
	cmd.Flags().IntVar(&options.MaxMessageSize, "max-message-size", pb.MaxMessageSize, "refuse a message of more `BYTES`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, stop := untilSignal(cmd)
		defer stop()
		// Otherwise a client that goes away would end this process before the server's.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
		d, err := source.decider()
		if err != nil {
			return err
		}
		defer closeOrLog(d)
		status, err := proxy.Stdio(ctx, pep.New(d, pep.WithServer(*server)), args, options)
		if err != nil {
			return err
		}
		return exitStatus(status)
	}
	return cmd
}
