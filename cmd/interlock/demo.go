package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/interlock/interlock/cmd/interlock/internal/demo"
	"github.com/interlock/interlock/pdp"
)

func demoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Guard a small MCP server, and show each call and its decision",
		Long: "Guard a small MCP server, and show each call and its decision.\n" +
			"The demo works in a temporary folder, which it removes, and reaches no other machine.",
		Args: cobra.NoArgs,
	}
	console := cmd.Flags().Bool("console", false, "open the web console instead, with scripted agents at work, until interrupted")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx, stop := untilSignal(cmd)
		defer stop()
		// Otherwise `interlock demo | head` would end before it had cleaned up.
		signal.Ignore(syscall.SIGPIPE)
		if *console {
			return demo.Live(ctx, func(p *pdp.PDP, dir string) error { return serveDemoConsole(ctx, p, dir) })
		}
		err := demo.Run(ctx, cmd.OutOrStdout())
		if ctx.Err() != nil || errors.Is(err, syscall.EPIPE) {
			return interrupted
		}
		return err
	}
	return cmd
}

func serveDemoConsole(ctx context.Context, p *pdp.PDP, dir string) error {
	console := consoleOptions{announce: func(link string) {
		link = strings.Replace(link, "#", "?window=15m#", 1)
		fmt.Printf("Scripted agents are at work, and their calls wait for your approval. No tool really runs.\n\n  %s\n\nCtrl-C ends the demo.\n", link)
		if onTerminal() {
			go browse(link, dir)
		}
	}}
	return console.serve(ctx, new(httpOptions), "127.0.0.1:0", p.Console)
}

// browse tries to open a link. It goes through a private file, since anyone can read a command line.
func browse(link, dir string) {
	page := filepath.Join(dir, "console.html")
	opener := cmp.Or(map[string]string{"darwin": "open", "windows": "explorer"}[runtime.GOOS], "xdg-open")
	if opener == "xdg-open" && os.Getenv("DISPLAY")+os.Getenv("WAYLAND_DISPLAY") == "" {
		return
	}
	if os.WriteFile(page, fmt.Appendf(nil, `<meta http-equiv="refresh" content="0; url=%s">`, link), 0o600) == nil {
		_ = exec.Command(opener, page).Run() // the link has been printed too
	}
}
