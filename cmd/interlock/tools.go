package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/interlock/interlock/internal/wire"
	"github.com/interlock/interlock/pdp"
	pb "github.com/interlock/interlock/proto/interlock/v1"
)

func toolsCommand() *cobra.Command {
	return operating("tools", "Enable and disable tools, and accept changes to them",
		listToolsCommand(), switchCommand(true), switchCommand(false), changesCommand(), acceptCommand())
}

func listToolsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the tools that guarded servers have offered", Args: cobra.NoArgs}
	asJSON := jsonFlag(cmd)
	cmd.RunE = action(func(ctx context.Context, admin *pdp.Admin, _ []string) error {
		known, err := admin.ListTools(ctx, new(pb.ListToolsRequest))
		table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
		if err == nil && !*asJSON {
			fmt.Fprintln(table, "TOOL\tENABLED\tIN THE POLICY\tSWITCHES")
		}
		for _, t := range known.GetTools() {
			name, switches := toolName(t.Server, t.Tool), make([]string, len(t.Switches))
			for i, s := range t.Switches {
				switches[i] = describeSwitch(s)
			}
			if *asJSON {
				err = errors.Join(err, printJSON(map[string]any{
					"id": name, "server": t.Server, "tool": t.Tool, "enabled": t.Enabled, "policy": t.Policy, "switches": switches,
				}))
			} else {
				err = errors.Join(err, printRow(table, name, fmt.Sprint(t.Enabled), cmp.Or(t.Policy, "not seen"), strings.Join(switches, "; ")))
			}
		}
		return errors.Join(err, table.Flush())
	}).run
	return cmd
}

func describeSwitch(s *pb.Switch) string {
	text := map[bool]string{true: "enabled", false: "disabled"}[s.Enabled] + " by " + s.Operator
	if s.Caller != nil {
		text += " for " + cmp.Or(*s.Caller, "anonymous callers")
	}
	if s.Until != nil {
		text += " until " + s.Until.AsTime().Local().Format(time.DateTime)
	}
	return text
}

func switchCommand(enable bool) *cobra.Command {
	cmd := &cobra.Command{Use: "disable [SERVER/]NAME", Short: "Hide a tool and refuse its calls", Args: cobra.ExactArgs(1)}
	if enable {
		cmd.Use, cmd.Short = "enable [SERVER/]NAME", "Let agents see and call a disabled tool, under its rules"
	}
	caller := cmd.Flags().String("caller", "", "only for the caller with this `ID`")
	length := cmd.Flags().Duration("for", 0, "only for a `TIME`, such as 10m")
	cmd.RunE = action(func(ctx context.Context, admin *pdp.Admin, args []string) error {
		request := &pb.SwitchToolRequest{Tool: args[0], Enabled: enable}
		if server, tool, ok := strings.Cut(args[0], "/"); ok {
			if request.Tool = tool; server != "*" {
				request.Server = &server
			}
		}
		if cmd.Flags().Changed("caller") {
			request.Caller = caller
		}
		if cmd.Flags().Changed("for") {
			request.Duration = durationpb.New(*length)
		}
		response, err := admin.SwitchTool(ctx, request)
		if err != nil {
			return err
		}
		fmt.Println(wire.Visible(args[0] + " is " + describeSwitch(response.GetSwitch())))
		known, err := admin.ListTools(ctx, new(pb.ListToolsRequest))
		has := func(policies ...string) bool {
			return slices.ContainsFunc(known.GetTools(), func(t *pb.KnownTool) bool {
				return t.Tool == request.Tool && (request.Server == nil || *request.Server == t.Server) && slices.Contains(policies, t.Policy)
			})
		}
		switch {
		case err != nil || has("listed", "disabled"):
		case !has("hidden"):
			fmt.Fprintln(os.Stderr, "No server has listed a tool of that name yet. `interlock tools list` shows the names.")
		case enable:
			fmt.Fprintln(os.Stderr, "It stays hidden, since the policy lets no call of it pass. List it under tools, with another mode than deny.")
		}
		return err
	}).run
	return cmd
}
