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
	"google.golang.org/protobuf/types/known/timestamppb"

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
		return warnOfCaller(ctx, admin, *caller)
	}).run
	return cmd
}

// warnOfCaller says if a caller has made no call in the last day.
func warnOfCaller(ctx context.Context, admin *pdp.Admin, caller string) error {
	if caller == "" {
		return nil
	}
	if own, err := recentCallers(ctx, admin, caller, 1); err != nil || own != nil {
		return err
	}
	const searched = 1000
	others, err := recentCallers(ctx, admin, "", searched)
	hint := "`interlock audit list` shows the callers."
	if at := slices.IndexFunc(others, func(other string) bool { return strings.EqualFold(other, caller) }); at >= 0 {
		hint = "Did you mean '" + others[at] + "'?"
	}
	fmt.Fprintln(os.Stderr, wire.Visible("No caller with that ID has made a call in the last day, so the switch may match nothing. "+hint))
	return err
}

// recentCallers returns the caller of each of the last day's newest calls: one caller's, or anyone's.
func recentCallers(ctx context.Context, admin *pdp.Admin, caller string, calls int32) (callers []string, err error) {
	dayAgo := timestamppb.New(time.Now().Add(-24 * time.Hour))
	stream, err := admin.ListAudit(ctx, &pb.ListAuditRequest{Kind: "decision", Caller: caller, Since: dayAgo, Last: calls})
	err = each(stream, err, func(next *pb.ListAuditResponse) error {
		callers = append(callers, next.GetRecord().GetCaller())
		return nil
	})
	return callers, err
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
