package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"mvdan.cc/sh/v3/syntax"

	"github.com/interlock/interlock/pdp/authoring"
)

func initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "init [FOLDER] [-- COMMAND [ARGUMENT...]]",
		Short:   "Write a first policy with passing tests, fitted to a server's tools",
		Example: "  interlock init -- npx -y @modelcontextprotocol/server-filesystem ~/work\n  interlock init --preset coding ~/policies/coding",
	}
	path, server := draftFlag(cmd, "the `FOLDER` to write to"), toolFlags(cmd)
	options := authoring.InitOptions{Preset: "default"}
	cmd.Flags().Func("preset", "start from the ready policy of this `NAME`: default, coding, analyst, pipeline or support", nonEmpty(&options.Preset))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, stop := untilSignal(cmd)
		defer stop()
		args, errCommand := server.split(args)
		folder, errPath := path.given(args)
		if err := errors.Join(errCommand, errPath); err != nil {
			return err
		}
		if server.count() > 1 {
			return errors.New("name one server: a command, or one --tools")
		} else if server.count() == 1 {
			options.ListTools = func(ctx context.Context) (authoring.ToolList, error) {
				lists, err := server.read(ctx)
				if err != nil {
					return authoring.ToolList{}, err
				}
				return lists[0], nil
			}
		}
		draft, err := authoring.Init(ctx, folder, options)
		if err != nil {
			return err
		}
		printDraft(folder, draft)
		return printClientConfig(folder, server.command)
	}
	return cmd
}

func shellWord(path string) string {
	quoted, _ := syntax.Quote(path, syntax.LangBash) // a path holds no NUL
	return quoted
}

func printDraft(folder string, d *authoring.Draft) {
	fmt.Printf("Wrote %s in %s. Its %d tests pass.\n", strings.Join(d.Files, ", "), folder, d.Tests)
	if d.Tools != nil {
		fmt.Printf("The server has %s: %d auto, %d ask, %d deny.\n", counted(d.Tools["auto"]+d.Tools["ask"]+d.Tools["deny"], "tool"), d.Tools["auto"], d.Tools["ask"], d.Tools["deny"])
	}
	if len(d.Doubts) > 0 {
		fmt.Printf("\nReview:\n  %s\n", strings.Join(d.Doubts, "\n  "))
	}
	var argument string
	if folder != ownPolicy {
		argument = " " + shellWord(folder)
	}
	fmt.Printf("\nRead %s. After a change, run `interlock check%[2]s` and `interlock test%[2]s`.\n", filepath.Join(folder, "rules.yaml"), argument)
}

// printClientConfig makes paths absolute, since a client starts servers in a folder of its own.
func printClientConfig(folder string, command []string) error {
	program, errProgram := ownPath()
	folder, errFolder := filepath.Abs(folder)
	if err := errors.Join(errProgram, errFolder); err != nil {
		return err
	}
	command = slices.Clone(command)
	for i, word := range command {
		// Any other word may be a package or a subcommand that shares a folder's name.
		isPath := strings.ContainsAny(word, `/\`) || i > 0 && strings.Contains(word, ".")
		switch _, err := os.Stat(word); {
		case err != nil || filepath.IsAbs(word):
		case isPath:
			command[i], _ = filepath.Abs(word) // it has just worked for the folder
		case i > 0:
			fmt.Printf("If %q is a path, write it in full below: a client starts servers in a folder of its own.\n", word)
		}
	}
	if command == nil {
		fmt.Printf("To guard your coding agents with it, run `interlock install --policy %s`. The rest is for an MCP server.\n", shellWord(folder))
		command = []string{"YOUR-SERVER", "ITS-ARGUMENTS"}
	}
	name, _ := json.Marshal(program)
	args, _ := json.Marshal(append([]string{"proxy", "--policy", folder, "--"}, command...)) // strings cannot fail
	fmt.Printf("Put this in your client's configuration:\n\n{\"mcpServers\": {\"guarded\": {\n  \"command\": %s,\n  \"args\": %s\n}}}\n", name, args)
	return nil
}
