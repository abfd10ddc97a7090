// Command interlock decides AI agents' tool calls before they run.
package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/cmd/interlock/internal/process"
	_ "github.com/interlock/interlock/cmd/interlock/internal/quickstart" // it postpones the first garbage collection
	"github.com/interlock/interlock/internal/large"
)

func main() { os.Exit(run()) }

// An exitStatus ends the program with that status and no message.
type exitStatus int

const interrupted = exitStatus(130)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func run() int {
	large.OwnProcess()
	exposed := process.KeepPrivate()
	root, fail := rootCommand()
	root.PersistentPreRun = func(*cobra.Command, []string) { // once the log has its format
		if exposed != nil {
			slog.Warn("other processes of this user can read this one's environment", "because", exposed)
		}
	}
	err := root.Execute()
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if err != nil {
		fail(err)
		return 2
	}
	return 0
}

// group returns a command that only has subcommands. It runs, or a misspelt one would succeed.
func group(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(commands...)
	return cmd
}

// rootCommand also returns what reports an error in the log's format.
func rootCommand() (root *cobra.Command, fail func(error)) {
	root = &cobra.Command{
		Use:           "interlock",
		Short:         "Allow, deny or ask before an AI agent's tool call runs",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	fail = logFlags(root)
	root.AddCommand(demoCommand(), proxyCommand(), serveCommand(), hookCommand(), wrapCommand(), decideCommand(), benchCommand(), approvalsCommand(), toolsCommand(), auditCommand())
	root.AddCommand(stopCommand(), resumeCommand(), memoryCommand(), budgetsCommand(), dataCommand())
	root.AddCommand(explainCommand(), replayCommand(), revisionsCommand(), stateCommand(), consoleCommand())
	root.AddCommand(installCommand(), doctorCommand(), allowCommand(), suggestCommand())
	root.AddCommand(loginCommand(), logoutCommand())
	root.AddCommand(initCommand(), checkCommand(), testCommand(), bundleCommand(), versionCommand())
	return root, fail
}

// untilSignal returns a context that ends when the program is asked to stop.
func untilSignal(cmd *cobra.Command) (context.Context, context.CancelFunc) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if cmd.Flags().Lookup("candidate") == nil && !signal.Ignored(syscall.SIGHUP) { // it reloads, or runs under nohup
		signals = append(signals, syscall.SIGHUP)
	}
	return signal.NotifyContext(cmd.Context(), signals...)
}
