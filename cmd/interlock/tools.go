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

	"github.com/interlock/interlock/internal/servername"
	"github.com/interlock/interlock/internal/switches"
	"github.com/interlock/interlock/internal/toolglob"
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
			name, texts := toolName(t.Server, t.Tool), make([]string, len(t.Switches))
			for i, s := range t.Switches {
				texts[i] = describeSwitch(s)
				if s.Tool != t.Tool {
					texts[i] += " as " + toolName(s.GetServer(), s.Tool)
				}
			}
			if *asJSON {
				err = errors.Join(err, printJSON(map[string]any{
					"id": name, "server": t.Server, "tool": t.Tool, "enabled": t.Enabled, "policy": t.Policy, "switches": texts,
				}))
			} else {
				err = errors.Join(err, printRow(table, name, fmt.Sprint(t.Enabled), cmp.Or(t.Policy, "not seen"), strings.Join(texts, "; ")))
			}
		}
		return errors.Join(err, table.Flush())
	}).run
	return cmd
}

func describeSwitch(s *pb.Switch) string {
	text := "disabled by " + s.Operator
	if s.Enabled {
		text = "enabled by " + s.Operator
	}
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
	cmd.Long = cmd.Short + ".\nNAME is the tool's own or an alias. It and SERVER may be globs, as in 'billing/*'."
	caller := cmd.Flags().String("caller", "", "only for the caller with this `ID`")
	length := cmd.Flags().Duration("for", 0, "only for a `TIME`, such as 10m")
	cmd.RunE = action(func(ctx context.Context, admin *pdp.Admin, args []string) error {
		request := &pb.SwitchToolRequest{Tool: args[0], Enabled: enable}
		if server, tool, ok := strings.Cut(args[0], "/"); ok {
			request.Server, request.Tool = &server, tool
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
		known, err := admin.ListTools(ctx, &pb.ListToolsRequest{Called: true})
		fmt.Println(wire.Visible(args[0] + " is " + describeSwitch(response.GetSwitch())))
		if err != nil {
			return err
		}
		if reach := describeReach(args[0], response.GetSwitch(), known.GetTools()); reach != "" {
			fmt.Fprintln(os.Stderr, wire.Visible(reach))
		}
		warnOfTypo(response.GetCaveat())
		return nil
	}).run
	return cmd
}

// describeReach says where a switch does less than its operator may think, or is empty.
func describeReach(typed string, s *pb.Switch, tools []*pb.KnownTool) string {
	tools = slices.DeleteFunc(tools, func(t *pb.KnownTool) bool { return t.Policy == "" && t.Counts == nil }) // only a switch names those
	var matched int
	var hidden, off []string
	for _, t := range tools {
		if !switches.Names(s, t.Server, t.Tool, t.Aliases) {
			continue
		}
		matched++
		switch {
		case t.Policy == "hidden":
			hidden = append(hidden, toolName(t.Server, t.Tool))
		case !t.Enabled:
			off = append(off, toolName(t.Server, t.Tool))
		}
	}
	switch {
	case matched == 0:
		return "No server has listed a tool of that name, and none was called in the last day, so the switch may match nothing. " + suggestSwitch(typed, tools)
	case !s.Enabled:
		return ""
	case len(hidden) == matched:
		return "It stays hidden, since the policy lets no call of it pass. List it under tools, with another mode than deny."
	case toolglob.Is(s.Tool) && s.Caller == nil && len(off) > 0:
		return "A glob only takes back other globs, so these stay disabled until you enable them by name: " + brief(strings.Join(off, ", "))
	default:
		return ""
	}
}

// suggestSwitch knows the names under which clients show a tool, such as mcp__db__query.
func suggestSwitch(typed string, tools []*pb.KnownTool) string {
	for _, t := range tools {
		switch {
		case typed == t.Server || typed == servername.Label(t.Server):
			return "For all tools of that server, give '" + typed + "/*'."
		case typed == t.Tool || strings.EqualFold(typed[strings.LastIndexByte(typed, '/')+1:], t.Tool) || strings.HasSuffix(typed, "__"+t.Tool):
			return "Did you mean '" + cmp.Or(t.Server, "*") + "/" + t.Tool + "'?"
		}
	}
	return "`interlock tools list` shows the names."
}
